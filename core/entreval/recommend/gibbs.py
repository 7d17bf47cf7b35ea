"""Bayesian matrix factorisation by Gibbs sampling (Salakhutdinov and Mnih, 2008).

It learns its own shrinkage, so nothing is tuned. Each student's and each course's prior is a
regression on what else is known of them, which also predicts for a new course. The draws'
predictions are averaged as they come into one low-rank product, so the model stays small.
"""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from entreval.recommend.factors import Alternation, Factors, directions, first_guess, standardised
from entreval.recommend.ratings import Array, with_values

BURN_IN = 20
# The burn-in sees about this many ratings, of students drawn at random.
BURN_IN_RATINGS = 2_000_000
# Draws are averaged until about this many ratings have been read. Much data needs few draws.
AVERAGED_RATINGS, FEWEST_DRAWS, MOST_DRAWS = 6_000_000, 8, 160
MOST_HABITS, HABIT_CELLS = 64, 16_000_000
_NEWCOMER_RIDGE = 5.0


class _Prior:
    """Each parameter's prior: a ridge regression on `features`, and the variance that it leaves."""

    def __init__(self, features: Array, size: int, random: np.random.Generator) -> None:
        self.features, self.random = features, random
        strengths, self.axes = np.linalg.eigh(features.T.astype(float) @ features)
        self.strengths = np.maximum(strengths, 0)[:, None]
        self.weights = np.zeros((features.shape[1], size), np.float32)
        self.precision = np.full(size, 8.0)
        self.ridge = np.full(size, 100.0)

    def redraw(self, parameters: Array) -> None:
        """Draw the regression, and its precisions, given these rows' `parameters`."""
        random, (count, width) = self.random, self.features.shape
        variance = 1 / (self.strengths * self.precision + self.ridge)
        mean = variance * self.precision * (self.axes.T @ (self.features.T @ parameters))
        drawn = mean + np.sqrt(variance) * random.standard_normal(mean.shape)
        self.weights = (self.axes @ drawn).astype(np.float32)
        left = parameters - self.features @ self.weights
        squares = np.einsum("ij,ij->j", left, left, dtype=float)
        self.precision = random.chisquare(count + 1, len(squares)) / (squares + 0.1)
        self.ridge = random.chisquare(width + 1, len(squares)) / ((drawn**2).sum(axis=0) + 1e-3)


class _Average:
    """The mean of several draws' predictions, cut back to `rank` factors whenever it grows."""

    def __init__(self, rank: int, importance: Array) -> None:
        self.rank, self.importance = rank, importance[:, None].astype(np.float32)
        self.students: list[Array] = []
        self.courses: list[Array] = []
        self.biases: list[Array] = [np.zeros(1, np.float32)] * 2
        self.draws = 0

    def add(self, students: Array, courses: Array) -> None:
        self.draws += 1
        self.biases = [self.biases[0] + students[:, 0], self.biases[1] + courses[:, 0]]
        self.students.append(students[:, 1:])
        self.courses.append(courses[:, 1:] * self.importance)
        if len(self.students) > 2:
            self._cut()

    def _cut(self) -> None:
        """The best approximation of that rank, from the two sides' Gram matrices."""
        students, courses = np.hstack(self.students), np.hstack(self.courses)
        self.students.clear()
        sizes, axes = np.linalg.eigh((courses.T @ courses).astype(float))
        real = sizes > 1e-6 * sizes[-1]
        axes, sizes = axes[:, real], np.sqrt(sizes[real])
        onto = axes * sizes
        best = np.linalg.eigh(onto.T @ (students.T @ students) @ onto)[1][:, -self.rank :]
        self.students = [students @ (onto @ best).astype(np.float32)]
        self.courses = [courses @ (axes / sizes @ best).astype(np.float32)]

    def sides(self) -> tuple[Array, Array]:
        self._cut()
        students = np.column_stack([self.biases[0], self.students[0]])
        students /= self.draws
        return students, np.column_stack(
            [self.biases[1] / self.draws, self.courses[0] / self.importance]
        )


def _habits(rated: csr_array, sample: Array, seed: int) -> Array:
    """What each student's choice of courses says of them, whatever the ratings, as in SVD++."""
    count = min(MOST_HABITS, rated.shape[1] // 4, HABIT_CELLS // rated.shape[0])
    taken = with_values(rated, np.ones(rated.nnz, np.float32))
    habits = taken @ directions(taken[sample], count, seed)
    habits /= np.maximum(np.diff(taken.indptr), 1)[:, None]
    habits -= habits[sample].mean(axis=0)
    habits *= 3 / (np.linalg.norm(habits[sample]) / np.sqrt(len(sample)) + 1e-3)
    habits[np.diff(taken.indptr) == 0] = 0
    return np.asarray(habits)


def _features(counts: Array, *known: Array) -> Array:
    """A constant, what is known, and how often each was rated or rates: popular courses please."""
    logs, active = np.log1p(counts), counts > 0
    activity = np.where(active, logs - logs[active].mean(), 0)
    return np.hstack([np.ones((len(counts), 1)), *known, activity[:, None]], dtype=np.float32)


def fit_bayesian(ratings: csr_array, attributes: Array, categories: Array, seed: int) -> Factors:
    """`attributes` and `categories` have a row of numbers for each student and each course."""
    random = np.random.default_rng(seed)
    rated, mean, spread = standardised(ratings)
    sizes, counts = np.diff(rated.indptr), np.bincount(rated.indices, minlength=rated.shape[1])
    rank = 8 if rated.nnz < 25 * ((sizes > 0).sum() + (counts > 0).sum()) else 16
    sample = np.flatnonzero((sizes > 0) & (random.random(len(sizes)) * rated.nnz < BURN_IN_RATINGS))
    of_students = _features(sizes, attributes, _habits(rated, sample, seed))
    of_courses = _features(counts, categories)
    students = _Prior(of_students[sample], rank + 1, random)
    courses = _Prior(of_courses[counts > 0], rank + 1, random)
    fit = Alternation(first_guess(rated[sample], rank, seed), noise=0.7)

    def sweep(part: csr_array, features: Array, sampled: Array | slice) -> Array:
        """Redraw everything. Returns the students' means, given the courses as they were."""
        prior = features @ students.weights
        drawn = random.standard_normal(prior.shape, np.float32)
        means = fit.solve_students(part, prior, students.precision, drawn)
        students.redraw(drawn[sampled])
        drawn = random.standard_normal(fit.courses.shape, np.float32)
        drawn[counts == 0] = 0
        fit.solve_courses(of_courses @ courses.weights, courses.precision, drawn)
        courses.redraw(fit.courses[counts > 0])
        fit.noise = max(0.01, (fit.squared_error(part) + 1) / random.chisquare(part.nnz + 1))
        return means

    early = rated[sample]
    for _sweep in range(BURN_IN):
        sweep(early, students.features, slice(None))
    average = _Average(2 * rank, np.sqrt(counts + 1))
    draws = max(FEWEST_DRAWS, min(MOST_DRAWS, AVERAGED_RATINGS // rated.nnz))
    for _sweep in range(draws):
        before = fit.courses
        average.add(sweep(rated, of_students, sample), before)
    return _with_newcomers(mean, spread, *average.sides(), rated, attributes)


def _with_newcomers(
    mean: float, spread: float, students: Array, courses: Array, rated: csr_array, attributes: Array
) -> Factors:
    """The model, extended to students with no ratings by regressing the others' on attributes.

    Newcomers also get a factor of their own. Whoever takes a course is likely to resemble its
    raters, so that holds what the raters' parameters add to what their attributes say.
    """
    new = np.diff(rated.indptr) == 0
    known = np.column_stack([np.ones(len(new), np.float32), attributes])
    raters = known * ~new[:, None]
    gram = raters.T @ raters + _NEWCOMER_RIDGE * np.eye(known.shape[1])
    slopes = np.linalg.solve(gram, raters.T @ students).astype(np.float32)
    students[new] = known[new] @ slopes
    taken = with_values(rated, np.ones(rated.nnz, np.float32)).T
    beyond = taken @ students - (taken @ known) @ slopes
    usual = beyond[:, 0] + np.einsum("ij,ij->i", beyond[:, 1:], courses[:, 1:])
    return Factors(
        mean,
        spread,
        np.column_stack([students, new]),
        np.column_stack([courses, usual / (taken.sum(axis=1) + 1)]),
        np.column_stack([slopes, np.arange(len(slopes)) == 0]),
    )
