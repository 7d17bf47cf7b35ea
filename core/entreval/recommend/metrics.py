"""How good predictions and lists are, on ratings that were held out."""

import numpy as np
from scipy.sparse import csr_array

from entreval.recommend.ratings import Array, Ratings, entries, rows_of, with_values


def errors(predicted: Array, actual: Array) -> dict[str, float]:
    gaps = predicted - actual
    return {"mae": float(np.abs(gaps).mean()), "rmse": float(np.sqrt((gaps**2).mean()))}


def relevant(held: Ratings, whole: Ratings) -> csr_array:
    """A 1 for each held-out course in the top 30% of the scale: 4 or 5 of 5, or a like."""
    low, high = whole.scale
    good = entries(held.matrix, held.matrix.data >= low + 0.7 * (high - low) - 1e-6)
    return with_values(good, np.ones(good.nnz))


def list_gains(lists: Array, gains: csr_array) -> Array:
    """The gain of each course in each row's list; -1 is no course."""
    rows = np.repeat(np.arange(len(lists)), lists.shape[1])
    found = gains[rows, np.maximum(lists.ravel(), 0)].reshape(lists.shape)
    return np.asarray(found * (lists >= 0))


def ndcg(lists: Array, gains: csr_array) -> Array:
    """The normalised discounted cumulative gain of each row that has something to find."""
    discounts = np.append(1 / np.log2(np.arange(lists.shape[1]) + 2), 0)
    rows = rows_of(gains)
    ordered = gains.data[np.lexsort((-gains.data, rows))]
    places = np.minimum(np.arange(gains.nnz) - gains.indptr[rows], lists.shape[1])
    ideal = np.bincount(rows, ordered * discounts[places], len(lists))
    return np.asarray((list_gains(lists, gains) @ discounts[:-1])[ideal > 0] / ideal[ideal > 0])


def list_quality(lists: Array, wanted: csr_array, offered: int) -> dict[str, float]:
    """Precision, recall and nDCG, over students with a relevant course; and the share of the
    `offered` courses that some list holds."""
    counts = np.diff(wanted.indptr)
    coverage = {"coverage": len(np.unique(lists[lists >= 0])) / max(offered, 1)}
    if not wanted.nnz:
        return coverage
    hits = list_gains(lists, wanted).sum(axis=1)[counts > 0]
    return {
        "precision": float(hits.mean() / lists.shape[1]),
        "recall": float((hits / counts[counts > 0]).mean()),
        "ndcg": float(ndcg(lists, wanted).mean()),
    } | coverage
