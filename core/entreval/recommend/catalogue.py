"""The course list: names, categories, prerequisites, and what is withdrawn."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from entreval.errors import Problems
from entreval.language import _
from entreval.recommend.columns import COURSE, COURSE_NAME, coded, flags, keyed
from entreval.recommend.prerequisites import Prerequisites
from entreval.recommend.ratings import Array
from entreval.tables.numbers import BLANK, NOT_APPLICABLE
from entreval.tables.table import Table
from entreval.tables.text import key

_NAME = ("course name", "title", "course title", "课程名称", "课程名", "name")
_CATEGORY = ("category", "course category", "课程类别", "类别", "分类")
_PREREQUISITES = ("prerequisites", "prerequisite", "prereqs", "requires", "先修课程", "先修课")
_WITHDRAWN = ("withdrawn", "retired", "discontinued", "cancelled", "停开", "已停开", "是否停开")
_STATUS = ("status", "状态")
_MOST_CATEGORIES = 200


@dataclass(frozen=True)
class Catalogue:
    """What is known of each course, in the order of the ratings' columns.

    Course `i` needs `needs[need_starts[i]:need_starts[i + 1]]`. A row of `needs` is a course (-1
    if unknown) and whether it ends a clause; a student must have one course of every clause.
    """

    names: list[str]
    categories: list[str]
    category: Array
    """A position in `categories`, or -1."""
    offered: Array
    need_starts: Array
    needs: Array

    @classmethod
    def bare(cls, courses: pd.Index) -> Catalogue:
        count = len(courses)
        starts, needs = np.zeros(count + 1, np.int32), np.zeros((0, 2), np.int32)
        return cls(courses.tolist(), [], np.full(count, -1), np.ones(count, bool), starts, needs)

    def indicators(self) -> Array:
        """A column of 0 or 1 for each of the largest categories."""
        sizes = np.bincount(self.category[self.category >= 0])
        largest = np.argsort(-sizes, kind="stable")[:_MOST_CATEGORIES]
        return np.asarray(self.category[:, None] == largest, np.float32)

    def stand_ins(self, popularity: Array) -> dict[int, tuple[Array, Array, Array]]:
        """For each category with new courses: those, its taken courses, and their weights.

        A new course stands where the category's typical enrolment does. Several share that, so
        that a batch of new courses does not fill a list.
        """
        new = (popularity == 0) & self.offered & (self.category >= 0)
        found = {}
        for category in np.unique(self.category[new]).tolist():
            within = self.category == category
            fresh, taken = np.flatnonzero(within & new), np.flatnonzero(within & (popularity > 0))
            if len(taken):
                weights = popularity[taken] / popularity[taken].sum() / np.sqrt(len(fresh))
                found[category] = fresh, taken, weights
        return found


def read_catalogue(
    table: Table, column: str | None, rated: pd.Index, problems: Problems
) -> tuple[pd.Index, Catalogue]:
    """Every course, listed or rated, in order, and their catalogue."""
    coded_as = table.find(*filter(None, [column]), *COURSE, "id", "code")
    column = coded_as or table.find(*COURSE_NAME) or keyed(table, column, COURSE)
    codes, listed = coded(table, column, problems)
    courses = rated.union(listed)
    at = courses.get_indexer(listed)[codes]
    needs_column = table.find(*_PREREQUISITES)
    names, categories, needs = (
        _texts(table, each) for each in (table.find(*_NAME), table.find(*_CATEGORY), needs_column)
    )
    withdrawn = flags(table, table.find(*_WITHDRAWN), problems, **dict.fromkeys(_WITHDRAWN, 1))
    withdrawn |= np.isin([key(cell) for cell in _texts(table, table.find(*_STATUS))], _WITHDRAWN)
    _check_repeats(
        table, column, at, zip(names, categories, needs, withdrawn, strict=True), problems
    )
    if not len(rated.intersection(listed)):
        message = _(
            "None of its courses is in the ratings, which have {examples}. Use the same codes.",
            examples=", ".join(rated[:3]),
        )
        problems.add(message, table.place(column=column))
    elif unlisted := len(courses) - len(listed):
        message = _(
            "{count:,} rated courses are not in the course list, and count as on offer.",
            count=unlisted,
        )
        problems.notice(message, table.origin)

    shown, category = courses.to_numpy(object, copy=True), np.full(len(courses), -1)
    shown[at] = [name or course for name, course in zip(names, shown[at], strict=True)]
    spelling = {key(name): name for name in reversed(categories) if name}
    kinds = sorted(spelling)
    category[at] = pd.Index(kinds, dtype="str").get_indexer([key(name) for name in categories])
    offered = np.ones(len(courses), bool)
    offered[at] = ~withdrawn
    rows = {int(course): row for row, course in enumerate(at) if needs[row]}
    known = Prerequisites(courses.tolist(), shown.tolist(), problems)
    required = {
        course: known.needs(needs[row], table.place(row, needs_column or ""))
        for course, row in sorted(rows.items())
    }
    starts = np.cumsum([0, *(len(required.get(i, ())) for i in range(len(courses)))])
    flat = np.array([need for each in required.values() for need in each], np.int32).reshape(-1, 2)
    labels = [spelling[kind] for kind in kinds]
    catalogue = Catalogue(shown.tolist(), labels, category, offered, starts.astype(np.int32), flat)
    return courses, catalogue


def _texts(table: Table, column: str | None) -> list[str]:
    cells = [""] * len(table) if column is None else table.texts(column).tolist()
    nothing = BLANK | NOT_APPLICABLE
    return ["" if cell.casefold() in nothing else cell for cell in cells]


def _check_repeats(
    table: Table, column: str, at: Array, facts: zip[tuple[object, ...]], problems: Problems
) -> None:
    first: dict[int, tuple[int, object]] = {}
    for row, (course, fact) in enumerate(zip(at.tolist(), facts, strict=True)):
        earlier, said = first.setdefault(course, (row, fact))
        if said != fact:
            message = _(
                "Row {row} describes this course differently. Keep one row for it.",
                row=table.place(earlier).row,
            )
            problems.add(message, table.place(row, column))
