"""Finding the rows that reach chosen nodes of a tree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.trees.branching import branch_of
from entreval.trees.coding import ENTRY, Coded, Entries, Layout
from entreval.trees.draft import Draft, Nodes
from entreval.trees.kernels import enlarged, kernel
from entreval.trees.tree import Ints


class Routes(NamedTuple):
    """A tree with some nodes chosen, none of them under another."""

    nodes: Nodes
    """A branch with no chosen node below it ends in a leaf."""
    weights: Floats
    slots: Ints
    """Each node's place among the chosen, or -1."""
    chosen: int


class Arrivals(NamedTuple):
    """The rows at chosen node i are `rows[bounds[i] : bounds[i + 1]]`, in their first order."""

    rows: Entries
    bounds: NDArray[np.int64]

    def at(self, slot: int) -> Entries:
        return self.rows[self.bounds[slot] : self.bounds[slot + 1]]


def routes_to(draft: Draft, chosen: Sequence[int] | NDArray[np.int64]) -> Routes:
    nodes, slots = draft.nodes.copy(), np.full(len(draft.nodes), -1, np.int32)
    slots[chosen] = np.arange(len(chosen))
    _close_dead_ends(nodes, slots)
    return Routes(nodes, draft.weights, slots, len(chosen))


def route(layout: Layout, coded: Coded, rows: Entries, routes: Routes) -> Arrivals:
    """A row that misses a tested value goes down every branch, by the tree's own weights."""
    arrived, slots = np.empty(len(rows) + routes.chosen, ENTRY), np.empty(0, np.int32)
    waiting = np.empty(len(routes.nodes), np.int64), np.empty(len(routes.nodes))
    done = size = 0
    while done < len(rows):
        arrived = enlarged(arrived, size + routes.chosen + len(rows) - done)
        slots = enlarged(slots, len(arrived))
        done, size = _descend(layout, coded, rows, routes, *waiting, arrived, slots, done, size)
    arrivals = Arrivals(np.empty(size, ENTRY), np.zeros(routes.chosen + 2, np.int64))
    _group(arrived[:size], slots, arrivals)
    return arrivals


@kernel
def _close_dead_ends(nodes: Nodes, slots: Ints) -> None:
    for at in range(len(nodes) - 1, -1, -1):
        node, wanted = nodes[at], False
        for child in range(node["first"], node["first"] + node["branches"]):
            wanted |= slots[child] >= 0 or nodes[child]["branches"] > 0
        if not wanted:
            node["branches"] = 0


@kernel
def _descend(
    layout: Layout,
    coded: Coded,
    rows: Entries,
    routes: Routes,
    waiting: NDArray[np.int64],
    shares: Floats,
    arrived: Entries,
    slots: Ints,
    done: int,
    size: int,
) -> tuple[int, int]:
    """Go on from row `done` while `arrived` has room. Returns the rows done, and the arrivals."""
    while done < len(rows) and size + routes.chosen <= len(arrived):
        entry, at, share, top = rows[done], 0, 1.0, 0
        while True:
            node = routes.nodes[np.uint64(at)]
            if node["branches"]:
                column, row = layout.column[node["attribute"]], entry["row"]
                code = coded.narrow[row, column] if column >= 0 else coded.wide[~column, row]
                branch = branch_of(code, node["cut"], layout.sizes[node["attribute"]])
                if branch < node["branches"]:
                    at = node["first"] + branch
                    continue
                for child in range(node["first"], node["first"] + node["branches"]):
                    waiting[top] = child
                    shares[top] = share * routes.weights[child] / routes.weights[at]
                    top += shares[top] > 0
            elif routes.slots[at] >= 0:
                arrived[size], slots[size] = entry, routes.slots[at]
                arrived[size]["weight"] *= share
                size += 1
            if top == 0:
                break
            top -= 1
            at, share = waiting[top], shares[top]
        done += 1
    return done, size


@kernel
def _group(arrived: Entries, slots: Ints, arrivals: Arrivals) -> None:
    bounds = arrivals.bounds
    for at in range(len(arrived)):
        bounds[slots[at] + 2] += 1
    for slot in range(2, len(bounds)):
        bounds[slot] += bounds[slot - 1]
    for at in range(len(arrived)):
        arrivals.rows[bounds[slots[at] + 1]] = arrived[at]
        bounds[slots[at] + 1] += 1
