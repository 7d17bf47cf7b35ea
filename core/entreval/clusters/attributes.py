"""Students' attributes, of mixed types, as points in which each attribute counts about equally.

A number becomes its z-score, and a category a column of 0 or 1 for each value. What is blank or
unknown is NaN, for which the column's mean may stand in: that pulls towards no cluster.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd

from entreval.clusters.kernel import Floats
from entreval.errors import Problem, Problems
from entreval.language import _
from entreval.privacy import is_personal
from entreval.tables.table import Table
from entreval.tables.text import key

MOST_VALUES = 1000
"""A column of text with more distinct values than this is no category."""
MOST_COLUMNS = 100
"""The values of one category that get a column, commonest first."""
_LEAST_CODE = 10**8
"""Numbers that all have nine digits or more are ids or phone numbers, whatever their header."""


@dataclass(frozen=True)
class Quantity:
    name: str
    mean: float
    deviation: float

    @property
    def width(self) -> int:
        return 1

    @property
    def means(self) -> Sequence[float]:
        return [0.0]

    def encode(self, table: Table, column: str, problems: Problems) -> Floats:
        return (table.numbers(column, problems).values[:, None] - self.mean) / self.deviation


@dataclass(frozen=True)
class Category:
    name: str
    values: Sequence[str]
    shares: Sequence[float]

    @property
    def width(self) -> int:
        return len(self.values)

    @property
    def means(self) -> Sequence[float]:
        return self.shares

    def encode(self, table: Table, column: str, problems: Problems) -> Floats:
        codes, found = pd.factorize(table.texts(column))
        known = {_spelling(value): at for at, value in enumerate(self.values)}
        positions = np.array([known.get(_spelling(cell), -1) for cell in found], np.intp)
        marks = np.eye(self.width + 1, self.width, dtype=np.float32)
        marks[-1] = np.nan
        return np.asarray(marks[positions[codes]])


def _spelling(cell: str) -> str:
    """What tells a category's values apart: not letter case or spacing, nor the `.0` of a code."""
    return re.sub(r"^([0-9]+)\.0+$", r"\1", key(cell))


@dataclass(frozen=True)
class Encoder:
    attributes: Sequence[Quantity | Category]
    notices: Sequence[Problem] = field(default=(), compare=False)
    """Why each column that is not among the attributes was left out."""

    @classmethod
    def from_summaries(cls, summaries: Mapping[str, Summary], layout: Table) -> Encoder:
        attributes, notices = [], []
        for name, summary in summaries.items():
            personal = _("This column names a person, and was left out.")
            if reason := personal if is_personal(name) else summary.unusable():
                notices.append(Problem(reason, layout.place(column=name)))
            else:
                attributes.append(summary.attribute(name))
        return cls(attributes, notices)

    @property
    def width(self) -> int:
        return sum(attribute.width for attribute in self.attributes)

    @property
    def spans(self) -> dict[str, slice]:
        """The encoded columns of each attribute."""
        edges = pairwise(accumulate((a.width for a in self.attributes), initial=0))
        return {a.name: slice(*span) for a, span in zip(self.attributes, edges, strict=True)}

    @property
    def means(self) -> Floats:
        return np.array([mean for each in self.attributes for mean in each.means], np.float32)

    def encode(self, table: Table) -> Floats:
        """A row of `width` for each of the table's; NaN where blank, absent or unheard of."""
        x, problems = np.empty((len(table), self.width), np.float32), Problems()
        for attribute, span in zip(self.attributes, self.spans.values(), strict=True):
            name = attribute.name
            column = name if name in table.cells.columns else table.find(name)
            x[:, span] = attribute.encode(table, column, problems) if column else np.nan
        problems.raise_any()
        return x

    def centred(self, encoded: Floats) -> Floats:
        """Encoded rows about their means, so that what is unknown is 0."""
        return np.nan_to_num(encoded - self.means, copy=False)

    def to_json(self) -> list[dict[str, Any]]:
        return [asdict(attribute) for attribute in self.attributes]

    @classmethod
    def from_json(cls, saved: Sequence[Mapping[str, Any]]) -> Encoder:
        return cls([Category(**each) if "values" in each else Quantity(**each) for each in saved])


@dataclass(frozen=True)
class Moments:
    """A column of numbers in brief. `squares` is the sum of squared deviations from the mean."""

    count: int = 0
    mean: float = 0.0
    squares: float = 0.0
    low: float = np.inf
    high: float = -np.inf

    @classmethod
    def of(cls, values: Floats) -> Moments:
        values = values[~np.isnan(values)]
        if not len(values):
            return cls()
        figures = (values.mean(), values.var() * len(values), values.min(), values.max())
        return cls(len(values), *map(float, figures))

    def __add__(self, other: Any) -> Moments:
        """Chan, Golub and LeVeque's update, which loses no digits to a large mean."""
        count, shift = self.count + other.count, other.mean - self.mean
        share = other.count / max(count, 1)
        squares = self.squares + other.squares + shift * shift * self.count * share
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Moments(count, self.mean + shift * share, squares, low, high)

    def unusable(self) -> str:
        if not self.low < self.high:
            return _alike()
        if self.low >= _LEAST_CODE:
            return _("This column holds ids or phone numbers, and was left out.")
        # The whole numbers from a to b, once each, have exactly this spread.
        serial = self.high - self.low + 1 == self.count > 20 and np.isclose(
            self.squares, self.count * (self.count**2 - 1) / 12, rtol=1e-9
        )
        return _("This column numbers the rows, and was left out.") if serial else ""

    def attribute(self, name: str) -> Quantity:
        return Quantity(name, self.mean, (self.squares / self.count) ** 0.5)


@dataclass(frozen=True)
class Counts:
    """A column of text in brief: each value's rows, or None past `MOST_VALUES` values."""

    rows: Counter[str] | None

    @classmethod
    def of(cls, cells: pd.Series) -> Counts:
        counts = cells.value_counts().drop("", errors="ignore")
        return cls(Counter(counts.to_dict()) if len(counts) <= MOST_VALUES else None)

    def __add__(self, other: Any) -> Counts:
        if self.rows is None or other.rows is None:
            return Counts(None)
        rows = self.rows + other.rows
        return Counts(rows if len(rows) <= MOST_VALUES else None)

    def _by_value(self) -> list[tuple[str, int]]:
        """Commonest first. Spellings that differ in case or spacing join the commonest one."""
        spelling: dict[str, str] = {}
        rows: Counter[str] = Counter()
        for cell, count in sorted((self.rows or {}).items(), key=lambda pair: (-pair[1], pair[0])):
            rows[spelling.setdefault(_spelling(cell), cell)] += count
        return sorted(rows.items(), key=lambda pair: (-pair[1], _spelling(pair[0])))

    def unusable(self) -> str:
        values = len(self._by_value())
        filled = 0 if self.rows is None else self.rows.total()
        if self.rows is None or values > max(10, filled / 2) or values == filled > 4:
            return _("This column has too many different values for a category, and was left out.")
        return _alike() if values < 2 else ""

    def attribute(self, name: str) -> Category:
        values, counts = zip(*self._by_value(), strict=True)
        shares = [count / sum(counts) for count in counts[:MOST_COLUMNS]]
        return Category(name, list(values[:MOST_COLUMNS]), shares)


Summary = Moments | Counts


def _alike() -> str:
    return _("This column is empty or the same for all, and was left out.")


def _is_quantity(cells: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_bool_dtype(cells)


def summarise(
    table: Table, columns: Sequence[str], nominal: Collection[str] = ()
) -> dict[str, Summary]:
    """Summaries that add up across batches."""
    problems = Problems()
    summaries: dict[str, Summary] = {
        name: Moments.of(table.numbers(name, problems).values)
        if _is_quantity(table.cells[name]) and name not in nominal
        else Counts.of(table.texts(name))
        for name in columns
    }
    problems.raise_any()
    return summaries
