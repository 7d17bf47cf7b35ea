"""User-based collaborative filtering, by the paper's equations 2 to 4.

A student's similarities are worked out when they are needed, and never stored. Their neighbours are
then visited from the most similar down, each lending their ratings to the courses that have room.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numba import njit
from scipy.sparse import csc_array, csr_array

from entreval.recommend.lists import NO_EVIDENCE
from entreval.recommend.ratings import Array, Ratings, rows_of, with_values
from entreval.recommend.settings import Neighbourhood, Similarity

ATTRIBUTE_SHARE = 0.3
_MOST_SIMILARITIES = 2**20
_Sparse = tuple[Array, Array, Array]
"""A compressed matrix for compiled code: its starts, positions and values."""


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
    """Each cluster's ratings, arranged for a search that never leaves it."""

    def __init__(self, ratings: Ratings, settings: Neighbours) -> None:
        matrix = ratings.matrix
        self.clusters, self.courses = settings.clusters, matrix.shape[1]
        self.means = matrix.sum(axis=1, dtype=float) / np.maximum(np.diff(matrix.indptr), 1)
        self.peers = {
            cluster: _Peers(ratings, members, self.means[members], settings)
            for cluster, members in pd.Series(self.clusters).groupby(self.clusters).indices.items()
        }

    def scores(self, students: Array) -> Array:
        """Equation 4's rating of every course. For enrolments, the neighbours' summed similarity
        over their number. NO_EVIDENCE where no neighbour took the course."""
        scores = np.empty((len(students), self.courses), np.float32)
        clusters = self.clusters[students]
        for cluster in np.unique(clusters).tolist():
            peers, rows = self.peers[cluster], np.flatnonzero(clusters == cluster)
            step = max(1, _MOST_SIMILARITIES // len(peers.members))
            for some in (rows[start : start + step] for start in range(0, len(rows), step)):
                scores[some] = peers.scores(np.searchsorted(peers.members, students[some]))
        return scores


class _Peers:
    """One cluster's ratings, by student and by course. A student is a position in `members`."""

    def __init__(
        self, ratings: Ratings, members: Array, means: Array, settings: Neighbours
    ) -> None:
        self.members, self.means, self.settings = members, means, settings
        self.attributes, self.explicit = settings.attributes[members], ratings.explicit
        matrix = ratings.matrix[members]
        rows = rows_of(matrix)
        self.deviations = self.compared = with_values(matrix, matrix.data - means[rows])
        self.norms: Array = np.zeros(0)
        if settings.similarity == "cosine" or not self.explicit:
            # A rating of 0 must not look like no rating.
            low, high = ratings.scale
            middle = np.float32((low + high) / 2 if low <= 0 else 0)
            self.compared = with_values(matrix, matrix.data - middle)
            self.norms = np.bincount(rows, self.compared.data**2, len(members)).astype(float)
        self.raters = self.compared.tocsc()

    def similarities(self, students: Array) -> Array:
        """Each of these students' similarity to every member; 0 to themselves."""
        sides = _parts(self.compared), _parts(self.raters)
        found: Array = _similarities(students, *sides, self.norms)
        if self.attributes.shape[1]:
            found *= 1 - ATTRIBUTE_SHARE
            found += ATTRIBUTE_SHARE * (self.attributes[students] @ self.attributes.T)
        found[np.arange(len(students)), students] = 0
        return found

    def scores(self, students: Array) -> Array:
        count, (peers, courses) = self.settings.count, self.deviations.shape
        similar = self.similarities(students)
        # A positive float sorts as its bits do; beside them, the student breaks ties.
        keys = similar.view(np.int32).astype(np.int64) << 32 | np.arange(peers)[::-1]
        keys.sort(axis=1)
        nearest = keys[:, ::-1][:, : count if self.settings.neighbourhood == "student" else peers]
        sums, weights = _lend(nearest, similar, _parts(self.deviations), count, courses)
        known = weights > 0
        if not self.explicit:
            return np.where(known, weights / np.float32(count), NO_EVIDENCE)
        np.divide(sums, weights, out=sums, where=known)
        return np.where(known, sums + self.means[students, None].astype(np.float32), NO_EVIDENCE)


def _parts(matrix: csr_array | csc_array) -> _Sparse:
    return matrix.indptr, matrix.indices, matrix.data


@njit(cache=True, nogil=True, fastmath=True)
def _similarities(students: Array, by_student: _Sparse, by_course: _Sparse, norms: Array) -> Array:
    """Cosines with these squared `norms`; without them, correlations over the shared courses."""
    (starts, columns, values), (rater_starts, raters, rater_values) = by_student, by_course
    count = len(starts) - 1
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
    keys: Array, similar: Array, rated: _Sparse, most: int, count: int
) -> tuple[Array, Array]:
    """For each course, its `most` nearest raters' weighted deviations and weights, summed."""
    starts, courses, deviations = rated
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
