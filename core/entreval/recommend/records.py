"""Ratings, students and courses: read, checked against each other, and lined up."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from entreval.clusters.attributes import Encoder
from entreval.errors import Problem, Problems
from entreval.language import _
from entreval.recommend.catalogue import Catalogue, read_catalogue
from entreval.recommend.choices import without_students
from entreval.recommend.columns import STUDENT, check_one_university, identifiers, keyed, named
from entreval.recommend.ratings import Array, RatingColumns, Ratings, read_ratings
from entreval.recommend.students import Roll, read_roll
from entreval.tables.table import Table


@dataclass(frozen=True)
class Records:
    """All that is known, lined up: a row for each student and a column for each course."""

    ratings: Ratings
    catalogue: Catalogue
    encoder: Encoder
    attributes: Array
    opted_out: Array
    notices: tuple[Problem, ...] = ()


def read_records(
    ratings: Table,
    students: Table | None,
    courses: Table | None,
    columns: RatingColumns,
    *,
    attributes: Sequence[str] = (),
    opted_out: Collection[object] = (),
    deleted: Collection[object] = (),
) -> Records:
    """Check the tables, and report all their faults together. `deleted` students are left out."""
    problems, roll = Problems(), None
    if len(deleted):
        gone = pd.DataFrame({"institution": "", "student": identifiers(deleted)})
        ratings = without_students(ratings, gone, named(ratings, columns.student, STUDENT))
        if students is not None:
            students = without_students(students, gone, keyed(students, columns.student, STUDENT))
    given = read_ratings(ratings, columns)
    everyone, offered, catalogue = given.students, given.courses, Catalogue.bare(given.courses)
    if courses is not None:
        with problems.gathering():
            offered, catalogue = read_catalogue(courses, columns.course, offered, problems)
    if students is not None and len(students):
        with problems.gathering():
            roll = read_roll(students, columns.student, problems)
            check_one_university(students, roll.column)
    problems.raise_any()
    everyone = everyone if roll is None else everyone.union(roll.students)
    encoder = Encoder([]) if roll is None else roll.encoder(attributes)
    described, out = np.zeros((len(everyone), 0), np.float32), everyone.isin(identifiers(opted_out))
    if roll is not None:
        described, told = roll.of(everyone, encoder)
        out |= told
        _check_overlap(roll, given.students, problems)
    of_lists = [notice for table in (students, courses) if table for notice in table.notices]
    notices = (*given.notices, *of_lists, *problems.notices, *encoder.notices)
    return Records(given.widened(everyone, offered), catalogue, encoder, described, out, notices)


def _check_overlap(roll: Roll, rated: pd.Index, problems: Problems) -> None:
    if not roll.students.isin(rated).any():
        problems.notice(strangers_notice(), roll.table.place(column=roll.column))


def strangers_notice() -> str:
    return _(
        "None of these students is in the ratings, so nothing can be learned from their "
        "attributes. Check that both tables write ids in the same way."
    )
