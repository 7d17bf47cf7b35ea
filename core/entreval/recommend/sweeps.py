"""One sweep of alternating regressions over students and courses, compiled.

A side's parameters are `[bias, factors]`. The other side sees them as one row: the outer product of
`[1, factors, bias]`, packed as a lower triangle, then that vector itself. A pass over the students
solves each one and adds their row to their courses' totals, so the ratings are read in one order.

`shocks` are standard normal draws for Gibbs sampling. With zeros, the sweep is that of plain ALS.
"""

import numpy as np
from numba import njit

from entreval.recommend.ratings import Array


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _solve(
    sums: Array, prior: Array, precision: Array, noise: float, shock: Array, work: Array
) -> None:
    """One student's or course's regression, by Cholesky, from the other side's summed rows.

    Leaves the posterior mean in `work[-2]`, and a draw from the posterior in `work[-1]`.
    """
    size = len(prior)
    mean, draw = work[size], work[size + 1]
    biases = size * (size + 1) // 2
    rated = biases + size + 1
    at, weight = 0, 1 / noise
    for i in range(size):
        pull = (sums[rated + i] - sums[biases + i]) * weight + precision[i] * prior[i]
        diagonal = sums[at + i] * weight + precision[i]
        for j in range(i):
            value = sums[at + j] * weight
            for k in range(j):
                value -= work[i, k] * work[j, k]
            value *= work[j, j]
            work[i, j] = value
            diagonal -= value * value
            pull -= value * mean[j]
        # The diagonal is kept inverted. Rounding in the sums must not take it below the prior's.
        work[i, i] = 1 / np.sqrt(max(diagonal, precision[i]))
        mean[i] = pull * work[i, i]
        draw[i] = mean[i] + shock[i]
        at += i + 1
    for i in range(size - 1, -1, -1):
        mean[i] *= work[i, i]
        draw[i] *= work[i, i]
        for j in range(i):
            mean[j] -= work[i, j] * mean[i]
            draw[j] -= work[i, j] * draw[i]


@njit(cache=True, nogil=True, fastmath=True)
def _fill_row(parameters: Array, row: Array) -> None:
    size = len(parameters)
    seen = row[len(row) - size - 1 :]
    seen[0], seen[size] = 1.0, parameters[0]
    for i in range(1, size):
        seen[i] = parameters[i]
    at = 0
    for i in range(size + 1):
        for j in range(i + 1):
            row[at + j] = seen[i] * seen[j]
        at += i + 1


@njit(cache=True, nogil=True, fastmath=True)
def sweep_students(
    starts: Array,
    courses: Array,
    ratings: Array,
    rows: Array,
    prior: Array,
    precision: Array,
    noise: float,
    shocks: Array,
    means: Array,
) -> Array:
    """Fill `means`, turn `shocks` into draws, and return each course's total of its students' rows.

    In a total, the vector after the outer product is weighted by the rating.
    """
    size, width = prior.shape[1], rows.shape[1]
    totals, work = np.zeros_like(rows), np.empty((size + 2, size))
    sums, own = np.empty(width, np.float32), np.empty(width, np.float32)
    # Blending 1 and the rating by a mask keeps each inner loop whole, and so vectorised.
    rated = (np.arange(width) >= width - size - 1).astype(np.float32)
    plain = np.float32(1) - rated
    for student in range(len(prior)):
        sums[:] = 0
        for at in range(starts[student], starts[student + 1]):
            course, rating = courses[at], ratings[at]
            for j in range(width):
                sums[j] += rows[course, j] * (plain[j] + rated[j] * rating)
        _solve(sums, prior[student], precision, noise, shocks[student], work)
        _fill_row(work[size + 1], own)
        for at in range(starts[student], starts[student + 1]):
            course, rating = courses[at], ratings[at]
            for j in range(width):
                totals[course, j] += own[j] * (plain[j] + rated[j] * rating)
        for i in range(size):
            means[student, i], shocks[student, i] = work[size, i], work[size + 1, i]
    return totals


@njit(cache=True, nogil=True, fastmath=True)
def sweep_courses(
    totals: Array, prior: Array, precision: Array, noise: float, shocks: Array
) -> Array:
    """Turn `shocks` into draws, and return the rows that students see."""
    size = prior.shape[1]
    rows, work = np.empty_like(totals), np.empty((size + 2, size))
    for course in range(len(prior)):
        _solve(totals[course], prior[course], precision, noise, shocks[course], work)
        _fill_row(work[size + 1], rows[course])
        for i in range(size):
            shocks[course, i] = work[size + 1, i]
    return rows
