"""A tree while it is grown and pruned: its tests are on codes, and it may hold dead nodes."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.trees.coding import Layout
from entreval.trees.kernels import kernel
from entreval.trees.tree import LEAF, SHARED, Tree

MULTIWAY = -1
NODE = np.dtype([(name, np.int32) for name in ("attribute", "cut", "first", "branches")])
"""Codes up to `cut` take the first of two branches; with MULTIWAY, each code has its own."""

Nodes = NDArray[np.void]


class Draft(NamedTuple):
    """Node 0 is the root. A node with no branches is a leaf, whatever its other fields say."""

    nodes: Nodes
    counts: Floats

    @property
    def weights(self) -> Floats:
        return np.asarray(np.einsum("ij->i", self.counts))

    def grafted(self, subtrees: Iterable[tuple[int, "Draft"]]) -> "Draft":
        """The tree with each subtree in place of a leaf.

        A subtree's other nodes are appended, so a later subtree may replace a leaf among them.
        """
        parts, roots, size = [self], [], len(self.nodes)
        for leaf, subtree in subtrees:
            nodes = subtree.nodes.copy()
            nodes["first"] += size - 1
            size += len(nodes) - 1
            parts.append(Draft(nodes[1:], subtree.counts[1:]))
            roots.append((leaf, nodes[0], subtree.counts[0]))
        whole = Draft(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
        for leaf, node, counts in roots:
            whole.nodes[leaf], whole.counts[leaf] = node, counts
        return whole

    def compacted(self) -> "Draft":
        """The live nodes alone, level by level. Equal trees come out as equal arrays."""
        nodes, origins = np.empty_like(self.nodes), np.empty(len(self.nodes), np.int64)
        size = _copy_live(self.nodes, nodes, origins)
        return Draft(nodes[:size].copy(), self.counts.take(origins[:size], 0))

    def tree(self, layout: Layout) -> Tree:
        """The finished tree, whose tests are on values."""
        nodes, counts = self.compacted()
        cut = np.flatnonzero(nodes["cut"] != MULTIWAY)
        threshold = np.full(len(nodes), np.nan)
        threshold[cut] = layout.values[layout.starts[nodes["attribute"][cut]] + nodes["cut"][cut]]
        return Tree(
            attribute=nodes["attribute"].copy(),
            threshold=threshold,
            first_child=nodes["first"].copy(),
            branches=nodes["branches"].copy(),
            missing=np.full(len(nodes), SHARED, np.int32),
            counts=counts,
            roots=np.zeros(1, np.int32),
        )


def leaves(counts: Floats) -> Draft:
    """A leaf for each row of class counts."""
    return Draft(np.zeros(len(counts), NODE), counts)


@kernel
def _copy_live(nodes: Nodes, live: Nodes, origins: NDArray[np.int64]) -> int:
    origins[0], size, at = 0, 1, 0
    while at < size:
        live[at] = nodes[origins[at]]
        node = live[at]
        for branch in range(node["branches"]):
            origins[size + branch] = node["first"] + branch
        node["first"] = size
        size += node["branches"]
        if node["branches"] == 0:
            node["attribute"], node["cut"], node["first"] = LEAF, MULTIWAY, 0
        at += 1
    return size
