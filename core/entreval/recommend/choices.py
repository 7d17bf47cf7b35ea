"""What students have asked for: to opt out of personalisation, or to be deleted."""

from pathlib import Path

import numpy as np
import pandas as pd

from entreval.errors import Place, Problem, Problems
from entreval.language import _
from entreval.recommend.columns import STUDENT, coded, distinct, home_columns, keyed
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


def universities_in(table: Table, by: str | None) -> set[str]:
    """All that the table calls its universities."""
    firsts = ((column, distinct(table, column)[1]) for column in home_columns(table, by))
    names = (rows.identifiers(column, Problems(), required=False) for column, rows in firsts)
    return set().union(*names) - {""}


def placed(
    choices: pd.DataFrame, universities: set[str], origin: Place
) -> tuple[pd.DataFrame, list[Problem]]:
    """The choices as they bear on a whole table of these universities, with any notice.

    A university that is not among them may be there under another name, so its choices are any's.
    """
    absent = ~choices.institution.isin([*universities, ""])
    if not universities or not absent.any():
        return choices, []
    message = _(
        "Some students' choices name a university that is not in this table, so they were applied "
        "to those ids at every university. Give universities by their codes to avoid this."
    )
    anywhere = choices.assign(institution=choices.institution.mask(absent, ""))
    return anywhere, [Problem(message, origin)]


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
