"""What a first pass finds in a table's columns. The profiles of batches merge in order."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.trees.attributes import (
    BLANKS,
    Attribute,
    Column,
    column_of,
    in_order,
    labelled,
    positions,
)
from entreval.trees.identifiers import MOST_CATEGORIES, is_identifier


@dataclass
class Categories:
    """A nominal column's rows by category, which are forgotten once there are too many."""

    declared: bool
    rows: Counter[str] = field(default_factory=Counter)
    countless: bool = False

    def merge(self, other: "Categories") -> None:
        self.rows.update(other.rows)
        self.countless |= other.countless or len(self.rows) > MOST_CATEGORIES
        if self.countless:
            self.rows.clear()

    @property
    def names(self) -> tuple[str, ...]:
        return in_order(list(self.rows), self.declared)

    @property
    def is_identifier(self) -> bool:
        return self.countless or is_identifier(len(+self.rows), self.rows.total())


@dataclass
class Values:
    """A continuous column's distinct values: all, or if there are over `limit`, the extremes."""

    distinct: Floats
    limit: float
    countless: bool = False

    def __post_init__(self) -> None:
        self.countless |= len(self.distinct) > self.limit
        if self.countless:
            self.distinct = self.distinct[[0, -1]]

    def merge(self, other: "Values") -> None:
        self.distinct = np.union1d(self.distinct, other.distinct)
        self.countless |= other.countless
        self.__post_init__()


def categories_of(cells: pd.Series) -> Categories:
    return _counted(cells, *labelled(cells))


def attribute_of(name: str, cells: pd.Series, nominal: bool) -> tuple[Attribute, Column] | None:
    """The attribute to learn from a whole column, and its values. None if it is an identifier."""
    if not nominal:
        return Attribute(name), column_of(Attribute(name), cells)
    labels, places = labelled(cells)
    if (found := _counted(cells, labels, places)).is_identifier:
        return None
    categories = found.names
    return Attribute(name, categories), positions(labels, places, categories)


def _counted(cells: pd.Series, labels: list[str], places: NDArray[Any]) -> Categories:
    found = Categories(isinstance(cells.dtype, pd.CategoricalDtype))
    found.countless = len(labels) > MOST_CATEGORIES
    if not found.countless:
        uses = np.bincount(places.astype(np.intp) + 1, minlength=len(labels) + 1)[1:]
        for label, rows in zip(labels, uses.tolist(), strict=True):
            if label not in BLANKS:
                found.rows[label] += rows
    return found
