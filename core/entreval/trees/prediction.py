"""Class probabilities from a flat tree or forest."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from entreval.arrays import Floats
from entreval.trees.kernels import side_by_side
from entreval.trees.tree import LEAF, SHARED, Ints, Tree

# Rows that stay in the processor's cache while every tree of a forest visits them.
_BLOCK = 4096
_STEPS = 10


def predict_proba(tree: Tree, values: ArrayLike) -> Floats:
    """A row of probabilities for each row of `values`: numbers, category codes, NaN if missing."""
    table: NDArray[Any] = np.asarray(values)
    if table.ndim != 2 or table.shape[1] <= tree.attribute.max():
        raise ValueError("The tree tests a column that the table lacks.")
    return _in_blocks(
        tree, len(table), lambda rows: np.require(table[rows], np.float64, ["C", "W"])
    )


def predict_columns(
    tree: Tree, columns: Sequence[NDArray[Any]] | Mapping[int, NDArray[Any]], size: int
) -> Floats:
    """The same for `size` rows held by column. Only the columns that the tree tests are read."""
    tested = tree.tested

    def values(rows: slice) -> Floats:
        block = np.empty((min(rows.stop, size) - rows.start, max(tested, default=0) + 1))
        for attribute in tested:
            block[:, attribute] = columns[attribute][rows]
        return block

    return _in_blocks(tree, size, values)


def _in_blocks(tree: Tree, size: int, values: Callable[[slice], Floats]) -> Floats:
    out = np.zeros((size, tree.counts.shape[1]))
    links = (tree.attribute, tree.threshold, tree.first_child, tree.branches, tree.missing)
    nodes = (*links, tree.weight, tree.probabilities, tree.roots)

    def block(start: int) -> None:
        rows = slice(start, start + _BLOCK)
        _descend(*nodes, values(rows), out[rows])

    side_by_side(block, range(0, size, _BLOCK), size * _STEPS * len(tree.roots))
    return out / len(tree.roots) if len(tree.roots) > 1 else out


@njit(cache=True, nogil=True)
def _descend(
    attribute: Ints,
    threshold: Floats,
    first_child: Ints,
    branches: Ints,
    missing: Ints,
    weight: Floats,
    probabilities: Floats,
    roots: Ints,
    rows: Floats,
    out: Floats,
) -> None:
    """Add each row's leaves to `out`. An unseen category counts as missing."""
    waiting, shares = np.empty(len(attribute), np.int64), np.empty(len(attribute))
    for root in roots:
        for row in range(len(rows)):
            waiting[0], shares[0], top = root, 1.0, 1
            while top:
                top -= 1
                node, share = waiting[top], shares[top]
                while attribute[node] != LEAF:
                    value, first = rows[row, attribute[node]], first_child[node]
                    if not (np.isnan(value) or np.isnan(threshold[node])):
                        node = first + (value > threshold[node])
                    elif np.isnan(threshold[node]) and 0 <= value < branches[node]:
                        node = first + int(value)
                    elif missing[node] != SHARED:
                        node = first + missing[node]
                    else:
                        for child in range(first, first + branches[node]):
                            if weight[child] > 0:
                                waiting[top] = child
                                shares[top] = share * weight[child] / weight[node]
                                top += 1
                        break
                if attribute[node] == LEAF:
                    for label in range(out.shape[1]):
                        out[row, label] += share * probabilities[node, label]
