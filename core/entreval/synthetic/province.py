"""Writing the synthetic study: a latent quality for each university drives every table."""

from pathlib import Path
from statistics import NormalDist

import numpy as np
import pandas as pd

from entreval.errors import Place
from entreval.language import _
from entreval.study import limits
from entreval.study.scheme_table import scheme_frame
from entreval.study.source import SETTINGS_FILE
from entreval.study.template import make_empty_folder
from entreval.synthetic import courses, returns, students
from entreval.tables.writing import write_csv

MOST_STUDENTS = 2_000_000


def write_example(
    folder: Path, institutions: int = 60, students_each: int = 120, random_state: int = 0
) -> None:
    """A study with data for every job. The same arguments give the same files."""
    limits.check(institutions, limits.INSTITUTIONS, _("institutions"), Place())
    limits.check(institutions * students_each, MOST_STUDENTS, _("students"), Place())
    make_empty_folder(folder)
    random = np.random.default_rng(random_state)
    universities = _universities(institutions, random)
    scheme = returns.example_scheme()
    people = students.enrol(universities, students_each, random)
    tables = {
        "scheme": scheme_frame(scheme),
        "indicators": returns.indicators(universities, scheme, random),
        "experts": returns.judgments(scheme, random),
        "reviews": returns.reviews(universities, scheme, random),
        "survey": students.survey(people, scheme, random),
        "topics": students.topics(),
        "students": people[["institution", "student", "major", "year_of_study", "family_business"]],
        "courses": courses.catalogue(),
        "ratings": courses.ratings(people, random),
    }
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
    title = _("Synthetic province: entrepreneurship education")
    (folder / SETTINGS_FILE).write_text(
        f'title = "{title}"\n'
        "synthetic = true\n\n"
        '[quality]\ntarget = "satisfied"\n\n'
        '[mentality]\ntarget = "intends"\n\n'
        '[tree]\ntarget = "intends"\nmax_depth = 4\nmin_leaf = 20\n'
        'ignore = ["institution", "student"]\n',
        encoding="utf-8",
    )


def _universities(count: int, random: np.random.Generator) -> pd.DataFrame:
    """Qualities are spread evenly over a bell curve, so that even five show several grades."""
    quality = np.array([NormalDist().inv_cdf((at + 0.5) / count) for at in range(count)])
    groups = [_("Research"), _("Applied"), _("Vocational")][: max(1, min(3, count // 15))]
    numbers = [f"{at + 1:0{max(3, len(str(count)))}}" for at in range(count)]
    universities = {
        "institution": [f"SYN{number}" for number in numbers],
        "name": [_("Synthetic University {number}", number=number) for number in numbers],
        "group": random.permutation(np.resize(groups, count)),
        "size": random.lognormal(np.log(14_000), 0.5, count).round(),
        "quality": random.permutation(quality),
    }
    return pd.DataFrame(universities)
