"""What a first pass finds in a table's columns. The profiles of batches merge in order."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from entreval.arrays import Floats
from entreval.trees.attributes import BLANKS, MOST_CATEGORIES, in_order, is_identifier, labelled
from entreval.trees.coding import ranked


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
    labels, places = labelled(cells)
    found = Categories(isinstance(cells.dtype, pd.CategoricalDtype))
    found.countless = len(labels) > MOST_CATEGORIES
    if not found.countless:
        uses = np.bincount(places.astype(np.intp) + 1, minlength=len(labels) + 1)[1:]
        for label, rows in zip(labels, uses.tolist(), strict=True):
            if label not in BLANKS:
                found.rows[label] += rows
    return found


def values_of(column: Floats, limit: float) -> Values:
    return Values(ranked(column).distinct, limit)
