"""Class weights by attribute and value: all that a node's test depends on.

They add up across any split of the rows, so this one kernel serves a table in memory, a stream of
batches, and Spark.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.trees.coding import Coded, Entries, Layout
from entreval.trees.kernels import inner, kernel, prefetch
from entreval.trees.routing import Arrivals, Routes, route

# A node's rows lie far apart, so each is fetched this many rows before it is counted.
_AHEAD = 12


@dataclass
class Counts:
    """For each of some nodes: a histogram of every attribute, and the number of rows behind it."""

    histograms: Floats
    rows: NDArray[np.int64]

    def merge(self, other: "Counts") -> "Counts":
        self.histograms += other.histograms
        self.rows += other.rows
        return self


def counts_at(layout: Layout, coded: Coded, rows: Entries, routes: Routes) -> Counts:
    """What these rows add at each of the chosen nodes."""
    arrivals = route(layout, coded, rows, routes)
    histograms = np.zeros((routes.chosen, len(layout.values) * layout.classes))
    count_each(layout, coded, arrivals, histograms)
    return Counts(histograms, np.diff(arrivals.bounds)[: routes.chosen])


@kernel
def count_each(layout: Layout, coded: Coded, arrivals: Arrivals, histograms: Floats) -> None:
    for slot in range(len(histograms)):
        rows = arrivals.rows[arrivals.bounds[slot] : arrivals.bounds[slot + 1]]
        count(layout, coded, rows, histograms[slot])


@inner
def count(layout: Layout, coded: Coded, rows: Entries, histogram: Floats) -> None:
    """Add the rows to a histogram of the narrow attributes, or of all if it is long enough."""
    classes, starts = np.uint64(layout.classes), layout.narrow_starts
    for at, entry in enumerate(rows):
        if at + _AHEAD < len(rows):
            ahead = coded.narrow[rows[at + _AHEAD]["row"]]
            prefetch(ahead, 0)
            prefetch(ahead, len(ahead) - 1)
        codes, label, weight = coded.narrow[entry["row"]], entry["label"], entry["weight"]
        for column in range(len(starts)):
            histogram[np.uint64(starts[column] + codes[column]) * classes + label] += weight
    if len(histogram) < len(layout.values) * layout.classes:
        return
    for attribute in range(len(layout.sizes)):
        if layout.column[attribute] < 0:
            wide, start = coded.wide[~layout.column[attribute]], layout.starts[attribute]
            for entry in rows:
                cell = np.uint64(start + wide[entry["row"]]) * classes + entry["label"]
                histogram[cell] += entry["weight"]
