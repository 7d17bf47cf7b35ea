"""User-based collaborative filtering, by the paper's equations 2 to 4.

A student's similarities are worked out when they are needed, and never stored. Their neighbours are
then visited from the most similar down, each lending their ratings to the courses that have room.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from entreval.recommend.lists import NO_EVIDENCE
from entreval.recommend.ratings import Array, Ratings, rows_of
from entreval.recommend.settings import Neighbourhood, Similarity

ATTRIBUTE_SHARE = 0.3


@dataclass(frozen=True)
class Neighbours:
    """Who may be whose neighbour, and how many count."""

    count: int
    similarity: Similarity
    neighbourhood: Neighbourhood
    clusters: Array
    """Neighbours come from the student's own cluster."""
    attributes: Array
    """Rows of length 1, or 0 if unknown, whose cosine joins the similarity. May have no columns."""


class NeighbourSearch:
    """The ratings, arranged by student and by course."""

    def __init__(self, ratings: Ratings, settings: Neighbours) -> None:
        matrix, rows = ratings.matrix, rows_of(ratings.matrix)
        students, courses = matrix.shape
        self.settings, self.matrix = settings, matrix
        self.explicit = ratings.feedback != "enrolments"
        sizes = np.maximum(np.diff(matrix.indptr), 1)
        self.means = np.bincount(rows, matrix.data, students) / sizes
        self.deviations = (matrix.data - self.means[rows]).astype(np.float32)
        self.values = self.deviations
        self.norms: Array = np.zeros(0)
        if settings.similarity == "cosine" or not self.explicit:
            # A rating of 0 must not look like no rating.
            low, high = ratings.scale
            self.values = matrix.data - np.float32((low + high) / 2 if low <= 0 else 0)
            self.norms = np.bincount(rows, self.values**2, students)
        # Each cluster has columns of its own, so a search never leaves it.
        self.columns = settings.clusters[rows].astype(np.int64) * courses + matrix.indices
        shape = students, (int(settings.clusters.max()) + 1) * courses
        self.raters = csr_array((self.values, self.columns, matrix.indptr), shape).tocsc()

    def similarities(self, students: Array) -> Array:
        """Each of these students' similarity to every student; 0 to themselves."""
        own = self.matrix.indptr, self.columns, self.values
        theirs = self.raters.indptr, self.raters.indices, self.raters.data
        found: Array = _similarities(students, *own, *theirs, self.norms, len(self.means))
        attributes = self.settings.attributes
        if attributes.shape[1]:
            found *= 1 - ATTRIBUTE_SHARE
            found += ATTRIBUTE_SHARE * (attributes[students] @ attributes.T)
        found[np.arange(len(students)), students] = 0
        return found

    def scores(self, students: Array) -> Array:
        """Equation 4's rating of every course. For enrolments, the neighbours' summed similarity
        over their number. NO_EVIDENCE where no neighbour took the course."""
        scores = np.empty((len(students), self.matrix.shape[1]), np.float32)
        count, step = self.settings.count, max(1, 2**20 // len(self.means))
        visited = count if self.settings.neighbourhood == "student" else len(self.means)
        for start in range(0, len(students), step):
            some = students[start : start + step]
            similar = self.similarities(some)
            # A positive float sorts as its bits do; beside them, the student breaks ties.
            keys = similar.view(np.int32).astype(np.int64) << 32 | np.arange(len(self.means))[::-1]
            keys.sort(axis=1)
            rated = self.matrix.indptr, self.matrix.indices, self.deviations
            sums, weights = _lend(
                keys[:, ::-1][:, :visited], similar, *rated, count, len(scores[0])
            )
            known = weights > 0
            if self.explicit:
                np.divide(sums, weights, out=sums, where=known)
                sums += self.means[some, None].astype(np.float32)
            found = sums if self.explicit else weights / np.float32(count)
            scores[start : start + step] = np.where(known, found, NO_EVIDENCE)
        return scores


@njit(cache=True, nogil=True, fastmath=True)
def _similarities(
    students: Array,
    starts: Array,
    columns: Array,
    values: Array,
    rater_starts: Array,
    raters: Array,
    rater_values: Array,
    norms: Array,
    count: int,
) -> Array:
    """Cosines with these squared `norms`; without them, correlations over the shared courses."""
    found = np.zeros((len(students), count), np.float32)
    sums = np.empty((count, 3))
    for row, student in enumerate(students):
        sums[:] = 0
        for at in range(starts[student], starts[student + 1]):
            own = np.float64(values[at])
            for other in range(rater_starts[columns[at]], rater_starts[columns[at] + 1]):
                rater, theirs = np.uint32(raters[other]), np.float64(rater_values[other])
                sums[rater, 0] += own * theirs
                sums[rater, 1] += own * own
                sums[rater, 2] += theirs * theirs
        for peer in range(count):
            if sums[peer, 0] != 0:
                squares = (
                    norms[student] * norms[peer] if len(norms) else sums[peer, 1] * sums[peer, 2]
                )
                found[row, peer] = sums[peer, 0] / np.sqrt(squares)
    return found


@njit(cache=True, nogil=True, fastmath=True)
def _lend(
    keys: Array,
    similar: Array,
    starts: Array,
    courses: Array,
    deviations: Array,
    most: int,
    count: int,
) -> tuple[Array, Array]:
    """For each course, its `most` nearest raters' weighted deviations and weights, summed."""
    sums = np.zeros((len(keys), count), np.float32)
    weights = np.zeros_like(sums)
    room = np.empty(count, np.int32)
    for row in range(len(keys)):
        room[:] = most
        total, weight = sums[row], weights[row]
        for key in keys[row]:
            neighbour = similar.shape[1] - 1 - (key & 0xFFFFFFFF)
            similarity = similar[row, neighbour]
            if similarity < 1e-6:
                break
            for at in range(np.uint64(starts[neighbour]), np.uint64(starts[neighbour + 1])):
                course = np.uint32(courses[at])
                # Whether there is room is too hard to foresee for a branch.
                lent = similarity * np.float32(room[course] > 0)
                room[course] -= 1
                total[course] += lent * deviations[at]
                weight[course] += lent
    return sums, weights
