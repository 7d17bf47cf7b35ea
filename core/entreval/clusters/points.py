"""Weighted rows, dense or sparse, and the statistics that K-means takes from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from entreval.batches.engine import Engine
from entreval.batches.source import Arrays, Batch, Source, source_of
from entreval.clusters.kernel import Floats, Integers, dense_step, sparse_step

_BATCH_VALUES = 2**19


@dataclass(frozen=True)
class Tally:
    """For one set of centres: each one's weight and sum of rows, and the squared error."""

    sizes: Floats
    sums: Floats
    error: float

    def __add__(self, other: Tally) -> Tally:
        return Tally(self.sizes + other.sizes, self.sums + other.sums, self.error + other.error)


@dataclass(frozen=True)
class Points:
    """`x` is a C-ordered array or a CSR array, of floats."""

    x: Any
    weights: Floats

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, rows: slice | Integers) -> Points:
        return Points(self.x[rows], self.weights[rows])

    def dense(self, rows: Integers) -> Floats:
        x = self.x[rows]
        return np.asarray(x.toarray() if sparse.issparse(x) else x, np.float64)

    def single(self) -> Points:
        return Points(self.x.astype(np.float32, copy=False), self.weights)

    def _step(self, centres: Floats) -> tuple[Integers, Floats, Floats, Floats]:
        x = self.x
        if isinstance(x, np.ndarray):
            return dense_step(x, self.weights, centres)
        starts, columns = (each.view(f"u{each.itemsize}") for each in (x.indptr, x.indices))
        return sparse_step(starts, columns, x.data, self.weights, centres)

    def nearest(self, centres: Floats) -> tuple[Integers, Floats]:
        """Each row's nearest centre, and its squared distance from it."""
        return self._step(centres)[:2]

    def tally(self, centres: Floats) -> Tally:
        _labels, gaps, sizes, sums = self._step(centres)
        return Tally(sizes, sums, float(gaps @ self.weights))

    def tallies(self, population: Sequence[Floats]) -> list[Tally]:
        return [self.tally(centres) for centres in population]

    def distinct(self) -> Points:
        """Equal rows as one, with their weights added, in an order that their values decide."""
        rows, width = np.flatnonzero(self.weights), self.x.shape[1]
        direction = np.random.default_rng(0).uniform(1, 2, width)
        blocks = np.array_split(rows, 1 + self.x.size // _BATCH_VALUES)
        keys = np.concatenate([(self.x[block] * direction).sum(axis=1) for block in blocks])
        _keys, first, same = np.unique(keys, return_index=True, return_inverse=True)
        weights = np.bincount(same, self.weights[rows], len(first)).astype(float)
        return Points(self.x[rows[first]], weights)

    def arrays(self) -> Arrays:
        x = self.x
        if isinstance(x, np.ndarray):
            return {"x": x, "weights": self.weights}
        csr = {"data": x.data, "indices": x.indices, "indptr": x.indptr}
        return {**csr, "shape": np.array(x.shape), "weights": self.weights}


def joined(pieces: Sequence[Points]) -> Points:
    xs = [piece.x for piece in pieces]
    x = sparse.vstack(xs, "csr") if sparse.issparse(xs[0]) else np.concatenate(xs)
    return Points(x, np.concatenate([piece.weights for piece in pieces]))


def batched(points: Points, engine: Engine | None = None) -> Source[Points]:
    """Batches of about equal size, an even number of them, so that threads finish together."""
    count = 2 * (points.x.size // (2 * _BATCH_VALUES)) or 1
    edges = np.unique(np.linspace(0, len(points), count + 1).astype(int)).tolist()
    batches = [Batch(a, b - a, points[a:b]) for a, b in pairwise(edges)]
    source = source_of(batches, engine)
    return source if source.engine.shares_memory else stored(source)


def stored(source: Source[Points]) -> Source[Points]:
    return source.through(_to_arrays).stored().through(from_arrays)


def _to_arrays(batch: Batch[Points]) -> Arrays:
    return batch.rows.arrays()


def from_arrays(batch: Batch[Arrays]) -> Points:
    rows = batch.rows
    if "x" in rows:
        return Points(rows["x"], rows["weights"])
    csr = (rows["data"], rows["indices"], rows["indptr"])
    return Points(sparse.csr_array(csr, shape=tuple(rows["shape"])), rows["weights"])
