"""Asking a model about students and courses by their identifiers."""

from collections.abc import Iterable, Iterator

import pandas as pd

from entreval.errors import Problems
from entreval.recommend.columns import COURSE, STUDENT, coded, find_course, identifiers
from entreval.recommend.model import Audience, Model
from entreval.recommend.ratings import Array, RatingColumns
from entreval.recommend.students import Roll, read_roll
from entreval.tables.table import Table


def recommendations(
    model: Model,
    columns: RatingColumns,
    ids: Iterable[object] | None,
    students: Table | None,
    top: int,
) -> Iterator[pd.DataFrame]:
    """Lists for `ids`; else for those whom `students` describes; else for everyone."""
    roll = _roll(students, columns)
    if ids is not None:
        names = identifiers(ids).unique()
    else:
        names = model.ratings.students if roll is None else roll.students
    return model.frames(names, _audience(model, names, roll), top)


def predict_pairs(
    model: Model, columns: RatingColumns, pairs: Table, students: Table | None = None
) -> Array:
    problems = Problems()
    who, names = coded(pairs, _column(pairs, columns.student, STUDENT), problems)
    course = _column(pairs, columns.course or find_course(pairs), COURSE)
    what, courses = coded(pairs, course, problems)
    problems.raise_any()
    audience = _audience(model, names, _roll(students, columns))
    return model.predict(audience, who, model.ratings.courses.get_indexer(courses)[what])


def _column(table: Table, chosen: str | None, usual: tuple[str, ...]) -> str:
    """A question may head its columns as the ratings did, or as usual."""
    return table.need(*filter(None, [chosen]), *usual)


def _roll(students: Table | None, columns: RatingColumns) -> Roll | None:
    problems = Problems()
    roll = None if students is None else read_roll(students, columns.student, problems)
    problems.raise_any()
    return roll


def _audience(model: Model, names: pd.Index, roll: Roll | None) -> Audience:
    rows = model.ratings.students.get_indexer(names)
    if roll is None or not len(roll.students):
        return model.audience(rows)
    attributes, told = roll.of(names, model.encoder)
    return model.audience(rows, attributes, told | ((rows >= 0) & model.opted_out[rows]))
