"""Students as points, ready to cluster, and reading them from a table of their attributes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np
import pandas as pd

from entreval.batches.source import Batch, Source, batch_rows
from entreval.clusters.attributes import Encoder, Quantity, Summary, summarise
from entreval.clusters.points import Points
from entreval.errors import InputError, Problem, Problems
from entreval.language import _
from entreval.tables.table import Table

MOST_FEATURES = 5000
_BATCH_ROWS = 2**15


@dataclass(frozen=True)
class Feature:
    """One coordinate of the points. It stands for `offset + scale * coordinate` in its own unit.

    `value` is the category that it marks, if it marks one.
    """

    name: str
    value: str = ""
    offset: float = 0.0
    scale: float = 1.0


@dataclass(frozen=True)
class Students:
    """A batch. `known` is shaped like the points, with 1 where a value was given."""

    ids: pd.Series
    points: Points
    known: Any


class Space(Protocol):
    """What the coordinates of the points mean, which a saved model must remember."""

    @property
    def features(self) -> list[Feature]: ...

    @property
    def headers(self) -> list[str]:
        """Those to expect of a table to place."""

    def place(self, table: Table) -> Students:
        """The students of a table that is at hand."""


@dataclass(frozen=True)
class Cohort:
    """Every student of a table, and what was noticed in reading it."""

    students: Source[Students]
    space: Space
    notices: Sequence[Problem]


@dataclass(frozen=True)
class AttributeSpace:
    """With no `student` column, students go by their row numbers."""

    encoder: Encoder
    student: str | None

    @property
    def features(self) -> list[Feature]:
        features = []
        for each in self.encoder.attributes:
            if isinstance(each, Quantity):
                features.append(Feature(each.name, offset=each.mean, scale=each.deviation))
            else:
                features += [Feature(each.name, value) for value in each.values]
        return features

    @property
    def headers(self) -> list[str]:
        return [self.student or "student", *(each.name for each in self.encoder.attributes)]

    def place(self, table: Table) -> Students:
        problems = Problems()
        for name in (each.name for each in self.encoder.attributes):
            if name not in table.cells.columns:
                with problems.gathering():
                    table.need(name)
        ids = pd.Series(table.cells.index, name="row")
        if self.student and (student := table.find(self.student)):
            ids = table.identifiers(student, problems).rename("student")
        problems.raise_any()
        x = self.encoder.encode(table)
        unknown = np.isnan(x)
        np.copyto(x, self.encoder.means, where=unknown)
        return Students(ids, Points(x, np.ones(len(table))), ~unknown)


def attribute_cohort(
    rows: Source[Table], layout: Table, student: str | None, nominal: Collection[str] = ()
) -> Cohort:
    """Every column of the typed `layout` but `student` is an attribute, if it can be one."""
    columns = [name for name in layout.columns if name != student]
    summaries = rows.fold(partial(_summaries, columns, nominal), _merged)
    encoder = Encoder.from_summaries(summaries, layout)
    if not encoder.attributes:
        message = _("No column tells the students apart, so there is nothing to cluster by.")
        raise InputError(Problem(message, layout.origin), *encoder.notices)
    if encoder.width > MOST_FEATURES:
        message = _(
            "Its attributes make {count:,} coordinates; the limit is {limit:,}. "
            "Leave some out with --ignore.",
            count=encoder.width,
            limit=MOST_FEATURES,
        )
        raise InputError(Problem(message, layout.origin))
    space = AttributeSpace(encoder, student)
    pieces = rows.split(partial(_pieces, min(batch_rows(encoder.width), _BATCH_ROWS)))
    return Cohort(
        pieces.through(partial(_placed, space)), space, [*layout.notices, *encoder.notices]
    )


def _summaries(
    columns: Sequence[str], nominal: Collection[str], batch: Batch[Table]
) -> dict[str, Summary]:
    return summarise(batch.rows, columns, nominal)


def _merged(left: dict[str, Summary], right: dict[str, Summary]) -> dict[str, Summary]:
    return {name: left[name] + right[name] for name in left}


def _pieces(rows: int, batch: Batch[Table]) -> list[Batch[Table]]:
    """A category may widen a row a hundredfold, so batches are cut again."""
    tables = {
        at: batch.rows.take(np.arange(at, min(at + rows, batch.size)))
        for at in range(0, batch.size, rows)
    }
    return [Batch(batch.start + at, len(table), table) for at, table in tables.items()]


def _placed(space: AttributeSpace, batch: Batch[Table]) -> Students:
    return space.place(batch.rows)
