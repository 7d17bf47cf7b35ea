"""The recommender as an estimator, on DataFrames or on tables read from files."""

from __future__ import annotations

import os
import warnings
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from entreval.batches.engine import Engine
from entreval.errors import InputError, Place
from entreval.language import _
from entreval.recommend import saving
from entreval.recommend.comparison import compare
from entreval.recommend.queries import predict_pairs, recommendations
from entreval.recommend.ratings import RATING, Array, RatingColumns, enrolments_notice
from entreval.recommend.records import Records, read_records, strangers_notice
from entreval.recommend.settings import Method, Neighbourhood, Settings, Similarity
from entreval.recommend.training import train
from entreval.tables.table import Table
from entreval.tables.typed import table_of

Rows: TypeAlias = pd.DataFrame | Table


class Recommender(BaseEstimator):
    """Recommends courses, with a reason for each, and predicts ratings.

    Parameters
    ----------
    method : str
        "auto"; the paper's "user-cf", "attribute-cf", "mf", "kmeans-cf" or "ga-kmeans-cf"; or the
        baselines "bias-only" and "most-popular".
    n_neighbors, similarity, neighbourhood
        For the "-cf" methods: how many neighbours; "pearson" or "cosine"; and whether they are the
        nearest who rated each "course", or one set for the "student".
    n_clusters : int or "auto"
        For "kmeans-cf" and "ga-kmeans-cf".
    student_column, course_column, rating_column : str or int, optional
        The headers, where they are not the usual ones.
    attributes : str or sequence of str, optional
        The columns of `students` to use. By default, all that describe a student.
    random_state : int, RandomState or None

    Attributes
    ----------
    students_, courses_ : pandas.Index
    feedback_ : "ratings", "likes" or "enrolments"
    scale_ : the lowest and the highest rating
    n_repeats_ : the rows that repeated a student and a course
    notices_ : what was doubtful in the input, as text
    """

    def __init__(
        self,
        method: Method = "auto",
        *,
        n_neighbors: int = Settings.neighbours,
        similarity: Similarity = Settings.similarity,
        neighbourhood: Neighbourhood = Settings.neighbourhood,
        n_clusters: int | Literal["auto"] = Settings.clusters,
        student_column: str | int | None = None,
        course_column: str | int | None = None,
        rating_column: str | int | None = None,
        attributes: Sequence[str] = (),
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.method = method
        self.n_neighbors = n_neighbors
        self.similarity = similarity
        self.neighbourhood = neighbourhood
        self.n_clusters = n_clusters
        self.student_column = student_column
        self.course_column = course_column
        self.rating_column = rating_column
        self.attributes = attributes
        self.random_state = random_state

    def fit(
        self,
        ratings: Rows,
        students: Rows | pd.Series | Array | None = None,
        courses: Rows | None = None,
        *,
        opted_out: Collection[object] = (),
        deleted: Collection[object] = (),
        engine: Engine | None = None,
    ) -> Self:
        """Learn from `student, course, rating` rows, and the optional lists of each.

        Students in `opted_out` get popular courses; those in `deleted` are left out altogether.
        Clustering runs on `engine`, or on this machine's threads. A single column in place of
        `students` is scikit-learn's `y`: each row's rating.
        """
        settings = self._settings()
        if students is not None and not isinstance(students, Rows | dict):
            if np.ndim(students) == 1 and not any(isinstance(s, dict) for s in list(students)[:1]):
                ratings, students = self._rated(ratings, np.asarray(students)), None
            else:
                students = pd.DataFrame(students)
        records = self._records(ratings, students, courses, opted_out=opted_out, deleted=deleted)
        self.model_ = train(records, settings, engine)
        self.notices_ = [str(notice) for notice in records.notices]
        return self._described()

    def predict(self, pairs: Rows, students: Rows | None = None) -> Array:
        """A rating, within the scale, for each `student, course` row.

        `students` may describe students whom the model does not know.
        """
        check_is_fitted(self)
        tables = _table(pairs, "pairs"), _optional(students, "students")
        return predict_pairs(self.model_, self._columns(), *tables)

    def recommend(
        self,
        student_ids: Iterable[object] | str | int | None = None,
        top: int = 10,
        *,
        students: Rows | None = None,
    ) -> pd.DataFrame:
        """`student, course, rank, score, reason, basis`: each student's `top` courses.

        `students` may describe students whom the model does not know. Without `student_ids`, the
        lists are for those in `students`, or else for everyone.
        """
        check_is_fitted(self)
        _check_count("top", top)
        ids = [student_ids] if isinstance(student_ids, str | Integral | int) else student_ids
        table = _optional(students, "students")
        frames = recommendations(self.model_, self._columns(), ids, table, top)
        return pd.concat(frames, ignore_index=True)

    def compare(
        self, ratings: Rows, students: Rows | None = None, courses: Rows | None = None
    ) -> pd.DataFrame:
        """The paper's experiment on these ratings: a row of measures for each method."""
        return compare(self._records(ratings, students, courses), self._settings())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `path`, a `.json` file, and the `.npz` beside it. They hold students' ratings."""
        check_is_fitted(self)
        parameters = {
            "n_neighbors": int(self.n_neighbors),
            "similarity": self.similarity,
            "neighbourhood": self.neighbourhood,
            "n_clusters": "auto" if self.n_clusters == "auto" else int(self.n_clusters),
            "attributes": self._attributes(),
            "random_state": int(seed) if isinstance(seed := self.random_state, Integral) else None,
        }
        saving.save(self.model_, self._columns(), Path(path), parameters)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A model from `save`, or from the `recommend` job's `model.json`."""
        model, columns, parameters = saving.load(Path(path))
        loaded = cls(**{f"{name}_column": header for name, header in vars(columns).items()})
        loaded.set_params(method=model.method, **parameters)
        loaded.attributes = tuple(loaded.attributes)
        loaded.model_, loaded.notices_ = model, []
        return loaded._described()

    def _described(self) -> Self:
        ratings = self.model_.ratings
        self.students_, self.courses_ = ratings.students, ratings.courses
        self.feedback_, self.scale_ = ratings.feedback, ratings.scale
        self.n_repeats_ = ratings.repeats
        return self

    def _columns(self) -> RatingColumns:
        chosen = self.student_column, self.course_column, self.rating_column
        return RatingColumns(*(None if header is None else str(header) for header in chosen))

    def _attributes(self) -> list[str]:
        one = isinstance(self.attributes, str | Integral)
        return [str(self.attributes)] if one else [str(name) for name in self.attributes]

    def _rated(self, rows: Rows, y: Array) -> Table:
        table, chosen = _table(rows, "ratings"), self._columns().rating
        if len(y) != len(table):
            raise InputError(_("Give a table of students, or one rating for each row."))
        column = (table.find(chosen) or chosen) if chosen else (table.find(*RATING) or RATING[0])
        return table_of(table.cells.assign(**{column: y}), table.origin)

    def _records(
        self,
        ratings: Rows,
        students: Rows | None,
        courses: Rows | None,
        **choices: Any,
    ) -> Records:
        lists = _optional(students, "students"), _optional(courses, "courses")
        tables = _table(ratings, "ratings"), *lists
        records = read_records(*tables, self._columns(), attributes=self._attributes(), **choices)
        # These two mean that the model is not of the kind that was asked for.
        grave = enrolments_notice(Place()).message, strangers_notice()
        for notice in records.notices:
            if notice.message in grave:
                warnings.warn(str(notice), stacklevel=3)
        return records

    def _settings(self) -> Settings:
        kinds = {"method": Method, "similarity": Similarity, "neighbourhood": Neighbourhood}
        for name, kind in kinds.items():
            if getattr(self, name) not in get_args(kind):
                choices = ", ".join(get_args(kind))
                raise InputError(_("{name} must be one of {choices}.", name=name, choices=choices))
        _check_count("n_neighbors", self.n_neighbors)
        if self.n_clusters != "auto":
            _check_count("n_clusters", self.n_clusters)
        seed = int(check_random_state(self.random_state).randint(2**31))
        neighbours = int(self.n_neighbors), self.similarity, self.neighbourhood
        return Settings(self.method, *neighbours, self.n_clusters, seed)


def _check_count(name: str, value: object) -> None:
    if not isinstance(value, Integral) or int(value) < 1:
        raise InputError(_("{name} must be a whole number, 1 or more.", name=name))


def _table(rows: Rows, name: str) -> Table:
    return rows if isinstance(rows, Table) else table_of(pd.DataFrame(rows), Place(name))


def _optional(rows: Rows | None, name: str) -> Table | None:
    return None if rows is None else _table(rows, name)
