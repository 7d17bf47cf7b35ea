"""Finishing, in memory, the subtrees of a streamed tree whose rows fit there.

One pass sorts each batch's rows by node into a file. A worker then reads the rows of a group of
nodes from every file, and grows and prunes their subtrees. So each row is written and read once,
however many groups there are.
"""

import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entreval.batches.source import Arrays, Batch
from entreval.trees.coding import Coded, Layout, entries_of
from entreval.trees.datasets import Dataset, unpacked
from entreval.trees.draft import Draft
from entreval.trees.routing import Routes, route, routes_to
from entreval.trees.settings import Settings
from entreval.trees.training import subtree

# Half of the memory is for stored batches. The other half holds this many groups of subtrees.
_GROUPS_AT_ONCE = 2
# A row's entries on the stacks of growing and pruning, and its share of the unpruned nodes.
_WORKING_BYTES = 180
_BYTES_PER_CLASS = 16
_BYTES_PER_NARROW, _BYTES_PER_WIDE = 2, 32


class Open(NamedTuple):
    """A node that is yet to grow, with about this many rows."""

    node: int
    depth: int
    rows: int


class _Group(NamedTuple):
    first_slot: int
    nodes: Sequence[Open]
    pieces: Sequence[tuple[str, int, int]]
    """Each batch's file, and the range of its records that are this group's."""


def rows_that_fit(layout: Layout, memory: int) -> int:
    """It depends on the budget and the table alone, so any machine grows the same tree."""
    narrow = len(layout.narrow_starts)
    codes = _BYTES_PER_NARROW * narrow + _BYTES_PER_WIDE * (len(layout.sizes) - narrow)
    row = _WORKING_BYTES + _BYTES_PER_CLASS * layout.classes + codes
    return memory // 2 // _GROUPS_AT_ONCE // row


def finish(
    dataset: Dataset, draft: Draft, nodes: Sequence[Open], settings: Settings, held_out: int
) -> Iterator[tuple[int, Draft]]:
    """Each of the open nodes, with its pruned subtree."""
    if not nodes:
        return
    layout, engine = dataset.layout, dataset.source.engine
    routes = routes_to(draft, [node.node for node in nodes])
    limits = _group_limits(nodes, rows_that_fit(layout, engine.memory))
    with tempfile.TemporaryDirectory(dir=engine.folder, ignore_cleanup_errors=True) as folder:
        files = list(dataset.source.map(partial(_write, layout, routes, limits, held_out, folder)))
        groups = [
            _Group(low, nodes[low:high], [(name, ends[at], ends[at + 1]) for name, ends in files])
            for at, (low, high) in enumerate(pairwise(limits))
        ]
        step = _GROUPS_AT_ONCE if engine.shares_memory else len(groups)
        for at in range(0, len(groups), step):
            for finished in engine.run(partial(_finish, layout, settings), groups[at : at + step]):
                yield from finished


def _group_limits(nodes: Sequence[Open], fit: int) -> list[int]:
    """Where to cut the nodes into runs that each fit in memory."""
    limits, rows = [0], 0
    for at, node in enumerate(nodes):
        if rows + node.rows > fit:
            limits, rows = [*limits, at], 0
        rows += node.rows
    return [*limits, len(nodes)]


def _record(layout: Layout) -> np.dtype[np.void]:
    narrow = len(layout.narrow_starts)
    codes = [("narrow", "u1", (narrow,)), ("wide", "u2", (len(layout.sizes) - narrow,))]
    return np.dtype([*codes, ("gaps", "?"), ("label", "u2"), ("slot", "u4"), ("weight", "f8")])


def _write(
    layout: Layout,
    routes: Routes,
    limits: Sequence[int],
    held_out: int,
    folder: str,
    batch: Batch[Arrays],
) -> tuple[str, list[int]]:
    """Spark may run a task twice, so each attempt writes a file of its own."""
    coded, rows = unpacked(batch.rows, held_out)
    rows, bounds = route(layout, coded, rows, routes)
    coded, records = coded.take(rows["row"].astype(np.intp)), np.empty(len(rows), _record(layout))
    records["narrow"], records["wide"], records["gaps"] = coded.narrow, coded.wide.T, coded.gaps
    records["label"], records["weight"] = rows["label"], rows["weight"]
    records["slot"] = np.repeat(np.arange(routes.chosen), np.diff(bounds)[: routes.chosen])
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
        file.write(records.view(np.uint8).data)
    return file.name, bounds[limits].tolist()


def _read(layout: Layout, group: _Group) -> NDArray[np.void]:
    records = np.empty(sum(end - start for _name, start, end in group.pieces), _record(layout))
    at = 0
    for name, start, end in group.pieces:
        with Path(name).open("rb") as file:
            file.seek(start * records.itemsize)
            room = records[at : at + end - start].view(np.uint8).data
            if file.readinto(room) != len(room):
                raise OSError(f"{name} is shorter than it was written")
        at += end - start
    return records


def _finish(layout: Layout, settings: Settings, group: _Group) -> list[tuple[int, Draft]]:
    records = _read(layout, group)
    order = np.argsort(records["slot"], kind="stable")
    sizes = np.bincount(records["slot"] - group.first_slot, minlength=len(group.nodes))
    finished = []
    for node, places in zip(group.nodes, np.split(order, np.cumsum(sizes)[:-1]), strict=True):
        own = records if len(group.nodes) == 1 else records.take(places)
        wide = np.ascontiguousarray(own["wide"].T, np.int32)
        coded = Coded(own["narrow"].copy(), wide, own["gaps"].copy())
        rows = entries_of(own["label"], own["weight"])
        finished.append((node.node, subtree(layout, coded, rows, settings, node.depth)))
    return finished
