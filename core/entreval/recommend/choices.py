"""What students have asked for: to opt out of personalisation, or to be deleted."""

from pathlib import Path

import numpy as np
import pandas as pd

from entreval.errors import Problems
from entreval.language import _
from entreval.recommend.columns import STUDENT, coded, home_columns, keyed
from entreval.tables.reading import open_table
from entreval.tables.table import Table
from entreval.tables.text import key

COLUMNS = ["institution", "student", "choice"]

_SPELLINGS = dict.fromkeys(("opted-out", "opt-out", "optedout", "optout", "退出"), "opted-out")
_SPELLINGS |= dict.fromkeys(("deleted", "delete", "删除"), "deleted")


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
    table: Table, gone: pd.DataFrame, student: str, by: str | None = None
) -> Table:
    """Less the rows of these choices' students.

    A choice may name its university as the table's `institution` column does, or as the column `by`
    does. A row that names none may be any's.
    """
    codes, students = coded(table, student, Problems())
    dropped = students.isin(gone.student)[codes]
    if dropped.any():
        rows, ids = table.take(dropped), students[codes[dropped]]
        named = pd.MultiIndex.from_frame(gone[["institution", "student"]])
        theirs, homeless = ids.isin(gone.student[gone.institution == ""]), np.ones(len(ids), bool)
        for column in home_columns(table, by):
            homes = rows.identifiers(column, Problems(), required=False).array
            theirs |= pd.MultiIndex.from_arrays([homes, ids]).isin(named)
            homeless &= homes == ""
        dropped[dropped] = theirs | homeless
    return table.take(~dropped)
