"""From columns in memory to a pruned tree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.errors import Place
from entreval.trees.attributes import Attribute, Column, refuse_infinity
from entreval.trees.coding import Coded, Entries, Layout, encode, entries_of, layout_of, ranked
from entreval.trees.draft import Draft
from entreval.trees.growing import grow
from entreval.trees.kernels import side_by_side
from entreval.trees.pruning import prune
from entreval.trees.settings import Settings
from entreval.trees.tree import Tree


@dataclass(frozen=True)
class Examples:
    """Rows to learn from. `labels` are classes from 0, of which the target may declare more."""

    attributes: Sequence[Attribute]
    columns: Sequence[Column]
    labels: NDArray[Any]
    classes: int
    declared_classes: int = 0
    weights: Floats | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: NDArray[Any]) -> "Examples":
        return replace(
            self,
            columns=[column[rows] for column in self.columns],
            labels=self.labels[rows],
            weights=None if self.weights is None else self.weights[rows],
        )

    def coded(self) -> tuple[Layout, Coded]:
        """Every distinct value gets a code, so thresholds are exact."""
        columns = side_by_side(ranked, self.columns, len(self) * len(self.columns))
        values = []
        for attribute, column in zip(self.attributes, columns, strict=True):
            refuse_infinity(column.values, Place(column=attribute.name))
            known = attribute.categories
            values.append(column.distinct if known is None else np.arange(float(len(known))))
        layout = layout_of(
            values,
            [attribute.nominal for attribute in self.attributes],
            len(self) if self.weights is None else self.weights.sum(),
            self.classes,
            max(self.classes, self.declared_classes),
        )
        return layout, encode(layout, columns, len(self))


def train(examples: Examples, settings: Settings) -> Tree:
    layout, coded = examples.coded()
    rows = entries_of(examples.labels, examples.weights)
    return subtree(layout, coded, rows, settings).tree(layout)


def subtree(
    layout: Layout, coded: Coded, rows: Entries, settings: Settings, depth: int = 0
) -> Draft:
    """Grow and prune the tree of these rows, whose root stands at `depth`."""
    return prune(layout, coded, rows, grow(layout, coded, rows, settings, depth), settings)
