"""What students have asked for: to opt out of personalisation, or to be deleted."""

import pandas as pd

from entreval.errors import Problems
from entreval.language import _
from entreval.recommend.columns import STUDENT, keyed
from entreval.tables.table import Table
from entreval.tables.text import key

COLUMNS = ["institution", "student", "choice"]

_SPELLINGS = {"opt-out": "opted-out", "optout": "opted-out", "optedout": "opted-out"}
_SPELLINGS |= {"退出": "opted-out", "delete": "deleted", "删除": "deleted"}
_SPELLINGS |= {"opted-out": "opted-out", "deleted": "deleted"}


def read_choices(table: Table, student: str | None = None, by: str | None = None) -> pd.DataFrame:
    """`institution, student, choice`. A blank institution stands for any."""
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
