"""A tree of indicators, and rolling weights, scores and memberships through it.

Node 0 is the whole. Parents come before their children. Arrays have the nodes (or the leaves) on
their last axis, or on the one before the grades, and any leading axes broadcast.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entreval.arrays import Floats, Integers, Mask, shares
from entreval.scoring.fuzzy import Operator, compose


@dataclass(frozen=True)
class Hierarchy:
    """`parents[node]` is the node's parent; the whole has -1."""

    parents: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.parents)

    @cached_property
    def children(self) -> dict[int, Integers]:
        """Each branch's children, parents first."""
        found: dict[int, list[int]] = {}
        for node, parent in enumerate(self.parents[1:], 1):
            found.setdefault(parent, []).append(node)
        return {parent: np.array(nodes) for parent, nodes in sorted(found.items())}

    @cached_property
    def leaves(self) -> Integers:
        return np.array([node for node in range(len(self)) if node not in self.children])

    @cached_property
    def depths(self) -> Integers:
        depths = np.zeros(len(self), np.intp)
        for parent, nodes in self.children.items():
            depths[nodes] = depths[parent] + 1
        return depths

    def local_weights(self, weights: Floats, applies: Mask | None = None) -> Floats:
        """`weights` scaled to sum to 1 among siblings.

        A leaf that does not apply gives its weight to its siblings, and so does a branch in which
        nothing with any weight applies. The whole gets 0 if nothing at all does.
        """
        applies = np.ones(len(self.leaves), bool) if applies is None else applies
        leading = np.broadcast_shapes(weights.shape[:-1], applies.shape[:-1])
        local = np.array(np.broadcast_to(weights, (*leading, len(self))))
        local[..., 0] = 1
        local[..., self.leaves] *= applies
        for parent, nodes in reversed(self.children.items()):
            local[..., nodes] = shares(local[..., nodes])
            local[..., parent] *= local[..., nodes].any(axis=-1)
        return local

    def global_weights(self, local: Floats) -> Floats:
        """Each node's share of the whole."""
        weights = local.copy()
        for parent, nodes in self.children.items():
            weights[..., nodes] *= weights[..., parent, None]
        return weights

    def sums(self, leaf_values: Floats) -> Floats:
        """For each node, the sum over the leaves under it."""
        values = np.zeros((*leaf_values.shape[:-1], len(self)))
        values[..., self.leaves] = leaf_values
        for parent, nodes in reversed(self.children.items()):
            values[..., parent] = values[..., nodes].sum(axis=-1)
        return values

    def scores(self, local: Floats, leaf_scores: Floats) -> Floats:
        """Each node's weighted mean; NaN for a branch in which nothing applies."""
        leading = np.broadcast_shapes(local.shape[:-1], leaf_scores.shape[:-1])
        scores = np.zeros((*leading, len(self)))
        scores[..., self.leaves] = leaf_scores
        for parent, nodes in reversed(self.children.items()):
            mean = np.nansum(local[..., nodes] * scores[..., nodes], axis=-1)
            scores[..., parent] = np.where(local[..., nodes].any(axis=-1), mean, np.nan)
        return scores

    def memberships(self, local: Floats, leaf_memberships: Floats, operator: Operator) -> Floats:
        """Each node's memberships of the grades, scaled to sum to 1 at every level."""
        *leading, _leaves, grades = leaf_memberships.shape
        memberships = np.zeros((*leading, len(self), grades))
        memberships[..., self.leaves, :] = leaf_memberships
        for parent, nodes in reversed(self.children.items()):
            raw = compose(local[..., nodes], memberships[..., nodes, :], operator)
            memberships[..., parent, :] = shares(raw)
        return memberships
