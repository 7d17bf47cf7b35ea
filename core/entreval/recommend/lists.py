"""Picking each student's best courses, among those that are open to them."""

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from entreval.recommend.catalogue import Catalogue
from entreval.recommend.ratings import Array

NO_EVIDENCE = np.float32(-1e30)
"""The score of a course about which a method has nothing to say. Popularity then decides."""


def best_courses(
    scores: Array, taken: csr_array, catalogue: Catalogue, popularity: Array, top: int
) -> Array:
    """Each row's `top` courses, best first, padded with -1. A tie goes to the more popular."""
    chosen = np.full((len(scores), min(top, scores.shape[1])), -1, np.int32)
    rules = catalogue.offered, catalogue.need_starts, catalogue.needs
    _choose(scores, taken.indptr, taken.indices, *rules, popularity, chosen)
    return chosen


@njit(cache=True, nogil=True)
def _choose(
    scores: Array,
    starts: Array,
    taken: Array,
    offered: Array,
    need_starts: Array,
    needs: Array,
    popularity: Array,
    chosen: Array,
) -> None:
    count, top = scores.shape[1], chosen.shape[1]
    has = np.zeros(count + 1, np.bool_)  # the last stands for an unknown course, -1
    for row in range(len(scores)):
        own, score, best = taken[starts[row] : starts[row + 1]], scores[row], chosen[row]
        has[own] = True
        filled, bar = 0, -np.inf
        for course in range(count):
            if score[course] < bar or has[course] or not offered[course]:
                continue
            at = filled
            while at and _beats(course, best[at - 1], score, popularity):
                at -= 1
            if at == top or not _meets(needs[need_starts[course] : need_starts[course + 1]], has):
                continue
            filled = min(filled + 1, top)
            for later in range(filled - 1, at, -1):
                best[later] = best[later - 1]
            best[at] = course
            if filled == top:
                bar = score[best[-1]]
        has[own] = False


@njit(cache=True, nogil=True, inline="always")
def _beats(one: int, other: int, score: Array, popularity: Array) -> bool:
    return bool((score[one], popularity[one]) > (score[other], popularity[other]))


@njit(cache=True, nogil=True)
def _meets(needs: Array, has: Array) -> bool:
    met = False
    for at in range(len(needs)):
        met |= has[needs[at, 0]]
        if needs[at, 1]:
            if not met:
                return False
            met = False
    return True
