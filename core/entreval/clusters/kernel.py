"""One K-means step on a batch of rows: each row's nearest centre, and each centre's sums.

The nearest centre is the one with the least |c|² − 2 x·c, which takes one matrix product.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]

# Rows whose products with the centres stay in the processor's nearest cache.
_TILE = 256
_compiled = njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz"})


@_compiled
def _least_in_columns(products: Floats, norms: Floats, labels: Integers) -> None:
    """`products` has a row for each centre, so that the comparisons run on whole vectors."""
    least = products[0] + norms[0]
    labels[:] = 0
    for centre in range(1, len(norms)):
        norm, scores = norms[centre], products[centre]
        for row in range(len(labels)):
            score = scores[row] + norm
            labels[row] = centre if score < least[row] else labels[row]
            least[row] = min(score, least[row])


@_compiled
def dense_step(
    x: Floats, weights: Floats, centres: Floats
) -> tuple[Integers, Floats, Floats, Floats]:
    """Each row's label and squared distance, then each centre's weight and weighted sum."""
    labels, gaps = np.empty(len(x), np.int32), np.empty(len(x))
    sizes, sums = np.zeros(len(centres)), np.zeros(centres.shape)
    doubled = (-2 * centres).astype(x.dtype)
    norms = (centres * centres).sum(axis=1).astype(x.dtype)
    for start in range(0, len(x), _TILE):
        stop = min(start + _TILE, len(x))
        _least_in_columns(np.dot(doubled, x[start:stop].T), norms, labels[start:stop])
        for row in range(start, stop):
            label, weight, gap = labels[row], weights[row], 0.0
            for column in range(x.shape[1]):
                gap += (x[row, column] - centres[label, column]) ** 2
                sums[label, column] += weight * x[row, column]
            gaps[row] = gap
            sizes[label] += weight
    return labels, gaps, sizes, sums


@_compiled
def _sparse_scores(
    columns: Integers, values: Floats, doubled: Floats, norms: Floats, scores: Floats
) -> None:
    """Four values at a time, which spares three in four of the stores."""
    for centre in range(len(scores)):
        scores[centre] = norms[centre]
    fours = len(values) // 4 * 4
    for at in range(0, fours, 4):
        a, b, c, d = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
        p, q, r, s = values[at], values[at + 1], values[at + 2], values[at + 3]
        for centre in range(len(scores)):
            scores[centre] += (p * doubled[a, centre] + q * doubled[b, centre]) + (
                r * doubled[c, centre] + s * doubled[d, centre]
            )
    for at in range(fours, len(values)):
        for centre in range(len(scores)):
            scores[centre] += values[at] * doubled[columns[at], centre]


@_compiled
def sparse_step(
    starts: Integers, columns: Integers, values: Floats, weights: Floats, centres: Floats
) -> tuple[Integers, Floats, Floats, Floats]:
    """As `dense_step`, for a CSR matrix. Unsigned positions spare a check on every value."""
    count, width = centres.shape
    labels, gaps = np.empty(len(weights), np.int32), np.empty(len(weights))
    sizes, sums = np.zeros(count), np.zeros(centres.shape)
    padded = -(-count // 8) * 8
    doubled, scores = np.zeros((width, padded), values.dtype), np.empty(padded, values.dtype)
    exact, norms = np.zeros(count), np.zeros(padded, values.dtype)
    for column in range(width):
        for centre in range(count):
            doubled[column, centre] = -2 * centres[centre, column]
            exact[centre] += centres[centre, column] ** 2
    norms[:count] = exact
    for row in range(len(weights)):
        first, last = starts[row], starts[row + 1]
        _sparse_scores(columns[first:last], values[first:last], doubled, norms, scores)
        label, weight = np.argmin(scores[:count]), weights[row]
        gap = exact[label]
        for at in range(first, last):
            value, column = values[at], columns[at]
            gap += value * (value - 2 * centres[label, column])
            sums[label, column] += weight * value
        labels[row], gaps[row] = label, max(gap, 0.0)
        sizes[label] += weight
    return labels, gaps, sizes, sums
