"""The columns that ratings, student lists and course lists share: identifiers, and yes or no."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from entreval.arrays import Mask
from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import _
from entreval.tables.table import Table
from entreval.tables.text import key
from entreval.tables.typed import table_of

STUDENT = ("student", "user", "user id", "learner", "learner id", "学生编号", "用户")
COURSE = ("course", "course code", "item", "item id", "movie id", "课程号")
COURSE_NAME = ("course name", "course title", "课程名称", "课程名")
"""A course's name serves where there is no code."""
MOST_FAULTS = 2000

_YES = (
    "yes", "y", "true", "t", "x", "✓", "√", "like", "liked", "up",
    "是", "喜欢", "赞", "推荐",
)  # fmt: skip
_NO = (
    "no", "n", "false", "f", "dislike", "disliked", "down",
    "否", "不喜欢", "踩", "不推荐",
)  # fmt: skip
YES_OR_NO = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)


def named(table: Table, chosen: str | None, usual: tuple[str, ...]) -> str:
    """The column that the user chose; else the one with a usual header."""
    return table.need(chosen) if chosen else table.need(*usual)


def find_course(table: Table) -> str | None:
    return table.find(*COURSE) or table.find(*COURSE_NAME)


def keyed(table: Table, chosen: str | None, usual: tuple[str, ...]) -> str:
    """A list's column of identifiers: headed as in the ratings, as usual, or `id` or `code`."""
    return table.need(*([chosen] if chosen else []), *usual, "id", "code")


def home_columns(table: Table, by: str | None) -> list[str]:
    """The columns that may name a row's university: `institution`, and the one to split by."""
    found = table.find("institution"), by and table.find(by)
    return list(dict.fromkeys(filter(None, found)))


def identifiers(values: Iterable[object]) -> pd.Index:
    """Identifiers as a table's would be read, so that 17, 17.0 and "17" are one student."""
    problems = Problems()
    table = table_of(pd.DataFrame({"id": pd.Series(list(values), dtype=object)}), Place())
    found = table.identifiers("id", problems)
    problems.raise_any()
    return pd.Index(found, dtype="str", name=None)


def distinct(table: Table, column: str) -> tuple[NDArray[np.int32], Table]:
    """A code for each row, and the first row of each code: a long table repeats its cells."""
    codes, values = pd.factorize(table.cells[column], use_na_sentinel=False)
    first = np.zeros(len(values), np.intp)
    first[codes[::-1]] = np.arange(len(codes) - 1, -1, -1, dtype=np.int32)
    return codes.astype(np.int32), table.take(first)


def coded(table: Table, column: str, problems: Problems) -> tuple[NDArray[np.int32], pd.Index]:
    """The column's identifiers in order, and each row's position among them."""
    codes, firsts = distinct(table, column)
    trial = Problems()
    positions, names = pd.factorize(firsts.identifiers(column, trial), sort=True)
    if trial.errors:
        table.identifiers(column, problems)  # to name every row at fault, not the first alone
    return positions.astype(np.int32)[codes], pd.Index(names, dtype="str")


def check_one_university(table: Table, column: str) -> None:
    """Two universities' student 17 are two people, who must not share a record."""
    institution = table.find("institution")
    if institution in (None, column):
        return
    students, (homes, firsts) = distinct(table, column)[0], distinct(table, str(institution))
    names = firsts.identifiers(str(institution), Problems(), required=False)
    homes = pd.factorize(names.mask(names == ""))[0].astype(np.int32)[homes]
    last, filled = np.zeros(students.max() + 1, np.int32), homes >= 0
    last[students[filled]] = homes[filled]
    if len(rows := np.flatnonzero(filled & (last[students] != homes))):
        message = _(
            "This student's id occurs under more than one university. Train each university on "
            "its own (in the command, with --by {column}), or give each student an id of their "
            "own.",
            column=institution,
        )
        raise InputError(Problem(message, table.place(int(rows[0]), column)))


def flags(table: Table, column: str | None, problems: Problems, **words: Any) -> Mask:
    """A column of yes or no, in which a blank means no. `words` adds meanings of its own."""
    if column is None:
        return np.zeros(len(table), bool)
    meanings = YES_OR_NO | {"1": 1, "1.0": 1, "0": 0, "0.0": 0, "": 0, "-": 0} | words
    codes, firsts = distinct(table, column)
    texts = firsts.texts(column).tolist()
    values = np.array([meanings.get(key(text), np.nan) for text in texts], float)[codes]
    for row in np.flatnonzero(np.isnan(values))[:MOST_FAULTS].tolist():
        message = _("“{value}” is neither yes nor no. Write yes, or no.", value=texts[codes[row]])
        problems.add(message, table.place(row, column))
    return np.asarray(values == 1)
