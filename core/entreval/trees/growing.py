"""Growing a tree from rows in memory, depth first.

A node on the stack owns a stretch of rows, the same stretch of each wide attribute's sorted keys,
and a histogram of the narrow attributes. Splitting keeps the keys in order, so nothing is sorted
twice. Of two children, only the smaller is counted: the other's histogram is what is left over.
A thread that reaches a large fork hands the waiting nodes back, for other threads to take.
"""

from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.trees.branching import Fan, add_classes, clear, fan_for, send_down
from entreval.trees.coding import Coded, Entries, Layout, class_weights
from entreval.trees.counting import count
from entreval.trees.criteria import Cases, Keys, Scorer, choose_test, may_split, scorer_for
from entreval.trees.draft import NODE, Draft, Nodes, leaves
from entreval.trees.kernels import enlarged, inner, kernel, side_by_side, threads_for
from entreval.trees.settings import Settings

_FRAME = np.dtype([(name, "i8") for name in ("node", "start", "end", "depth", "whole", "counted")])
"""`whole`: every weight is a whole number, so that histograms subtract without rounding."""
_MOST_HISTOGRAMS = 128
_HISTOGRAM_CELLS = 2**21
_FIRST_COUNTS = 2**21
_SHARES_OF_WORK = 12


class _Stack(NamedTuple):
    """One thread's subtree, and the nodes that wait. Frame i may keep histogram i."""

    nodes: Nodes
    counts: Floats
    frames: NDArray[np.void]
    rows: Entries
    keys: Keys
    histograms: Floats
    spare_keys: Keys
    spare_goes: NDArray[np.uint32]
    cursors: NDArray[np.int64]


class _Shoot(NamedTuple):
    """A node that is yet to grow. Growing it overwrites its rows and keys."""

    rows: Entries
    keys: Keys
    counts: Floats
    depth: int
    whole: bool
    histogram: Floats | None = None


def grow(layout: Layout, coded: Coded, rows: Entries, settings: Settings, depth: int = 0) -> Draft:
    """The unpruned tree of these rows, whose root stands at `depth`."""
    counts = class_weights(rows, layout)
    whole = bool((rows["weight"] == np.rint(rows["weight"])).all())
    root = _Shoot(rows.copy(), sorted_keys(coded, rows), counts, depth, whole)
    threads = threads_for(len(rows) * len(layout.sizes))
    fork = len(rows) // (_SHARES_OF_WORK * threads) + 1 if threads > 1 else len(rows) + 1
    work = partial(_grow_shoot, layout, coded, settings, fork)
    if threads == 1:
        return work(root)[0]
    parts, size = [], 1
    with ThreadPoolExecutor(threads) as pool:
        running = {pool.submit(work, root): 0}
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                part, shoots = future.result()
                parts.append((running.pop(future), part))
                running |= {pool.submit(work, s): size - 1 + at for at, s in shoots.items()}
                size += len(part.nodes) - 1
    return leaves(counts[None]).grafted(parts)


def sorted_keys(coded: Coded, rows: Entries) -> Keys:
    """For each wide attribute, every row's code << 32 | its place in `rows`, in order."""
    keys = np.empty((len(coded.wide), len(rows)), np.uint64)
    if not len(keys):
        return keys
    numbers, places = rows["row"].astype(np.intp), np.arange(len(rows), dtype=np.uint64)

    def sort(at: int) -> None:
        keys[at] = coded.wide[at].take(numbers)
        keys[at] <<= 32
        keys[at] |= places
        keys[at].sort()

    side_by_side(sort, range(len(keys)), keys.size)
    return keys


def _grow_shoot(
    layout: Layout, coded: Coded, settings: Settings, fork: int, shoot: _Shoot
) -> tuple[Draft, dict[int, _Shoot]]:
    """The shoot's subtree down to the first large fork, and the leaves that are left to grow."""
    size, narrow = len(shoot.rows), layout.sizes[layout.column >= 0]
    sorted_rows = size if len(shoot.keys) else 0
    scorer = scorer_for(layout, settings, rows=sorted_rows, most_values=narrow.max(initial=0))
    fan, cells = fan_for(layout, size), layout.narrow_cells
    nodes = min(size // 2, _FIRST_COUNTS // layout.classes) + len(fan.starts)
    stack = _Stack(
        np.zeros(nodes, NODE),
        np.empty((nodes, layout.classes)),
        np.empty(nodes, _FRAME),
        shoot.rows,
        np.ascontiguousarray(shoot.keys),
        np.empty((min(_MOST_HISTOGRAMS, _HISTOGRAM_CELLS // (cells + 1) + 2), cells)),
        np.empty(sorted_rows, np.uint64),
        np.empty(sorted_rows, np.uint32),
        np.empty_like(fan.starts),
    )
    stack.counts[0], stack.frames[0] = shoot.counts, (0, 0, size, shoot.depth, shoot.whole, 0)
    if shoot.histogram is not None:
        stack.histograms[0], stack.frames[0]["counted"] = shoot.histogram, 1
    top, used = 1, 1
    while True:
        top, used, room = _grow(layout, coded, scorer, fan, stack, top, used, fork)
        if not room:
            break
        nodes = used + len(fan.starts)
        stack = stack._replace(
            nodes=enlarged(stack.nodes, nodes),
            counts=enlarged(stack.counts, nodes),
            frames=enlarged(stack.frames, nodes),
            rows=enlarged(stack.rows, room),
            keys=enlarged(stack.keys, room, axis=1),
        )
    shoots = {
        node: _Shoot(
            stack.rows[start:end],
            stack.keys[:, start:end],
            stack.counts[node].copy(),
            depth,
            whole,
            stack.histograms[at] if counted else None,
        )
        for at, (node, start, end, depth, whole, counted) in enumerate(stack.frames[:top].tolist())
        if end > start
    }
    return Draft(stack.nodes[:used].copy(), stack.counts[:used].copy()), shoots


@kernel
def _grow(
    layout: Layout,
    coded: Coded,
    scorer: Scorer,
    fan: Fan,
    stack: _Stack,
    top: int,
    used: int,
    fork: int,
) -> tuple[int, int, int]:
    """Grow until done, at a large fork, or out of room.

    Returns the frames and nodes in use, and the room for rows that it needs to go on, if any.
    """
    while top:
        frame = stack.frames[top - 1]
        start, end, depth = frame["start"], frame["end"], frame["depth"]
        node, counts = stack.nodes[frame["node"]], stack.counts[frame["node"]]
        rows = stack.rows[start:end]
        if may_split(counts, depth, scorer):
            histogram = stack.histograms[min(top, len(stack.histograms)) - 1]
            if not frame["counted"]:
                clear(histogram)
                count(layout, coded, rows, histogram)
            choose_test(layout, Cases(counts, histogram, rows, stack.keys, start), scorer, node)
        branches = node["branches"]
        if branches == 0:
            top -= 1
            continue
        if used + branches > len(stack.nodes):
            return top, used, end
        room = send_down(layout, coded, node, stack.rows, start, end, stack.counts[:0], fan)
        if room:
            return top, used, room
        for keys in stack.keys:
            _spread_keys(fan, branches, keys[start:end], keys, stack)
        node["first"] = used
        large = _push_children(stack, fan, node, top - 1, fork)
        if branches == 2 and frame["whole"] and top < len(stack.histograms) - 1:
            _share_histogram(layout, coded, stack, top - 1)
        top, used = top - 1 + branches, used + branches
        if large > 1:
            break
    return top, used, 0


@inner
def _push_children(stack: _Stack, fan: Fan, node: np.void, top: int, fork: int) -> int:
    """Put the children in place of the node at frame `top`. Returns how many have `fork` rows."""
    whole = stack.frames[top]["whole"] != 0 and fan.sizes[node["branches"]] == 0
    depth, large = stack.frames[top]["depth"] + 1, 0
    for branch in range(node["branches"]):
        child, frame = node["first"] + branch, stack.frames[top + branch]
        start, end = fan.starts[branch], fan.starts[branch + 1]
        frame["node"], frame["start"], frame["end"] = child, start, end
        frame["depth"], frame["whole"], frame["counted"] = depth, whole, 0
        stack.nodes[child]["branches"] = 0
        clear(stack.counts[child])
        add_classes(stack.rows[start:end], stack.counts[child])
        large += end - start >= fork
    return large


@inner
def _spread_keys(fan: Fan, branches: int, own: Keys, keys: Keys, stack: _Stack) -> None:
    """Do to one attribute's sorted keys what `send_down` did to the rows."""
    spare, spare_goes, cursors = stack.spare_keys, stack.spare_goes, stack.cursors
    for at in range(len(own)):
        was = np.uint32(own[at])
        spare[at] = own[at] - np.uint64(was) + np.uint64(fan.place[was])
        spare_goes[at] = fan.goes[was]
    if branches == 2 and fan.sizes[2] == 0:
        middle, right = np.uint64(fan.starts[1] - fan.starts[0]), np.uint64(0)
        for at in range(len(own)):
            own[middle + right if spare_goes[at] else np.uint64(at) - right] = spare[at]
            right += spare_goes[at]
        return
    for branch in range(branches):
        cursors[branch] = fan.starts[branch]
    for at in range(len(own)):
        goes, moved = spare_goes[at], spare[at]
        if goes < branches:
            keys[np.uint64(cursors[goes])] = moved
            cursors[goes] += 1
            continue
        for branch in range(branches):
            if fan.known[branch] > 0:
                keys[cursors[branch]] = moved + np.uint64(fan.sizes[branch])
                cursors[branch] += 1


@inner
def _share_histogram(layout: Layout, coded: Coded, stack: _Stack, at: int) -> None:
    """Turn histogram `at` into those of the two children at frames `at` and `at + 1`."""
    first, second = stack.frames[at], stack.frames[at + 1]
    whole, part = stack.histograms[at], stack.histograms[at + 1]
    first_smaller = first["end"] - first["start"] < second["end"] - second["start"]
    smaller = first if first_smaller else second
    clear(part)
    count(layout, coded, stack.rows[smaller["start"] : smaller["end"]], part)
    for cell in range(len(whole)):
        own, rest = part[cell], whole[cell] - part[cell]
        whole[cell], part[cell] = (own, rest) if first_smaller else (rest, own)
    first["counted"], second["counted"] = 1, 1
