"""What students have asked for: to opt out of personalisation, or to be deleted."""

from pathlib import Path

import pandas as pd

from entreval.errors import Problems
from entreval.language import _
from entreval.recommend.columns import STUDENT, coded, keyed
from entreval.tables.reading import open_table
from entreval.tables.table import Table
from entreval.tables.text import key

COLUMNS = ["institution", "student", "choice"]

_SPELLINGS = {"opt-out": "opted-out", "optout": "opted-out", "optedout": "opted-out"}
_SPELLINGS |= {"退出": "opted-out", "delete": "deleted", "删除": "deleted"}
_SPELLINGS |= {"opted-out": "opted-out", "deleted": "deleted"}


def read_choices(path: Path | None, student: str | None, by: str | None) -> pd.DataFrame:
    """`institution, student, choice`. A blank institution stands for any."""
    if path is None or not len(table := open_table(path, expect=COLUMNS)):
        return pd.DataFrame(columns=COLUMNS, dtype="str")
    problems = Problems()
    students = table.identifiers(keyed(table, student, STUDENT), problems)
    where = table.find(*filter(None, [by, "institution"]))
    institutions = table.identifiers(where, problems, required=False) if where else ""
    column = table.need("choice", "选择")
    choices = [_SPELLINGS.get(key(cell), "") for cell in table.texts(column)]
    for row in (row for row, choice in enumerate(choices) if not choice):
        problems.add(_("Write opted-out, or deleted."), table.place(row, column))
    problems.raise_any()
    return pd.DataFrame(dict(zip(COLUMNS, (institutions, students, choices), strict=True)))


def without_students(
    table: Table, gone: pd.DataFrame, student: str, institution: str | None = None
) -> Table:
    """Less the rows of these choices' students. A row that names no institution may be any's."""
    codes, students = coded(table, student, Problems())
    dropped = students.isin(gone.student)[codes]
    if institution and dropped.any():
        ids = students[codes[dropped]]
        homes = table.take(dropped).identifiers(institution, Problems(), required=False).array
        named = pd.MultiIndex.from_arrays([homes, ids]).isin(
            pd.MultiIndex.from_frame(gone[["institution", "student"]])
        )
        dropped[dropped] = named | (homes == "") | ids.isin(gone.student[gone.institution == ""])
    return table.take(~dropped)
