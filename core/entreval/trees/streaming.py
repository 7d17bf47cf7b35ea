"""Growing a tree from batches, on one machine or on Spark.

Each pass counts at every open node that is too large for memory, and the driver chooses their
tests. Nodes whose rows fit wait until none is open; `subtrees` then finishes them all in memory.
Last, the top of the tree is pruned from its counts, without raising.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from entreval.arrays import Floats
from entreval.batches.source import Arrays, Batch
from entreval.trees.coding import Layout
from entreval.trees.counting import Counts, counts_at
from entreval.trees.criteria import Cases, Scorer, choose_test, may_split, scorer_for
from entreval.trees.datasets import Dataset, unpacked
from entreval.trees.draft import MULTIWAY, NODE, Draft, Nodes, leaves
from entreval.trees.kernels import kernel
from entreval.trees.pruning import cut_back
from entreval.trees.routing import Routes, routes_to
from entreval.trees.settings import Settings
from entreval.trees.subtrees import Open, finish, rows_that_fit
from entreval.trees.training import subtree
from entreval.trees.tree import Tree


class Grown(NamedTuple):
    tree: Tree
    passes: int
    """The passes that counted: 0 if all the rows fitted in memory."""


def train_on(dataset: Dataset, settings: Settings, held_out: int = 0) -> Grown:
    """The tree of the rows whose draws are not below `held_out`."""
    layout, engine = dataset.layout, dataset.source.engine
    fit = rows_that_fit(layout, engine.memory)
    if dataset.exact or dataset.size <= fit or not dataset.attributes:
        coded, rows = unpacked(dataset.gathered(), held_out)
        return Grown(subtree(layout, coded, rows, settings).tree(layout), 0)
    histogram_bytes = 8 * len(layout.values) * layout.classes
    at_once = max(1, engine.memory // 2 // engine.width // histogram_bytes)
    scorer = scorer_for(layout, settings, rows=0, most_values=layout.sizes.max())
    draft, passes = leaves(np.zeros((1, layout.classes))), 0
    large = [Open(0, 0, dataset.size)]
    small: list[Open] = []
    while large:
        counted, large, passes = large[:at_once], large[at_once:], passes + 1
        counts = count_at(dataset, routes_to(draft, [node.node for node in counted]), held_out)
        for parent, histogram, size in zip(counted, counts.histograms, counts.rows, strict=True):
            fork, shares = _fork(layout, histogram, parent.depth, scorer)
            depth, first = parent.depth + 1, len(draft.nodes)
            draft = draft.grafted([(parent.node, fork)])
            for branch, share in enumerate(shares):
                if _may_split(fork.counts[1 + branch], depth, scorer):
                    child = Open(first + branch, depth, int(share * size) + 1)
                    (small if child.rows <= fit else large).append(child)
    draft = draft.grafted(finish(dataset, draft, small, settings, held_out))
    return Grown(cut_back(draft, settings).tree(layout), passes)


def count_at(dataset: Dataset, routes: Routes, held_out: int = 0) -> Counts:
    return dataset.source.fold(partial(_count, dataset.layout, routes, held_out), Counts.merge)


def by_code(layout: Layout, histogram: Floats, attribute: int) -> Floats:
    """The attribute's class weights for each code; the last row is for the missing."""
    start = layout.starts[attribute]
    return histogram.reshape(-1, layout.classes)[start : start + layout.sizes[attribute] + 1]


def _count(layout: Layout, routes: Routes, held_out: int, batch: Batch[Arrays]) -> Counts:
    return counts_at(layout, *unpacked(batch.rows, held_out), routes)


def _fork(layout: Layout, histogram: Floats, depth: int, scorer: Scorer) -> tuple[Draft, Floats]:
    """A node with its children, and about what share of its rows each child gets."""
    counts, test = by_code(layout, histogram, 0).sum(axis=0), np.zeros(1, NODE)
    if _may_split(counts, depth, scorer):
        _choose_test(layout, Cases(counts, histogram), scorer, test)
    attribute, cut, _first, branches = test[0].tolist()
    if not branches:
        return leaves(counts[None]), np.empty(0)
    table = by_code(layout, histogram, attribute)
    known, missing = table[:-1], table[-1]
    if cut != MULTIWAY:
        known = np.add.reduceat(known, [0, cut + 1])
    weights = known.sum(axis=1)
    fork = leaves(np.vstack([counts, known + np.outer(weights / weights.sum(), missing)]))
    fork.nodes[0] = (attribute, cut, 1, branches)
    return fork, (weights + missing.sum()) / counts.sum()


@kernel
def _may_split(counts: Floats, depth: int, scorer: Scorer) -> bool:
    return may_split(counts, depth, scorer)


@kernel
def _choose_test(layout: Layout, cases: Cases, scorer: Scorer, test: Nodes) -> None:
    choose_test(layout, cases, scorer, test[0])
