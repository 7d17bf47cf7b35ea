"""A tree, or a forest, as flat arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats, entropy, shares
from entreval.errors import InputError
from entreval.language import _

LEAF = -1
SHARED = -1
"""In `Tree.missing`: a row with no value goes down every branch, in proportion."""

Ints = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes in flat arrays. A node's children stand side by side, and after it.

    A continuous test sends `value <= threshold` down its first branch. A nominal test has a NaN
    threshold, and a branch for each category code. A forest has a root for each of its trees.
    """

    attribute: Ints
    threshold: Floats
    first_child: Ints
    branches: Ints
    missing: Ints
    counts: Floats
    """Training weight by node and class."""
    roots: Ints

    def __len__(self) -> int:
        return len(self.attribute)

    def children(self, node: int) -> range:
        return range(self.first_child[node], self.first_child[node] + self.branches[node])

    @property
    def leaves(self) -> int:
        return int(np.count_nonzero(self.attribute == LEAF))

    @cached_property
    def tested(self) -> list[int]:
        """The attributes that any node tests."""
        return np.flatnonzero(np.bincount(self.attribute + 1)[1:]).tolist()

    @cached_property
    def weight(self) -> Floats:
        return np.asarray(np.einsum("ij->i", self.counts))

    @cached_property
    def parent(self) -> Ints:
        """Each node's parent; a root is its own."""
        parent = np.arange(len(self), dtype=np.int32)
        above = np.repeat(parent, self.branches)
        starts = np.repeat(np.cumsum(self.branches) - self.branches, self.branches)
        parent[self.first_child[above] + np.arange(len(above)) - starts] = above
        return parent

    @cached_property
    def depths(self) -> Ints:
        """Each node's distance from its root, found by doubling so that depth costs little."""
        above = self.parent
        depths = (above != np.arange(len(self))).astype(np.int32)
        while (step := depths[above]).any():
            depths, above = depths + step, above[above]
        return np.asarray(depths)

    @cached_property
    def probabilities(self) -> Floats:
        """Class shares at each node. A node that no training row reached takes its parent's."""
        source = np.where(self.weight > 0, np.arange(len(self)), self.parent)
        while (source[source] != source).any():
            source = source[source]
        return np.asarray(self.counts[source] / self.weight[source, None])

    def importances(self, attributes: int) -> Floats:
        """Each attribute's share of the information that all the tests gain, by rows."""
        bits = self.weight * entropy(self.probabilities)
        below = self.parent != np.arange(len(self))
        gains = bits - np.bincount(self.parent[below], bits[below], len(self))
        inner = self.attribute != LEAF
        totals = np.bincount(self.attribute[inner], gains[inner].clip(0), attributes)
        return shares(totals.astype(float))

    def crown(self, leaves: int, depth: float = np.inf) -> list[int]:
        """The heaviest inner nodes that have at most `leaves` branches with rows ending among them.

        They form a tree of their own: the part that is worth drawing or putting in words.
        """
        inner = np.flatnonzero((self.attribute != LEAF) & (self.depths < depth))
        inner = inner[np.argsort(-self.weight[inner], kind="stable")]
        filled = np.bincount(self.parent[1:], self.weight[1:] > 0, len(self))
        return list(map(int, inner[: max(1, np.sum(np.cumsum(filled[inner] - 1) < leaves))]))

    def arrays(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        """What `models.save_model` stores."""
        return {prefix + field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> Tree:
        """The stored tree. It is checked, since compiled code follows its links unguarded."""
        kinds = {"threshold": np.float64, "counts": np.float64}
        try:
            tree = cls(
                **{
                    f.name: np.ascontiguousarray(arrays[prefix + f.name], kinds.get(f.name, "i4"))
                    for f in fields(cls)
                }
            )
            sound = tree._is_sound()
        except (KeyError, ValueError, IndexError):
            sound = False
        if not sound:
            raise InputError(_("The saved tree is damaged. Train it again."))
        return tree

    def _is_sound(self) -> bool:
        nodes, inner = np.arange(len(self)), self.attribute != LEAF
        links = (self.threshold, self.first_child, self.branches, self.missing)
        if any(link.shape != nodes.shape for link in links) or self.counts.ndim != 2:
            return False
        linked = (self.first_child > nodes) & (self.branches <= len(self) - self.first_child)
        forked = np.where(np.isnan(self.threshold), self.branches > 0, self.branches == 2)
        return bool(
            len(self.counts) == len(self)
            and np.where(inner, linked & forked & (self.attribute >= 0), self.branches == 0).all()
            and ((self.missing >= SHARED) & (self.missing < self.branches)).all()
            and self.branches.sum() + len(self.roots) == len(self)
            and np.array_equal(np.flatnonzero(self.parent == nodes), self.roots)
            and (self.weight[self.roots] > 0).all()
        )


def forest(trees: Sequence[Tree]) -> Tree:
    """The trees as one, whose prediction is the mean of theirs."""
    starts = np.cumsum([0, *map(len, trees)])
    joined = {}
    for name in (field.name for field in fields(Tree)):
        parts = [getattr(tree, name) for tree in trees]
        if name in ("first_child", "roots"):
            parts = [part + int(start) for part, start in zip(parts, starts, strict=False)]
        joined[name] = np.concatenate(parts)
    return Tree(**joined)


def from_sklearn(model: Any) -> Tree:
    """A fitted scikit-learn classification tree or forest, which then predicts as it did."""
    if hasattr(model, "estimators_"):
        return forest([from_sklearn(member) for member in model.estimators_])
    nodes = model.tree_
    inner = np.flatnonzero(nodes.children_left >= 0)
    pairs = np.column_stack([nodes.children_left[inner], nodes.children_right[inner]])
    order = np.concatenate([[0], pairs.ravel()])
    first_child = np.zeros(len(order), np.int32)
    first_child[inner] = 1 + 2 * np.arange(len(inner))
    split = nodes.children_left[order] >= 0
    return Tree(
        attribute=np.where(split, nodes.feature[order], LEAF).astype(np.int32),
        threshold=_as_in_float32(nodes.threshold[order]),
        first_child=first_child[order],
        branches=np.where(split, 2, 0).astype(np.int32),
        missing=np.where(split, nodes.missing_go_to_left[order] == 0, SHARED).astype(np.int32),
        counts=(nodes.value[:, 0] * nodes.weighted_n_node_samples[:, None])[order],
        roots=np.zeros(1, np.int32),
    )


def _as_in_float32(thresholds: Floats) -> Floats:
    """The largest doubles that pass the tests once rounded to float32, as scikit-learn rounds."""
    rounded = thresholds.astype(np.float32)
    below = np.where(rounded > thresholds, np.nextafter(rounded, np.float32(-np.inf)), rounded)
    middle = (below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2
    return np.where(middle.astype(np.float32) > below, np.nextafter(middle, -np.inf), middle)
