"""The silhouette (Rousseeuw, 1987) of weighted rows, for many clusterings of one sample."""

import numpy as np
from scipy import sparse

from entreval.clusters.kernel import Floats, Integers
from entreval.clusters.points import Points


def distances(points: Points) -> Floats:
    x = points.x.astype(np.float64)
    products = x @ x.T
    squares: Floats = products.toarray() if sparse.issparse(products) else products
    norms = squares.diagonal().copy()
    squares *= -2
    squares += norms
    squares += norms[:, None]
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def silhouette(between: Floats, labels: Integers, counts: Floats) -> float:
    """The mean silhouette, where each row stands for `counts` rows. One alone scores 0."""
    present, labels = np.unique(labels, return_inverse=True)
    if len(present) < 2:
        return 0.0
    rows = np.arange(len(labels))
    members = np.zeros((len(labels), len(present)))
    members[rows, labels] = counts
    sums, sizes = between @ members, members.sum(axis=0)
    fellows = sizes[labels] - 1
    own = sums[rows, labels] / np.where(fellows > 0, fellows, 1)
    sums[rows, labels] = np.inf
    other = (sums / sizes).min(axis=1)
    scores = (other - own) / np.maximum(np.maximum(own, other), np.finfo(float).tiny)
    return float(np.average(np.where(fellows > 0, scores, 0), weights=counts))
