"""Serving a new student from the GA-K-means cluster of their attributes: their cohort.

A cohort's taste is its members' courses, shrunk towards everyone's. Which attributes count, how
many cohorts there are and how far they are shrunk all follow from one test: how well a student's
courses are foretold with that student left out. If no attribute passes it, there are no cohorts.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from entreval.batches.engine import Engine
from entreval.clusters.points import Points
from entreval.privacy import FEWEST_STUDENTS
from entreval.recommend.catalogue import Catalogue
from entreval.recommend.ratings import Array, rows_of

_MOST_ATTRIBUTES = 4
_COUNTS = (8, 24, 72)
_PRIOR_STUDENTS = (1, 3, 10, 30, 100, 300, 1000)
_STANDARD_ERRORS = 2.5
_TRIAL_RATINGS = 400_000


@dataclass(frozen=True)
class Cohorts:
    attributes: list[str]
    """Those that the cohorts were found from, strongest first."""
    columns: Array
    scales: Array
    """The attributes' encoded columns, and the weight of each in a distance."""
    centres: Array
    served: Array
    """A small cohort is not: its list would show what its few members took."""
    tastes: Array
    """For each cohort, each course's expected liking per student. The last row is everyone's."""

    @property
    def popularity(self) -> Array:
        return np.asarray(self.tastes[-1])

    def points(self, attributes: Array) -> tuple[Array, Array]:
        """The rows whose strongest attribute is known, and where each stands."""
        rows = np.flatnonzero(~np.isnan(attributes[:, self.columns[0]]))
        chosen = attributes[np.ix_(rows, self.columns)] * self.scales
        return rows, np.where(np.isnan(chosen), self.centres.mean(axis=0), chosen)

    def place(self, attributes: Array) -> Array:
        """Each row's cohort, or -1."""
        cohorts = np.full(len(attributes), -1, np.int32)
        if self.attributes:
            rows, points = self.points(attributes)
            nearest = Points(points, np.ones(len(rows))).nearest(self.centres)[0]
            cohorts[rows] = np.where(self.served[nearest], nearest, -1)
        return cohorts


class _Trial:
    """Leave-one-student-out tests of groupings, by a Dirichlet-multinomial's likelihood."""

    def __init__(self, liked: csr_array) -> None:
        self.liked, self.rows = liked, rows_of(liked)
        self.totals = liked.sum(axis=1, dtype=float)
        others = liked.sum(axis=0, dtype=float)[liked.indices] - liked.data
        self.plain = (others + 0.5) / (self.totals.sum() - self.totals + liked.shape[1] / 2)[
            self.rows
        ]

    def gain(self, groups: Array) -> tuple[float, float]:
        """The log-likelihood gained over popularity, 0 if chance explains it; and the prior."""
        groups = groups + 1
        served = (np.bincount(groups) >= FEWEST_STUDENTS)[groups] & (groups > 0)
        cells = groups[self.rows] * np.int64(self.liked.shape[1]) + self.liked.indices
        lift = (np.bincount(cells, self.liked.data)[cells] - self.liked.data) / self.plain
        lift = np.maximum(lift, 0)
        mass = np.bincount(groups, self.totals)[groups] - self.totals
        best = 0.0, 0.0
        for students in _PRIOR_STUDENTS:
            prior = students * self.totals.mean()
            logs = np.bincount(self.rows, self.liked.data * np.log(lift + prior), len(groups))
            gains = (logs - self.totals * np.log(mass + prior)) * served
            if gains.sum() > max(best[0], _STANDARD_ERRORS * gains.std() * np.sqrt(len(gains))):
                best = float(gains.sum()), students
        return best


def find_cohorts(
    liked: csr_array,
    attributes: Array,
    spans: Mapping[str, slice],
    catalogue: Catalogue,
    seed: int,
    engine: Engine | None,
) -> tuple[Cohorts, Array]:
    """The cohorts, and each student's. `attributes` is NaN where unknown."""
    nothing = np.zeros(0)
    best = Cohorts([], nothing.astype(int), nothing, np.zeros((0, 0)), nothing > 0, nothing)
    active = np.diff(liked.indptr) > 0
    drawn = np.random.default_rng(seed).random(len(active)) * liked.nnz < _TRIAL_RATINGS
    sample = np.flatnonzero(active & drawn)
    most, prior = 0.0, 0.0
    if spans and len(sample) >= 2 * FEWEST_STUDENTS:
        trial, theirs = _Trial(liked[sample]), attributes[sample]
        for candidate in _candidates(trial, theirs, spans, seed, engine):
            gain, students = trial.gain(candidate.place(theirs))
            if gain > most:
                best, most, prior = candidate, gain, students
    groups = best.place(attributes)
    sizes = np.bincount(groups[active & (groups >= 0)], minlength=len(best.centres))
    best = replace(best, served=sizes >= FEWEST_STUDENTS)
    groups[~np.append(best.served, False)[groups]] = -1
    everyone = liked.sum(axis=0, dtype=float) / active.sum()
    tastes = (members(groups, len(sizes)).T @ liked).toarray() + prior * everyone
    tastes /= (sizes + prior)[:, None]
    for new, taken, weights in catalogue.stand_ins(everyone).values():
        tastes[:, new] = (tastes[:, taken] @ weights)[:, None]
    return replace(best, tastes=np.vstack([tastes, everyone], dtype=np.float32)), groups


def members(groups: Array, count: int) -> csr_array:
    """A 1 for each student, in the column of their group. A student of group -1 has none."""
    starts = np.append(0, np.cumsum(groups >= 0)).astype(np.int32)
    ones = np.ones(starts[-1], np.float32)
    return csr_array((ones, groups[groups >= 0], starts), (len(groups), count))


def _candidates(
    trial: _Trial, attributes: Array, spans: Mapping[str, slice], seed: int, engine: Engine | None
) -> Iterator[Cohorts]:
    """Clusterings of the strongest attribute, the strongest two, and so on, at several counts."""
    gains = {name: trial.gain(_levels(attributes[:, span]))[0] for name, span in spans.items()}
    telling = sorted((name for name in spans if gains[name] > 0), key=lambda name: -gains[name])
    positions = np.arange(attributes.shape[1])
    for count in range(1, min(len(telling), _MOST_ATTRIBUTES) + 1):
        names = telling[:count]
        columns = np.concatenate([positions[spans[name]] for name in names])
        weights = np.sqrt([gains[name] / gains[names[0]] for name in names])
        scales = np.repeat(weights, [len(positions[spans[name]]) for name in names])
        middle = np.nanmean(attributes[:, columns], axis=0, keepdims=True) * scales
        shape = Cohorts(names, columns, scales, middle, np.ones(1, bool), np.zeros(0))
        points = shape.points(attributes)[1]
        patterns = Points(points, np.ones(len(points))).distinct()
        # One attribute is cheap to try value by value, however thinly that spreads the students.
        largest = len(points) // FEWEST_STUDENTS if count > 1 else 2 * _COUNTS[-1]
        for clusters in sorted({min(k, len(patterns), largest) for k in (*_COUNTS, largest)}):
            if clusters == len(patterns) <= 4 * _COUNTS[-1] or 1 < clusters <= _COUNTS[-1]:
                centres = _centres(patterns, clusters, seed, engine)
                yield replace(shape, centres=centres, served=np.ones(len(centres), bool))


def _centres(patterns: Points, clusters: int, seed: int, engine: Engine | None) -> Array:
    if clusters == len(patterns):
        return np.asarray(patterns.x)
    from entreval.clusters.gakmeans import GAKMeans

    search = GAKMeans(clusters, population_size=4, max_generations=3, random_state=seed)
    search.fit(patterns.x, sample_weight=patterns.weights, engine=engine)
    return np.asarray(search.cluster_centers_)


def _levels(attribute: Array) -> Array:
    """A group for each row: its category, or its number, in eighths if there are many."""
    known = ~np.isnan(attribute[:, 0])
    levels = np.full(len(attribute), -1)
    if attribute.shape[1] > 1:
        levels[known] = attribute[known].argmax(axis=1)
    elif known.any():
        values = attribute[known, 0]
        edges = np.unique(values)
        if len(edges) > _COUNTS[-1]:
            edges = np.quantile(values, np.arange(1, 8) / 8)
        levels[known] = np.searchsorted(edges, values)
    return levels
