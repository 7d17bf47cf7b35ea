"""Weighted samples of a source, on which the error of any centres is about that on all rows."""

from functools import partial

import numpy as np

from entreval.batches.source import Batch, Source
from entreval.clusters.kernel import Floats
from entreval.clusters.lloyd import Solution
from entreval.clusters.points import Points, joined


def _draws(batch: Batch[Points], seed: int) -> Floats:
    """A number for each row that depends on its position, and not on how rows are batched."""
    return np.random.Generator(np.random.PCG64(seed).advance(batch.start)).random(batch.size)


def _kept(batch: Batch[Points], chances: Floats, seed: int) -> Points:
    rows = np.flatnonzero(_draws(batch, seed) < chances)
    kept = batch.rows[rows]
    return Points(kept.x, kept.weights / np.minimum(chances[rows], 1))


def _evenly(rate: float, seed: int, batch: Batch[Points]) -> Points:
    return _kept(batch, rate * batch.rows.weights, seed)


def even_sample(source: Source[Points], size: int, weight: float, seed: int) -> Points:
    """About `size` rows, each with a chance that follows its share of the total `weight`."""
    return joined(list(source.map(partial(_evenly, size / weight, seed))))


def _by_importance(rough: Solution, size: int, seed: int, batch: Batch[Points]) -> Points:
    labels, gaps = batch.rows.nearest(rough.centres)
    even = 1 / rough.sizes.sum()
    by_cluster = 1 / (len(rough.sizes) * np.maximum(rough.sizes, even))
    shares = 0.5 * even + 0.1 * by_cluster[labels] + 0.4 * gaps / (rough.error or 1)
    return _kept(batch, size * shares * batch.rows.weights, seed)


def important_sample(source: Source[Points], rough: Solution, size: int, seed: int) -> Points:
    """About `size` rows, favouring those in small clusters or far from the `rough` centres.

    An even sample would miss a few distant rows, which may hold much of the error. `rough` has
    the sizes and error of all rows.
    """
    return joined(list(source.map(partial(_by_importance, rough, size, seed))))
