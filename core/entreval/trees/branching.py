"""Sending a node's rows down its branches, as growing and pruning both must.

Rows wait on a stack. The top node's rows are replaced by those of its children, side by side.
A row that misses the tested value goes to every child, with that child's share of the known weight.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.trees.coding import ENTRY, Coded, Entries, Layout
from entreval.trees.draft import MULTIWAY
from entreval.trees.kernels import inner


class Fan(NamedTuple):
    """One node's rows, sorted by branch. The branch after the last holds the missing."""

    spare: Entries
    goes: NDArray[np.uint32]
    """Each row's branch."""
    place: NDArray[np.uint32]
    """Each row's place within its branch."""
    sizes: NDArray[np.int64]
    known: Floats
    """The weight with a known value in each branch."""
    starts: NDArray[np.int64]
    """Where each child's rows start on the stack, then where the last one's end."""


def fan_for(layout: Layout, rows: int) -> Fan:
    branches = int(layout.sizes[layout.nominal].max(initial=2)) + 1
    return Fan(
        np.empty(rows, ENTRY),
        np.empty(rows, np.uint32),
        np.empty(rows, np.uint32),
        np.empty(branches, np.int64),
        np.empty(branches),
        np.empty(branches, np.int64),
    )


@inner
def branch_of(code: int, cut: int, missing: int) -> int:
    """The branch that a code takes; for the `missing` code, the number of branches."""
    return int(code) if cut == MULTIWAY else int(code > cut) + int(code == missing)


@inner
def send_down(
    layout: Layout,
    coded: Coded,
    node: np.void,
    stack: Entries,
    start: int,
    end: int,
    settled: Floats,
    fan: Fan,
) -> int:
    """Part `stack[start:end]` among the node's children, or return the room that it lacks.

    `settled` has the class weights that are in each branch already, or no rows if there are none.
    """
    rows = stack[start:end]
    if _look_up(layout, coded, node, rows, fan):
        _halve(rows, start, fan)
        return 0
    _sort_out(rows, node["branches"], fan)
    for branch in range(len(settled)):
        fan.known[branch] += total_and_most(settled[branch])[0]
    room = _lay_out(fan, node["branches"], start)
    if room > len(stack):
        return room
    _spread(fan, node["branches"], end - start, stack)
    return 0


@inner
def _look_up(layout: Layout, coded: Coded, node: np.void, rows: Entries, fan: Fan) -> bool:
    """Find each row's branch. Returns whether `_halve` will do: two branches, and none missing.

    This loop stands alone so that its reads, which miss the cache, can overlap.
    """
    column, missing = layout.column[node["attribute"]], layout.sizes[node["attribute"]]
    cut, goes, most = node["cut"], fan.goes, np.uint32(0)
    if column >= 0:
        for at in range(len(rows)):
            goes[at] = coded.narrow[rows[at]["row"], np.uint32(column)]
    else:
        for at in range(len(rows)):
            goes[at] = coded.wide[np.uint32(~column), rows[at]["row"]]
    for at in range(len(rows)):
        goes[at] = branch_of(goes[at], cut, missing)
        most = max(most, goes[at])
    return bool(node["branches"] == 2 and most < 2)


@inner
def _halve(rows: Entries, start: int, fan: Fan) -> None:
    """The usual case of `_sort_out`, `_lay_out` and `_spread`, in one pass and in place."""
    right = np.uint64(0)
    for at in range(len(rows)):
        # Writing to both sides costs less than a branch that the processor cannot foresee.
        row, label, weight = rows[at]["row"], rows[at]["label"], rows[at]["weight"]
        for side in (rows[np.uint64(at) - right], fan.spare[right]):
            side["row"], side["label"], side["weight"] = row, label, weight
        fan.place[at] = right if fan.goes[at] else np.uint64(at) - right
        right += fan.goes[at]
    middle = len(rows) - np.int64(right)
    copy(fan.spare[: len(rows) - middle], rows[middle:])
    fan.sizes[2] = 0
    fan.starts[0], fan.starts[1], fan.starts[2] = start, start + middle, start + len(rows)


@inner
def _sort_out(rows: Entries, branches: int, fan: Fan) -> None:
    """Find each branch's size and known weight."""
    for branch in range(branches + 1):
        fan.sizes[branch], fan.known[branch] = 0, 0.0
    for at in range(len(rows)):
        goes = fan.goes[at]
        fan.spare[at], fan.place[at] = rows[at], fan.sizes[goes]
        fan.sizes[goes] += 1
        fan.known[goes] += rows[at]["weight"]


@inner
def _lay_out(fan: Fan, branches: int, start: int) -> int:
    """Give each child its room on the stack, from `start` on, and return where it ends."""
    for branch in range(branches):
        fan.starts[branch] = start
        start += fan.sizes[branch] + (fan.sizes[branches] if fan.known[branch] > 0 else 0)
    fan.starts[branches] = start
    return start


@inner
def _spread(fan: Fan, branches: int, size: int, stack: Entries) -> None:
    """Write the `size` rows that were sorted out into the room that was laid out."""
    known = 0.0
    for branch in range(branches):
        known += fan.known[branch]
    for at in range(size):
        if fan.goes[at] < branches:
            stack[np.uint64(fan.starts[fan.goes[at]] + fan.place[at])] = fan.spare[at]
            continue
        for branch in range(branches):
            if fan.known[branch] > 0:
                to = fan.starts[branch] + fan.sizes[branch] + fan.place[at]
                stack[to] = fan.spare[at]
                stack[to]["weight"] *= fan.known[branch] / known


@inner
def copy(rows: Entries, to: Entries) -> None:
    for at in range(len(rows)):
        to[at] = rows[at]


@inner
def add_classes(rows: Entries, counts: Floats) -> None:
    for entry in rows:
        counts[entry["label"]] += entry["weight"]


@inner
def total_and_most(counts: Floats) -> tuple[float, float]:
    """The weight of all classes, and of the largest."""
    total, most = 0.0, 0.0
    for count in counts:
        total, most = total + count, max(most, count)
    return total, most


@inner
def clear(array: Floats) -> None:
    for at in range(len(array)):
        array[at] = 0.0
