"""A long table of ratings, read into a sparse matrix of students by courses."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from entreval.arrays import Mask
from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import _
from entreval.recommend.columns import (
    COURSE,
    MOST_FAULTS,
    STUDENT,
    YES_OR_NO,
    check_one_university,
    coded,
    distinct,
    find_course,
)
from entreval.tables.headers import offered
from entreval.tables.table import Table
from entreval.tables.text import key

Array = NDArray[Any]
Feedback = Literal["ratings", "likes", "enrolments"]

RATING = ("rating", "ratings", "stars", "liked", "like", "score", "打分", "喜欢")
# Numbers alone prove nothing: a year of study or a course's credits also run from 1 to 5.
_LIKELY_RATING = (
    "grade", "grades", "y", "r", "rate", "rated", "value", "mark", "marks", "scores", "star",
    "likes", "target", "label", "preference", "satisfaction",
    "成绩", "分数", "得分", "评价", "星级", "满意度",
)  # fmt: skip
LARGEST_RATING = 1e6
_SHORT_SCALE, _MOST_STRAYS = 10, 0.05


@dataclass(frozen=True)
class RatingColumns:
    """The headers that the user chose. None stands for the usual ones."""

    student: str | None = None
    course: str | None = None
    rating: str | None = None

    @property
    def expected(self) -> list[str]:
        """What `open_table` should expect."""
        return [self.student or STUDENT[0], self.course or COURSE[0], self.rating or RATING[0]]


@dataclass(frozen=True, eq=False)
class Ratings:
    """Who took what, and how they rated it.

    `taken` has an entry for each course that a student took: the rating, or NaN if they gave
    none. A stored 0 is a rating, such as a dislike; only an absent entry means "not taken".
    """

    students: pd.Index
    courses: pd.Index
    taken: csr_array
    feedback: Feedback
    repeats: int = 0
    notices: tuple[Problem, ...] = ()

    @property
    def explicit(self) -> bool:
        """Whether students said what they thought of their courses."""
        return self.feedback != "enrolments"

    @cached_property
    def matrix(self) -> csr_array:
        """The ratings that were given, with no NaN. A bare enrolment counts as 1."""
        unrated = np.isnan(self.taken.data)
        return entries(self.taken, ~unrated) if unrated.any() else self.taken

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The lowest and the highest rating."""
        if not self.explicit or not self.matrix.nnz:
            return 0.0, 1.0
        # By way of text, so that a stored 4.7 is 4.7 again, not 4.699999809.
        return float(str(self.matrix.data.min())), float(str(self.matrix.data.max()))

    def liking(self, ratings: Array) -> Array:
        """Ratings as weights, from 0.2 for the lowest to 1 for the highest: r / 5 on 1 to 5."""
        low, high = self.scale
        if low == high or not self.explicit:
            return np.ones_like(ratings)
        weights = ratings - high
        weights *= 0.8 / (high - low)
        weights += 1
        return np.clip(weights, 0.2, 1, out=weights)

    def liked(self) -> csr_array:
        """`taken` as weights. A course with no rating counts as the mean rating."""
        given = np.nan_to_num(self.taken.data, nan=float(self.matrix.data.mean(dtype=float)))
        return with_values(self.taken, self.liking(given))

    def widened(self, students: pd.Index, courses: pd.Index) -> Ratings:
        """The same ratings among more students and courses, which are in order too."""
        sizes = np.zeros(len(students) + 1, np.int32)
        sizes[students.get_indexer(self.students) + 1] = np.diff(self.taken.indptr)
        columns = courses.get_indexer(self.courses).astype(np.int32)[self.taken.indices]
        parts = self.taken.data, columns, sizes.cumsum(dtype=np.int32)
        taken = csr_array(parts, (len(students), len(courses)))
        return replace(self, students=students, courses=courses, taken=taken)

    def keeping(self, kept: Mask) -> Ratings:
        """The same students and courses, with only these entries of `taken`."""
        return replace(self, taken=entries(self.taken, kept))

    def of(self, rows: NDArray[Any]) -> Ratings:
        """These students alone, by position."""
        return replace(self, students=self.students[rows], taken=self.taken[rows])


def entries(matrix: csr_array, kept: Mask) -> csr_array:
    """The matrix with only these of its stored entries. Stored zeros stay."""
    before = np.zeros(len(kept) + 1, np.int32)
    np.cumsum(kept, out=before[1:])
    return csr_array((matrix.data[kept], matrix.indices[kept], before[matrix.indptr]), matrix.shape)


def with_values(matrix: csr_array, values: NDArray[Any]) -> csr_array:
    """The matrix's pattern, holding `values`."""
    data = values.astype(np.float32, copy=False)
    return csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


def rows_of(matrix: csr_array) -> NDArray[np.int32]:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def read_ratings(table: Table, columns: RatingColumns | None = None) -> Ratings:
    """Read ratings, likes and dislikes, or bare enrolments. Raises `InputError`.

    Identifiers stay text, and are sorted. Of a pair's repeated rows the last rating counts.
    """
    columns = columns or RatingColumns()
    problems = Problems()
    student, course, rating = find_columns(table, columns)
    if not len(table):
        raise InputError(Problem(_("It holds no ratings."), table.origin))
    rows, students = coded(table, student, problems)
    cells, courses = coded(table, course, problems)
    values = _values(table, rating, problems)
    problems.raise_any()
    check_one_university(table, student)

    given = np.sort(pd.unique(values[~np.isnan(values)]))
    if not len(given) or given.tolist() == [1]:
        feedback: Feedback = "enrolments"
        values = np.ones(len(table), np.float32)
    else:
        feedback = "likes" if given.tolist() in ([0, 1], [-1, 1]) else "ratings"
    taken = _last_of_each(rows, cells, values, (len(students), len(courses)))
    repeats = len(table) - taken.nnz
    notices = [*table.notices, *([repeats_notice(repeats, table.origin)] if repeats else [])]
    if not len(given) and len(table.columns) > 2 + bool(table.find("institution")):
        notices.append(enrolments_notice(table.origin))
    return Ratings(students, courses, taken, feedback, repeats, tuple(notices))


def repeats_notice(count: int, origin: Place) -> Problem:
    text = _("{count:,} rows repeat a student and a course. The last rating counts.", count=count)
    return Problem(text, origin)


def enrolments_notice(origin: Place) -> Problem:
    text = _(
        "No ratings were found, so each row counts as an enrolment. If a column holds "
        "ratings, name it with --rating-column (in Python, rating_column)."
    )
    return Problem(text, origin)


def find_columns(table: Table, columns: RatingColumns) -> tuple[str, str, str | None]:
    """The columns of students, of courses and, if there is one, of ratings."""
    student = table.need(columns.student) if columns.student else table.find(*STUDENT)
    course = table.need(columns.course) if columns.course else find_course(table)
    rating = table.need(columns.rating) if columns.rating else table.find(*RATING)
    if student is None or course is None:
        faults = _missing(table, student, course, rating)
        raise InputError(*(Problem(fault, table.origin) for fault in faults))
    if len({student, course, rating}) < 3:
        message = _("The student, the course and the rating each need a column of their own.")
        raise InputError(Problem(message, table.origin))
    others = set(table.columns) - {student, course, table.find("institution")}
    if rating is None and len(others) == 1 and (likely := table.find(*_LIKELY_RATING)) in others:
        values = distinct(table, str(likely))[1].parse(str(likely)).values
        if np.count_nonzero(~np.isnan(values)) > 1:
            message = _(
                "This column seems to hold ratings. Name it with --rating-column (in Python, "
                "rating_column), or remove it if the rows are only enrolments."
            )
            raise InputError(Problem(message, table.place(column=str(likely))))
    return student, course, rating


def _missing(
    table: Table, student: str | None, course: str | None, rating: str | None
) -> list[str]:
    wide = len(set(table.columns) - {student, table.find("institution")}) > 1
    if student and not rating and wide and len(table) > 1 and table.cells[student].is_unique:
        return [
            _(
                "It has one row for each student, but needs one row for each rating, with the "
                "columns student, course and rating."
            )
        ]
    absent = [usual for usual, found in ((STUDENT, student), (COURSE, course)) if found is None]
    return [
        *(_("No column is headed “{name}”.", name=offered(usual)) for usual in absent),
        _("The headers are: {headers}.", headers=", ".join(table.columns[:12])),
        _(
            "Name the columns with --student-column and --course-column (in Python, "
            "student_column and course_column)."
        ),
    ]


def _values(table: Table, column: str | None, problems: Problems) -> NDArray[np.float32]:
    """Each row's rating: a number, 1 for a like, 0 for a dislike, or NaN for a blank."""
    if column is None:
        return np.full(len(table), np.nan, np.float32)
    codes, firsts = distinct(table, column)
    numbers = firsts.parse(column)
    values, faults = numbers.values, dict(numbers.faults)
    if np.isin(values[~np.isnan(values)], (0, 1)).all():
        texts = firsts.texts(column).tolist()
        for at in [at for at in faults if key(texts[at]) in YES_OR_NO]:
            values[at] = YES_OR_NO[key(texts[at])]
            del faults[at]
    for at in np.flatnonzero(np.abs(values) > LARGEST_RATING).tolist():
        faults[at] = _("{value:g} is too large for a rating.", value=values[at])
        values[at] = np.nan
    faults |= _strays(values, np.bincount(codes))
    if faults:
        for row in np.flatnonzero(np.isin(codes, list(faults)))[:MOST_FAULTS].tolist():
            problems.add(faults[codes[row]], table.place(row, column))
    return values.astype(np.float32)[codes]


def _strays(values: Array, counts: Array) -> dict[int, str]:
    """Faults for a few figures far off a short scale, such as 55 or 99 among 1 to 5.

    The scale is taken from the data, so one such slip would flatten every other rating.
    """
    sizes = np.abs(values)
    usual, far = sizes <= _SHORT_SCALE, sizes > _SHORT_SCALE
    if not 0 < counts[far].sum() <= _MOST_STRAYS * counts[usual].sum():
        return {}
    if sizes[far].min() <= 2 * sizes[usual].max():
        return {}
    return {
        at: _(
            "{value:g} is far from the other ratings, which run from {low:g} to {high:g}. "
            "Correct it, or leave the cell blank if the course was not rated.",
            value=values[at],
            low=values[usual].min(),
            high=values[usual].max(),
        )
        for at in np.flatnonzero(far).tolist()
    }


def _last_of_each(
    rows: NDArray[np.int32],
    columns: NDArray[np.int32],
    values: NDArray[np.float32],
    shape: tuple[int, int],
) -> csr_array:
    # A pair's blanks sort before its ratings, so that taking a course again loses no rating.
    keys = (rows.astype(np.int64) * shape[1] + columns) * 2 + ~np.isnan(values)
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    keys >>= 1
    order = order[np.append(keys[1:] != keys[:-1], True)]
    del keys
    starts = np.append(0, np.cumsum(np.bincount(rows[order], minlength=shape[0])))
    return csr_array((values[order], columns[order], starts.astype(np.int32)), shape)
