"""Wide rows in fewer columns, with every distance between them, and so every error, unchanged."""

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dpstrf

from entreval.clusters.lloyd import Solution
from entreval.clusters.points import Points

# Beyond this, the products of all pairs of rows cost more than a search saves.
_MOST_ROWS = 2000
_LEAST_COLUMNS = 256


def narrowed(points: Points) -> Points:
    """The rows in half the columns or fewer, if that can be done; else `points` itself."""
    rows, width = points.x.shape
    x = points.x
    if width >= _LEAST_COLUMNS and sparse.issparse(x):
        x = _folded(x)
    elif width >= max(_LEAST_COLUMNS, 2 * rows) and rows <= _MOST_ROWS:
        # Rows with the same products lie at the same distances, and n rows span n dimensions.
        x = x - x.mean(axis=0, dtype=np.float64)
        factor, order, rank, _info = dpstrf(x @ x.T, lower=True)
        x = np.ascontiguousarray(np.tril(factor)[np.argsort(order), : max(rank, 1)])
    return Points(x, points.weights) if 2 * x.shape[1] <= width else points


def _folded(x: sparse.csr_array) -> sparse.csr_array:
    """Empty columns go, and those that one row alone uses become one: their length."""
    users = np.bincount(x.indices, minlength=x.shape[1])
    if 2 * np.count_nonzero(users > 1) > x.shape[1]:
        return x
    lengths = np.sqrt(x[:, users == 1].power(2).sum(axis=1))
    own = sparse.diags_array(lengths, format="csr")[:, lengths > 0]
    folded = sparse.hstack([x[:, users > 1], own], "csr")
    return folded if folded.shape[1] else x


def widened(solution: Solution, narrow: Points, points: Points) -> Solution:
    """A solution for the `narrow` rows, as the means of the same clusters of `points`."""
    if narrow is points:
        return solution
    labels, count = narrow.nearest(solution.centres)[0], len(solution.centres)
    sizes = np.bincount(labels, points.weights, count).astype(float)
    shares = points.weights / sizes[labels]
    means = sparse.csr_array((shares, (labels, np.arange(len(labels)))), (count, len(labels)))
    centres = Points(means @ points.x, sizes).dense(np.arange(count))
    return Solution(centres, sizes, solution.error)
