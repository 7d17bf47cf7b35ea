"""The course list: names, categories, prerequisites, and what is withdrawn."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import accumulate, chain, product
from math import prod

import numpy as np
import pandas as pd

from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import _
from entreval.recommend.columns import COURSE, coded, flags, identifiers, keyed
from entreval.recommend.ratings import Array
from entreval.tables.numbers import BLANK, NOT_APPLICABLE
from entreval.tables.table import Table
from entreval.tables.text import key, suggestion

_NAME = ("course name", "title", "course title", "课程名称", "课程名", "name")
_CATEGORY = ("category", "course category", "课程类别", "类别", "分类")
_PREREQUISITES = ("prerequisites", "prerequisite", "prereqs", "requires", "先修课程", "先修课")
_WITHDRAWN = ("withdrawn", "retired", "discontinued", "cancelled", "停开", "已停开", "是否停开")
_STATUS = ("status", "状态")
_OPENING, _CLOSING = "(（[", ")）]"
_LIST = re.compile(r"[;；\n]")
_ALL_OF = re.compile(r"[,，、|&+]|\sand\s", re.IGNORECASE)
_ONE_OF = re.compile(r"\sor\s|或|/", re.IGNORECASE)
_MOST_CATEGORIES = 200
_MOST_NOTICES = 20
_MOST_BRACKETS, _MOST_CLAUSES = 30, 1000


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
    column = keyed(table, column, COURSE)
    codes, listed = coded(table, column, problems)
    courses = rated.union(listed)
    at = courses.get_indexer(listed)[codes]
    names, categories, needs = (
        _texts(table, table.find(*headers)) for headers in (_NAME, _CATEGORY, _PREREQUISITES)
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
    known = _Spellings(courses, shown.tolist())
    required = {
        course: known.needs(needs[row], table.place(row, table.need(*_PREREQUISITES)), problems)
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


def _split(text: str, separator: re.Pattern[str]) -> list[str]:
    """The filled parts of `text` between those separators that are in no brackets."""
    depths = list(accumulate((each in _OPENING) - (each in _CLOSING) for each in text))
    cuts = [found.span() for found in separator.finditer(text) if depths[found.start()] <= 0]
    edges = [0, *chain(*cuts), len(text)]
    parts = (text[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True))
    return list(filter(None, parts))


def _too_intricate(place: Place) -> InputError:
    message = _("These prerequisites have too many brackets or alternatives. Simplify them.")
    return InputError(Problem(message, place))


class _Spellings:
    """Finds courses by code, or else by name, in a cell of prerequisites."""

    def __init__(self, courses: pd.Index, names: list[str]) -> None:
        self.courses, self.unknown = courses, 0
        self.exact = {course: at for at, course in enumerate(courses)}
        self.loose = {key(text): at for each in (names, courses) for at, text in enumerate(each)}

    def find(self, text: str) -> int | None:
        for spelling in (text.strip(), text.strip(" ()（）[]'\"")):
            if (found := self.exact.get(spelling, self.loose.get(key(spelling)))) is not None:
                return found
        return self.exact.get(identifiers([text])[0]) if text.strip()[:1].isdigit() else None

    def _clauses(self, text: str, place: Place) -> list[list[str]]:
        """A student needs one course of each clause. Brackets bind first, then “or”."""
        if self.find(text) is not None:  # a name such as “Law and Ethics” is no list
            return [[text]]
        for separator in (_LIST, _ALL_OF):
            if (parts := _split(text, separator)) != [text]:
                return [clause for part in parts for clause in self._clauses(part, place)]
        if (parts := _split(text, _ONE_OF)) != [text]:
            ways = [self._clauses(part, place) for part in parts]
            if prod(map(len, ways)) > _MOST_CLAUSES:
                raise _too_intricate(place)
            return [list(chain(*clauses)) for clauses in product(*ways)]
        if text[0] in _OPENING and text[-1] in _CLOSING:
            return self._clauses(text[1:-1], place)
        words = text.split()
        return [[word] for word in words] if self.exact.keys() >= set(words) else [[text]]

    def needs(self, cell: str, place: Place, problems: Problems) -> list[tuple[int, bool]]:
        if sum(map(cell.count, _OPENING)) > _MOST_BRACKETS:
            raise _too_intricate(place)
        needs = []
        for clause in self._clauses(cell, place):
            for at, text in enumerate(clause, 1):
                course = self.find(text)
                self.unknown += course is None
                if course is None and self.unknown <= _MOST_NOTICES:
                    message = _(
                        "The prerequisite “{name}” is no known course, so no student meets it.",
                        name=text,
                    )
                    problems.notice(message + suggestion(text, self.courses), place)
                needs.append((-1 if course is None else course, at == len(clause)))
        return needs
