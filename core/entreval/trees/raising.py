"""Pruning with subtree raising: a node may give way to a leaf, or to its largest branch.

Raising needs the rows, to try them on the largest branch. Rows that miss no value and took that
branch already would land where they did before, so they stay as `settled` counts, and only the
others are sent down again.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.trees.branching import (
    Fan,
    add_classes,
    clear,
    copy,
    fan_for,
    send_down,
    total_and_most,
)
from entreval.trees.coding import Coded, Entries, Layout
from entreval.trees.criteria import SMALL
from entreval.trees.draft import Draft, Nodes
from entreval.trees.estimates import SLACK, Pessimism, leaf_errors
from entreval.trees.kernels import enlarged, inner, kernel, side_by_side, threads_for
from entreval.trees.routing import route, routes_to

_SHARES_OF_WORK = 4

_FRAME = np.dtype([(name, np.int64) for name in ("node", "start", "end", "back")])
"""On the way down, a node's rows on the stack. On the way back, where its `returned` rows start."""
_DOWN = -1


class _Pruned(NamedTuple):
    """The tree, and what is known of each node that has been pruned. Threads share it."""

    nodes: Nodes
    counts: Floats
    settled: Floats
    errors: Floats
    """The estimated errors of the node's subtree."""
    held: NDArray[np.int64]
    """The number of rows that the node returned."""
    finished: NDArray[np.bool_]
    """Subtrees that another call has pruned."""
    pessimism: Pessimism


class _Stack(NamedTuple):
    frames: NDArray[np.void]
    rows: Entries
    returned: Entries
    """The rows of the subtrees that are done, which add up to their parent's."""
    seen: NDArray[np.uint32]
    classes: Floats


def raised(
    layout: Layout, coded: Coded, rows: Entries, draft: Draft, pessimism: Pessimism
) -> Draft:
    """The compact tree that was grown from these rows, pruned. `draft` is overwritten."""
    size = len(draft.nodes)
    pruned = _Pruned(
        *draft,
        np.zeros_like(draft.counts),
        np.zeros(size),
        np.zeros(size, np.int64),
        np.zeros(size, bool),
        pessimism,
    )
    work = partial(_prune_subtree, layout, coded, pruned, bool(coded.gaps.any()))
    cells = len(rows) * len(layout.sizes)
    if (threads := threads_for(cells)) > 1:
        roots = _subtrees(draft, _SHARES_OF_WORK * threads)
        arrivals = route(layout, coded, rows, routes_to(draft, roots))
        side_by_side(lambda at: work(roots[at], arrivals.at(at)), range(len(roots)), cells)
        pruned.finished[roots] = True
    work(0, rows.copy())
    return draft.compacted()


def _subtrees(draft: Draft, shares: int) -> list[int]:
    """The highest subtrees that hold no more than one share of the weight, largest first."""
    weights, nodes = draft.weights, draft.nodes
    small = weights <= weights[0] / shares
    parents = np.repeat(np.arange(len(nodes)), nodes["branches"])
    roots = 1 + np.flatnonzero(small[1:] & ~small[parents] & (nodes["branches"][1:] > 0))
    return sorted(roots.tolist(), key=lambda root: -weights[root])


def _prune_subtree(
    layout: Layout, coded: Coded, pruned: _Pruned, gaps: bool, root: int, rows: Entries
) -> None:
    stack = _Stack(
        np.empty(2 * len(pruned.nodes), _FRAME),
        rows,
        np.empty_like(rows),
        np.zeros(len(coded.gaps) if gaps else 0, np.uint32),
        np.empty(layout.classes),
    )
    stack.frames[0] = (root, 0, len(rows), _DOWN)
    fan, top, returned = fan_for(layout, len(rows)), 1, 0
    while top:
        top, returned, room = _prune(layout, coded, pruned, fan, stack, top, returned)
        stack = stack._replace(
            rows=enlarged(stack.rows, room), returned=enlarged(stack.returned, room)
        )


@kernel
def _prune(
    layout: Layout, coded: Coded, pruned: _Pruned, fan: Fan, stack: _Stack, top: int, returned: int
) -> tuple[int, int, int]:
    """Prune until done or out of room. Returns the frames and rows in use, and the room needed."""
    while top:
        frame = stack.frames[top - 1]
        at, start, end = frame["node"], frame["start"], frame["end"]
        node, rows, size = pruned.nodes[at], stack.rows[start:end], end - start
        if frame["back"] != _DOWN:
            room = _come_back(layout, coded, pruned, fan, stack, top, returned)
            if room:
                return top, returned, room
            returned = frame["back"]
            if frame["end"] > start:  # a branch was raised, and the rows are on the stack again
                frame["back"] = _DOWN
            else:
                top, returned = top - 1, returned + pruned.held[at]
        elif node["branches"] == 0 or pruned.finished[at]:
            if returned + size > len(stack.returned):
                return top, returned, returned + size
            _settle(coded, pruned, at, rows, len(stack.seen) > 0)
            copy(rows, stack.returned[returned:])
            top, returned = top - 1, returned + size
        else:
            room = send_down(layout, coded, node, stack.rows, start, end, pruned.settled[:0], fan)
            if room:
                return top, returned, room
            frame["back"], frame["end"] = returned, start
            top = _push_children(fan, node, stack.frames, top)
    return top, returned, 0


@inner
def _push_children(fan: Fan, node: np.void, frames: NDArray[np.void], top: int) -> int:
    for branch in range(node["branches"]):
        frame = frames[top + branch]
        frame["node"], frame["back"] = node["first"] + branch, _DOWN
        frame["start"], frame["end"] = fan.starts[branch], fan.starts[branch + 1]
    return int(top + node["branches"])


@inner
def _settle(coded: Coded, pruned: _Pruned, at: int, rows: Entries, gaps: bool) -> None:
    """Count a leaf's rows. A finished subtree has its counts, until a raise above it."""
    if not pruned.finished[at]:
        counts, settled = pruned.counts[at], pruned.settled[at]
        clear(counts)
        clear(settled)
        for entry in rows:
            counts[entry["label"]] += entry["weight"]
            settled[entry["label"]] += 0.0 if gaps and coded.gaps[entry["row"]] else entry["weight"]
        pruned.errors[at] = leaf_errors(counts, pruned.pessimism)
    pruned.finished[at], pruned.held[at] = False, len(rows)


@inner
def _add_children(pruned: _Pruned, at: int) -> tuple[float, int]:
    """Sum the children into the node. Returns their errors, and the largest: the last, in a tie."""
    node = pruned.nodes[at]
    errors, largest, most = 0.0, 0, 0.0
    clear(pruned.counts[at])
    clear(pruned.settled[at])
    for child in range(node["first"], node["first"] + node["branches"]):
        errors += pruned.errors[child]
        for label in range(pruned.counts.shape[1]):
            pruned.counts[at, label] += pruned.counts[child, label]
            pruned.settled[at, label] += pruned.settled[child, label]
        weight = total_and_most(pruned.counts[child])[0]
        if weight > most - SMALL:
            largest, most = child, weight
    return errors, largest


@inner
def _come_back(
    layout: Layout, coded: Coded, pruned: _Pruned, fan: Fan, stack: _Stack, top: int, returned: int
) -> int:
    """Keep the node whose children are pruned, make it a leaf, or raise its largest branch.

    Returns the room for rows that it lacks, if any; it may then be called again.
    """
    frame = stack.frames[top - 1]
    at, start, rows = frame["node"], frame["start"], stack.returned[frame["back"] : returned]
    node = pruned.nodes[at]
    if start + len(rows) > len(stack.rows):
        return int(start + len(rows))
    as_tree, largest = _add_children(pruned, at)
    as_branch = as_leaf = leaf_errors(pruned.counts[at], pruned.pessimism)
    if pruned.nodes[largest]["branches"]:
        moving = _unsettled(coded, pruned, node, largest, rows, stack.rows[start:], stack.seen)
        trial = stack.frames[top]
        trial["node"], trial["start"], trial["end"] = largest, start, start + moving
        as_branch, room = _try_branch(layout, coded, pruned, fan, stack, top, as_tree)
        if room:
            return room
    size = _rejoin(coded, rows, stack.seen) if len(stack.seen) else len(rows)
    pruned.held[at], pruned.errors[at] = size, as_tree
    if as_leaf <= min(as_tree, as_branch) + SLACK:
        node["branches"], pruned.errors[at] = 0, as_leaf
    elif as_branch <= as_tree + SLACK:
        pruned.nodes[at] = pruned.nodes[largest]
        copy(rows[:size], stack.rows[start:])
        frame["end"] = start + size
    return 0


@inner
def _unsettled(
    coded: Coded,
    pruned: _Pruned,
    node: np.void,
    largest: int,
    rows: Entries,
    moving: Entries,
    seen: NDArray[np.uint32],
) -> int:
    """Put in `moving` the rows that are not settled in the largest branch, and count them."""
    size, end = 0, len(rows)
    for child in range(node["first"], node["first"] + node["branches"]):
        own = rows[end - pruned.held[child] : end]
        end -= len(own)
        if child != largest:
            copy(own, moving[size:])
            size += len(own)
        elif len(seen):
            for entry in own:
                moving[size] = entry
                size += coded.gaps[entry["row"]]
    return _rejoin(coded, moving[:size], seen) if len(seen) else size


@inner
def _rejoin(coded: Coded, rows: Entries, seen: NDArray[np.uint32]) -> int:
    """Make one entry of the fractions of each row, in place. `seen` may hold anything."""
    size = 0
    for entry in rows:
        row = entry["row"]
        if coded.gaps[row]:
            if seen[row] < size and rows[seen[row]]["row"] == row:
                rows[seen[row]]["weight"] += entry["weight"]
                continue
            seen[row] = size
        rows[size] = entry
        size += 1
    return size


@inner
def _try_branch(
    layout: Layout,
    coded: Coded,
    pruned: _Pruned,
    fan: Fan,
    stack: _Stack,
    bottom: int,
    rival: float,
) -> tuple[float, int]:
    """The errors of the subtree at frame `bottom` with that frame's rows, or the room it lacks.

    More rows never lower a leaf's estimate. So unless fractions of rows can move between leaves,
    the trial ends as soon as it has lost to `rival`.
    """
    errors, top = pruned.errors[stack.frames[bottom]["node"]], bottom + 1
    while top > bottom and (errors <= rival + SLACK or len(stack.seen) > 0):
        top -= 1
        frame = stack.frames[top]
        at, start, end = frame["node"], frame["start"], frame["end"]
        node, rows = pruned.nodes[at], stack.rows[start:end]
        if len(rows) and node["branches"]:
            settled = pruned.settled[node["first"] : node["first"] + node["branches"]]
            room = send_down(layout, coded, node, stack.rows, start, end, settled, fan)
            if room:
                return errors, room
            top = _push_children(fan, node, stack.frames, top)
        elif len(rows):
            for label in range(layout.classes):
                stack.classes[label] = pruned.settled[at, label]
            add_classes(rows, stack.classes)
            errors += leaf_errors(stack.classes, pruned.pessimism) - pruned.errors[at]
    return errors, 0
