"""A new study to fill in, on the 28-indicator scheme."""

from pathlib import Path

import pandas as pd

from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import _
from entreval.study.scheme import Scheme
from entreval.study.scheme_table import read_scheme, spoken_frame
from entreval.study.source import SETTINGS_FILE
from entreval.tables.headers import header_for
from entreval.tables.reading import open_table
from entreval.tables.writing import write_csv


def standard_scheme() -> Scheme:
    """Four dimensions, 11 branches and 28 indicators: see docs/methods/evaluation.md."""
    return read_scheme(open_table(Path(__file__).with_name("standard_scheme.csv")), Problems())


def make_empty_folder(folder: Path) -> None:
    """Create the folder. One that already holds anything is refused, so that nothing is lost."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        message = _("This already exists, and is not an empty folder. Choose another name.")
        raise InputError(Problem(message, Place(str(folder))))
    folder.mkdir(parents=True, exist_ok=True)


def write_template(folder: Path) -> None:
    make_empty_folder(folder)
    scheme = standard_scheme()
    write_csv(spoken_frame(scheme), folder / "scheme.csv")
    codes = [scheme.leaves[at].label for at in scheme.written_leaves]
    headers = {
        "indicators": ["institution", "name", "group", "year", *codes],
        "experts": ["expert", "a", "b", "value"],
        "reviews": ["institution", "code", "reviewer", "grade"],
        "survey": ["institution", *(n.code for n in scheme.leaves if n.source == "surveyed")],
    }
    for name, columns in headers.items():
        write_csv(pd.DataFrame(columns=[*map(header_for, columns)]), folder / f"{name}.csv")
    lines = [
        f'title = "{_("Entrepreneurship education evaluation")}"',
        "",
        "# " + _("The scores at which the four upper grades begin."),
        "cutoffs = [87.5, 62.5, 37.5, 12.5]",
        "",
        "# " + _("Experts to keep although they are inconsistent, and experts to leave out."),
        "accept_experts = []",
        "exclude_experts = []",
        "",
        "# " + _("Your files' own headers, where they differ from the usual ones."),
        "[columns]",
        '# institution = "Institute Id"',
    ]
    (folder / SETTINGS_FILE).write_text("\n".join(lines) + "\n", encoding="utf-8")
