"""Writing a study's own scheme table out again, with its blank goalposts filled."""

import shutil
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.study.scheme import Scheme
from entreval.study.source import Entry
from entreval.tables.headers import header_for, spellings
from entreval.tables.numbers import BLANK
from entreval.tables.table import Table, number_text
from entreval.tables.text import key, unbracketed
from entreval.tables.writing import write_table

_NUMERIC = {spelling for name in ("weight", "worst", "best") for spelling in spellings(name)}


def check_destination(out: Path, study: Path, scheme: Entry) -> None:
    """Refuse a file that would replace the study's workbook, or stand beside its scheme."""
    own = (study / scheme.name if study.is_dir() else study).resolve()
    if out.resolve() == own and scheme.sheet:
        message = _(
            "Writing here would lose the workbook's other sheets. Name another file, and then "
            "put its table in place of the one on the sheet {sheet}.",
            sheet=scheme.sheet,
        )
        raise InputError(Problem(message, Place(str(out))))
    beside = out.resolve().parent == study.resolve() and key(out.stem) in ("scheme", key(own.stem))
    if beside and out.resolve() != own:
        message = _("The study would then have two schemes. Name {file}, or a file outside it.")
        raise InputError(Problem(message.format(file=study / scheme.name), Place(str(out))))


def write_goalposts(table: Table, proposed: Scheme, out: Path) -> Path | None:
    """Returns where a file that was there is kept, since it may have titles and formatting."""
    kept = None
    if out.is_file():
        names = (out.with_name(f"{out.name}.{number}.bak") for number in count(1))
        shutil.copy2(out, kept := next(name for name in names if not name.exists()))
    write_table(_filled(table, proposed, as_numbers=out.suffix.lower() == ".xlsx"), out)
    return kept


def _filled(table: Table, proposed: Scheme, as_numbers: bool) -> pd.DataFrame:
    """The table, headers and all. A range, a fraction and a percentage always stay text."""
    cells = pd.DataFrame({column: table.texts(column) for column in table.columns}, dtype=object)
    headers = [table.headers.get(column, column) for column in table.columns]
    for column, header in zip(table.columns, headers, strict=True) if as_numbers else []:
        if unbracketed(header) in _NUMERIC:
            numbers = table.parse(column, one_unit=False)
            plain = ~np.isnan(numbers.values) & ~numbers.percent
            cells.loc[plain, column] = numbers.values[plain]
    for side in ("worst", "best"):
        column = table.find(side) or side
        if column not in cells:
            headers.append(header_for(side))
            cells[side] = pd.Series("", cells.index, object)
        for leaf in proposed.leaves:
            value, row = getattr(leaf, side), leaf.place.row
            if not np.isnan(value) and str(cells.at[row, column]).casefold() in BLANK:
                text = number_text(value) + ("%" if leaf.in_percent else "")
                cells.at[row, column] = value if as_numbers and not leaf.in_percent else text
    return cells.set_axis(headers, axis=1)
