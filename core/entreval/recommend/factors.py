"""Predicting ratings: a mean, a bias for each student and course, and a product of factors.

This holds the model, the sweeps that both ways of fitting it share, and the plainer way: biased
ALS. The Bayesian way is in `gibbs`.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from entreval.recommend.blocks import in_blocks
from entreval.recommend.ratings import Array, with_values
from entreval.recommend.sweeps import sweep_courses, sweep_students

ALS_SWEEPS = 15
BIAS_RIDGE, FACTOR_RIDGE = 8.0, 10.0


@dataclass(frozen=True)
class Factors:
    """Rows of `[bias, factors]`, in units of `spread` about `mean`."""

    mean: float
    spread: float
    students: Array
    courses: Array
    newcomer: Array
    """From `[1, attributes]` to the parameters of a student who has rated nothing."""

    def of_newcomers(self, attributes: Array) -> Array:
        slopes = self.newcomer[1:]
        return np.asarray(self.newcomer[0] + attributes[:, : len(slopes)] @ slopes, np.float32)

    def pairs(self, students: Array, courses: Array) -> Array:
        """A rating for each row of student parameters and course position. -1 is no course."""
        theirs = np.where(courses[:, None] >= 0, self.courses[courses], self.courses.mean(axis=0))
        product = np.einsum("ij,ij->i", students[:, 1:], theirs[:, 1:], dtype=float)
        return np.asarray(self.mean + self.spread * (product + students[:, 0] + theirs[:, 0]))

    def table(self, students: Array) -> Array:
        """Every course's rating for each row of student parameters."""
        left = np.hstack([students, np.ones((len(students), 1), np.float32)]) * self.spread
        left[:, 0] += self.mean
        ones = np.ones((len(self.courses), 1), np.float32)
        return np.asarray(left @ np.hstack([ones, self.courses[:, 1:], self.courses[:, :1]]).T)


class Alternation:
    """A fit in progress: the courses' parameters, and the variance of the noise."""

    def __init__(self, start: Array, noise: float) -> None:
        size = start.shape[1]
        self.noise = noise
        self.totals = np.zeros((len(start), (size + 1) * (size + 4) // 2), np.float32)
        self.solve_courses(start, np.ones(size), np.zeros(start.shape, np.float32))

    def solve_courses(self, prior: Array, precision: Array, shocks: Array) -> None:
        prior = prior.astype(np.float32)
        self.rows = sweep_courses(self.totals, prior, precision, self.noise, shocks)
        self.courses = shocks

    def solve_students(
        self, rated: csr_array, prior: Array, precision: Array, shocks: Array
    ) -> Array:
        """The students' means. Their draws replace `shocks`."""
        means = np.empty_like(prior)

        def solve(block: slice) -> Array:
            starts = rated.indptr[block.start : block.stop + 1]
            own = prior[block], precision, self.noise, shocks[block], means[block]
            return np.asarray(sweep_students(starts, rated.indices, rated.data, self.rows, *own))

        blocks = 2 ** int(np.log2(1 + rated.nnz / 100_000))
        self.totals = np.zeros_like(self.totals)
        for totals in in_blocks(solve, len(means), -(-len(means) // min(blocks, 32))):
            self.totals += totals
        return means

    def squared_error(self, rated: csr_array) -> float:
        """The last sweep's summed squared error, from the totals alone."""
        theirs, times = _pairing(self.courses.shape[1])
        products = (self.totals * self.rows[:, theirs]).sum(axis=0, dtype=float)
        return max(0.0, float(np.square(rated.data).sum(dtype=float) + products @ times))


@cache
def _pairing(size: int) -> tuple[Array, Array]:
    """For each of a course's totals, the entry of its row that it multiplies, and how often."""
    i, j = np.tril_indices(size + 1)
    at = np.zeros((size + 1, size + 1), int)
    at[i, j] = at[j, i] = np.arange(len(i))
    meets = np.r_[size, 1:size, 0]  # a student's 1 meets a course's bias, and the reverse
    theirs = np.r_[at[meets[i], meets[j]], len(i) + meets]
    return theirs, np.r_[np.where(i == j, 1, 2), np.full(size + 1, -2)]


def standardised(ratings: csr_array) -> tuple[csr_array, float, float]:
    """The ratings about their mean, in units of their spread; the mean; and the spread."""
    mean, spread = float(ratings.data.mean(dtype=float)), float(ratings.data.std(dtype=float))
    return with_values(ratings, (ratings.data - mean) / (spread or 1)), mean, spread


def directions(matrix: csr_array, count: int, seed: int) -> Array:
    """Each column's place on the leading singular vectors, at a mean square of 1."""
    scales = (np.bincount(matrix.indices, minlength=matrix.shape[1]) + 5.0)[:, None] ** -0.5
    basis = np.random.default_rng(seed).normal(size=(matrix.shape[1], count + 4))
    for _pass in range(5):
        basis = np.linalg.qr(basis)[0]
        basis = scales * (matrix.T @ (matrix @ (scales * basis).astype(np.float32)))
    found = np.linalg.svd(basis, full_matrices=False)[0][:, :count] * scales
    found /= np.sqrt((found**2).mean(axis=0)) + 1e-12
    return np.pad(found, ((0, 0), (0, count - found.shape[1]))).astype(np.float32)


def first_guess(rated: csr_array, rank: int, seed: int) -> Array:
    """The courses' biases, and the leading directions of what the biases leave."""
    counts = np.bincount(rated.indices, minlength=rated.shape[1])
    biases = np.bincount(rated.indices, rated.data, rated.shape[1]) / (counts + 5)
    left = with_values(rated, rated.data - biases[rated.indices])
    sizes = np.diff(rated.indptr)
    left.data -= np.repeat(left.sum(axis=1) / (sizes + 5), sizes)
    return np.column_stack([biases, 0.3 * directions(left, rank, seed)])


def fit_least_squares(ratings: csr_array, rank: int, seed: int) -> Factors:
    """Biased ALS. At rank 0 it is the bias-only baseline."""
    rated, mean, spread = standardised(ratings)
    fit = Alternation(first_guess(rated, rank, seed), noise=1.0)
    ridge = np.r_[BIAS_RIDGE, np.full(rank, FACTOR_RIDGE)]
    zeros = np.zeros((rated.shape[0], rank + 1), np.float32)
    for _sweep in range(ALS_SWEEPS):
        fit.solve_students(rated, zeros, ridge, zeros.copy())
        fit.solve_courses(np.zeros_like(fit.courses), ridge, np.zeros_like(fit.courses))
    students = fit.solve_students(rated, zeros, ridge, zeros.copy())
    return Factors(mean, spread, students, fit.courses, zeros[:1].copy())


def fit_singular(ratings: csr_array, rank: int, seed: int) -> Factors:
    """For enrolments, which are all 1: the truncated SVD of who took what.

    At rank 0 it predicts 1.
    """
    students, courses = (np.zeros((count, 1), np.float32) for count in ratings.shape)
    if not rank:
        return Factors(1.0, 1.0, students, courses, students[:1])
    from sklearn.utils.extmath import randomized_svd

    rank = max(1, min(rank, min(ratings.shape) // 2))
    basis = randomized_svd(ratings, rank, random_state=seed)[2].T
    students, courses = np.hstack([students, ratings @ basis]), np.hstack([courses, basis])
    return Factors(0.0, 1.0, students, courses, np.zeros_like(students[:1]))
