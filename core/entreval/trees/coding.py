"""Columns as small whole numbers, which is all that growing and pruning see.

A value's code is its rank among the attribute's values, and a missing value's is their number.
Attributes with few values are narrow: a byte each, stored by row, and counted in histograms.
The others are wide: stored by column, and kept in sorted order while a tree grows.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.trees.kernels import kernel, side_by_side
from entreval.trees.tree import Ints

_MOST_NARROW_VALUES = 255
# A histogram costs its cells at every node, however few rows are left there.
_MOST_NARROW_CELLS = 512
_SLOT_BITS = 11
_BLOCK = 32_768

ENTRY = np.dtype([("row", np.uint32), ("label", np.uint32), ("weight", np.float64)], align=True)
Entries = NDArray[np.void]
"""Rows at a node, each with its class and the part of its weight that got there."""


class Layout(NamedTuple):
    """What the codes stand for. Every array but `values` has an item for each attribute."""

    sizes: Ints
    nominal: NDArray[np.bool_]
    averaged: NDArray[np.bool_]
    """Whether its gain counts towards the average that a winner must reach."""
    column: Ints
    """Its column among the narrow codes; or if it is wide, the complement of its row there."""
    starts: NDArray[np.int64]
    """Where it starts in `values`, and in a histogram. Narrow attributes come first."""
    values: Floats
    """Each attribute's values in order, then NaN."""
    narrow_starts: NDArray[np.uint32]
    classes: int
    declared_classes: int

    @property
    def narrow_cells(self) -> int:
        """The length of a histogram of the narrow attributes."""
        return int((self.sizes[self.column >= 0] + 1).sum()) * self.classes

    def values_of(self, attribute: int) -> Floats:
        """The value of each of the attribute's codes."""
        start = self.starts[attribute]
        return self.values[start : start + self.sizes[attribute] + 1]


class Coded(NamedTuple):
    """A table's codes."""

    narrow: NDArray[np.uint8]
    wide: Ints
    gaps: NDArray[np.bool_]
    """Whether each row misses any value."""

    def take(self, rows: NDArray[Any]) -> "Coded":
        return Coded(self.narrow.take(rows, 0), self.wide.take(rows, 1), self.gaps.take(rows))

    def codes(self, layout: Layout, attribute: int) -> NDArray[Any]:
        column = layout.column[attribute]
        codes: NDArray[Any] = self.narrow[:, column] if column >= 0 else self.wide[~column]
        return codes

    def decoded(self, layout: Layout) -> list[Floats]:
        return [layout.values_of(at)[self.codes(layout, at)] for at in range(len(layout.sizes))]


class Ranked(NamedTuple):
    """One column: its distinct values in no order, perhaps with NaN, and each row's place there."""

    values: Floats
    places: NDArray[Any]

    @property
    def distinct(self) -> Floats:
        known: Floats = self.values[~np.isnan(self.values)]
        return known if (known[:-1] < known[1:]).all() else np.unique(known)


def entries_of(labels: NDArray[Any], weights: Floats | None = None) -> Entries:
    entries = np.empty(len(labels), ENTRY)
    entries["row"] = np.arange(len(labels), dtype=np.uint32)
    entries["label"] = labels
    entries["weight"] = 1.0 if weights is None else weights
    return entries


def class_weights(rows: Entries, layout: Layout) -> Floats:
    return np.bincount(rows["label"], rows["weight"], layout.classes).astype(np.float64)


def layout_of(
    values: Sequence[Floats], nominal: Sequence[bool], weight: float, classes: int, declared: int
) -> Layout:
    """The layout for attributes with these sorted values, in a table of this total `weight`."""
    sizes, is_nominal = np.array([len(v) for v in values], np.int32), np.array(nominal, bool)
    narrow = (sizes <= _MOST_NARROW_VALUES) & (sizes <= _MOST_NARROW_CELLS // classes)
    order = np.argsort(~narrow, kind="stable")
    column = np.where(narrow, np.cumsum(narrow) - 1, -np.cumsum(~narrow, dtype=np.int32))
    starts = np.empty(len(sizes), np.int64)
    starts[order] = np.cumsum(sizes[order] + 1) - sizes[order] - 1
    # C4.5 keeps many-valued attributes, whose gain is inflated, out of the average.
    many = is_nominal & (sizes >= 0.3 * weight)
    gap = np.array([np.nan])
    return Layout(
        sizes=sizes,
        nominal=is_nominal,
        averaged=~many | many.all(),
        column=column.astype(np.int32),
        starts=starts,
        values=np.concatenate([gap[:0], *(part for at in order for part in (values[at], gap))]),
        narrow_starts=starts[narrow].astype(np.uint32),
        classes=classes,
        declared_classes=declared,
    )


def ranked(column: NDArray[Any]) -> Ranked:
    """The column's distinct values: by hashing while they are few, else by sorting."""
    values, places = np.empty(256), np.empty(len(column), np.uint8)
    slots = np.full(2**_SLOT_BITS, -1, np.int16)
    found = 0
    for at in range(0, len(column), _BLOCK):
        bits = np.require(column[at : at + _BLOCK], np.float64, ["C", "W"]).view(np.uint64)
        found = _hash_values(bits, slots, values.view(np.uint64), found, places[at : at + _BLOCK])
        if found < 0:
            return Ranked(*np.unique(column.astype(np.float64, copy=False), return_inverse=True))
    return Ranked(values[:found], places)


def encode(layout: Layout, columns: Sequence[Ranked], rows: int) -> Coded:
    """The codes of these columns. A value that the layout lacks takes the next one's code."""
    narrow_count = len(layout.narrow_starts)
    coded = Coded(
        np.empty((rows, narrow_count), np.uint8),
        np.empty((len(columns) - narrow_count, rows), np.int32),
        np.zeros(rows, bool),
    )
    narrow = []
    for attribute, (values, places) in enumerate(columns):
        known, codes = layout.values_of(attribute), np.arange(len(values), dtype=np.int32)
        if known[: len(values)].tobytes() != values.tobytes():
            codes[:] = np.searchsorted(known, values)
        if (absent := np.isnan(values)).any():
            coded.gaps[absent[places]] = True
        if (column := int(layout.column[attribute])) < 0:
            codes.take(places, out=coded.wide[~column], mode="clip")
        elif places.dtype == np.uint8:
            narrow.append((column, codes, places))
        else:
            coded.narrow[:, column] = codes[places]

    def fill(at: int) -> None:
        for column, codes, places in narrow:
            _fill_column(codes, places[at : at + _BLOCK], coded.narrow[at : at + _BLOCK], column)

    side_by_side(fill, range(0, rows, _BLOCK), coded.narrow.size)
    return coded


@kernel
def _hash_values(
    bits: NDArray[np.uint64],
    slots: NDArray[np.int16],
    values: NDArray[np.uint64],
    found: int,
    places: NDArray[np.uint8],
) -> int:
    """Add to the `found` values, and return their number; -1 if `values` cannot hold them."""
    for row in range(len(bits)):
        value = bits[row]
        mixed = (value ^ (value >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        slot = mixed >> np.uint64(64 - _SLOT_BITS)
        while slots[slot] >= 0 and values[np.uint8(slots[slot])] != value:
            slot = (slot + np.uint64(1)) & np.uint64(2**_SLOT_BITS - 1)
        if slots[slot] < 0:
            if found == len(values):
                return -1
            slots[slot], values[found] = found, value
            found += 1
        places[row] = slots[slot]
    return found


@kernel
def _fill_column(
    codes: Ints, places: NDArray[np.uint8], narrow: NDArray[np.uint8], column: int
) -> None:
    for row in range(len(places)):
        narrow[row, column] = codes[places[row]]
