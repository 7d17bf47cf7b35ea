"""Ranking courses by links between them: EASE (Steck, 2019).

Whether a student took each course is regressed on their other courses and their cohort, in closed
form. A score is then a sum of links, one from each of those, and the largest is its reason.
As in Steck's denoising variant (2020), a ridge that grows with a course's enrolment takes the place
of EASE's constraint on the diagonal. Its strength is chosen on held-out enrolments.
"""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import njit
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse import csr_array

from entreval.recommend.blocks import block_size, in_blocks
from entreval.recommend.catalogue import Catalogue
from entreval.recommend.cohorts import members
from entreval.recommend.lists import NO_EVIDENCE, best_courses
from entreval.recommend.metrics import ndcg
from entreval.recommend.ratings import Array, entries, with_values
from entreval.threads import one_blas_thread

MOST_LINKED = 8000
"""Links cost the square of the courses, so only this many, the most taken, get them."""
FROM_COHORT = -1
_WORTH_THREADS = 2000
_HELD_SHARE = 0.2
_TRIAL_STUDENTS = 3000
_STEP, _MOST_STEPS = 2.0, 6


@dataclass(frozen=True)
class Links:
    weights: Array
    """A row for each linked course, then each cohort, then zeros. A column for each linked course,
    then each category with new courses, then zeros."""
    row: Array
    column: Array
    """Each course's row and column; -1 is the zeros."""
    ridge: float

    def _cohort_rows(self, cohorts: Array) -> Array:
        return np.where(cohorts >= 0, cohorts + self.row.max() + 1, -1)

    def scores(self, taken: csr_array, cohorts: Array, liking: Array | None = None) -> Array:
        """Each course's summed links, times `liking`, which they overwrite."""
        scores = np.ones((len(cohorts), len(self.row)), np.float32) if liking is None else liking
        sources = taken.indptr, self.row[taken.indices], self._cohort_rows(cohorts)
        _sum_links(self.weights, *sources, self.column, scores)
        return scores

    def strongest(self, taken: csr_array, cohorts: Array, lists: Array) -> Array:
        """For each listed course, the taken course with the largest link to it; or FROM_COHORT, if
        the cohort's link outweighs those of all the taken courses together."""
        sources = taken.indptr, taken.indices, self.row, self._cohort_rows(cohorts)
        return np.asarray(_strongest(self.weights, *sources, self.column[lists]))


@njit(cache=True, nogil=True, fastmath=True)
def _sum_links(
    weights: Array, starts: Array, rows: Array, cohorts: Array, columns: Array, scores: Array
) -> None:
    total = np.empty(weights.shape[1], np.float32)
    for student in range(len(scores)):
        total[:] = weights[cohorts[student]]
        for at in range(starts[student], starts[student + 1]):
            links = weights[rows[at]]
            for j in range(len(total)):
                total[j] += links[j]
        own = scores[student]
        for course in range(len(own)):
            linked = total[columns[course]]
            own[course] = linked * own[course] if linked > 1e-7 else NO_EVIDENCE


@njit(cache=True, nogil=True)
def _strongest(
    weights: Array, starts: Array, taken: Array, row: Array, cohorts: Array, columns: Array
) -> Array:
    found = np.full(columns.shape, FROM_COHORT, np.int32)
    for student in range(len(columns)):
        for place, column in enumerate(columns[student]):
            most, total, strongest = 0.0, 0.0, FROM_COHORT
            for course in taken[starts[student] : starts[student + 1]]:
                link = weights[row[course], column]
                total += link
                if link > most:
                    most, strongest = link, course
            if total >= weights[cohorts[student], column]:
                found[student, place] = strongest
    return found


def _gram(inputs: csr_array) -> Array:
    """XᵀX. A student with many courses counts for less in each of their many pairs."""
    sizes = np.diff(inputs.indptr)
    weights = np.repeat((np.maximum(sizes, 1) ** -0.5).astype(np.float32), sizes)
    gram = np.zeros((inputs.shape[1], inputs.shape[1]), np.float32)
    transposed = with_values(inputs, weights).T.tocsr()

    def fill(block: slice) -> None:
        gram[block] = (transposed[block] @ inputs).toarray()

    list(in_blocks(fill, len(gram), 512))
    return gram


def _regress(gram: Array, courses: int, ridge: float) -> Array:
    """The links from every input to the first `courses`, none from a course to itself."""
    sizes = np.diag(gram)
    inverse = gram.copy().T
    penalties = ridge * (sizes + sizes[:courses].mean()) + 1e-6
    inverse[np.diag_indices_from(inverse)] += penalties
    with nullcontext() if len(gram) > _WORTH_THREADS else one_blas_thread():
        inverse = lapack.spotrf(inverse, overwrite_a=True)[0]
        inverse = lapack.spotri(inverse, overwrite_c=True)[0].T
    np.fill_diagonal(inverse, 0)
    links = np.zeros((len(gram) + 1, courses + 1), np.float32)
    np.add(inverse[:, :courses], inverse.T[:, :courses], out=links[:-1, :-1])
    links[:-1, :-1] *= -penalties[:courses]
    return links


def fit_links(
    taken: csr_array, cohorts: Array, count: int, catalogue: Catalogue, seed: int
) -> Links:
    """`cohorts` has each student's cohort, of `count`, or -1."""
    enrolments = np.bincount(taken.indices, minlength=taken.shape[1])
    linked = np.argsort(-enrolments, kind="stable")[: min(MOST_LINKED, (enrolments > 0).sum())]
    linked.sort()
    row = np.full(taken.shape[1], -1, np.int32)
    row[linked] = np.arange(len(linked))
    chosen = with_values(taken, np.ones(taken.nnz, np.float32))[:, linked]
    cohorts = np.where(np.diff(chosen.indptr) > 0, cohorts, -1)
    gram, ridge = _tuned(chosen, cohorts, count, seed)
    weights, column = _regress(gram, len(linked), ridge), row.copy()
    del gram
    mixes: list[Array] = []
    for new, others, shares in catalogue.stand_ins(enrolments).values():
        column[new] = len(linked) + len(mixes)
        mixes.append((weights[:, row[others]] @ shares).astype(np.float32))
    if mixes:
        weights = np.column_stack([weights[:, :-1], *mixes, weights[:, -1]])
    return Links(weights, row, column, ridge)


def _tuned(taken: csr_array, cohorts: Array, count: int, seed: int) -> tuple[Array, float]:
    """The Gram matrix of all the students, and the ridge that ranks held-out courses best."""
    random, courses = np.random.default_rng(seed), taken.shape[1]

    def gram_of(part: csr_array, rows: Array) -> Array:
        return _gram(sparse.hstack([part, members(cohorts[rows], count)], format="csr"))

    active = random.permutation(np.flatnonzero(np.diff(taken.indptr)))
    tried, rest = np.sort(active[:_TRIAL_STUDENTS]), np.sort(active[_TRIAL_STUDENTS:])
    others, theirs = gram_of(taken[rest], rest), taken[tried]
    # Few students give a noisy verdict, and few courses a cheap one: then try several folds.
    repeats = int(np.clip(min(_TRIAL_STUDENTS // len(tried), 1500 // courses), 1, 1 / _HELD_SHARE))
    folds = (random.random(theirs.nnz) / _HELD_SHARE).astype(int)
    splits = [(entries(theirs, folds != k), entries(theirs, folds == k)) for k in range(repeats)]
    grams = [others + gram_of(kept, tried) for kept, _held in splits]

    @cache
    def quality(step: int) -> float:
        ridge, same = _STEP**step, np.arange(courses, dtype=np.int32)
        return sum(
            _found(Links(_regress(gram, courses, ridge), same, same, ridge), *split, cohorts[tried])
            for gram, split in zip(grams, splits, strict=True)
        )

    step = 0
    direction = -1 if quality(-1) > quality(0) else 1
    while abs(step) < _MOST_STEPS and quality(step + direction) > quality(step):
        step += direction
    grams.clear()
    others += gram_of(theirs, tried)
    return others, _STEP**step


def _found(links: Links, kept: csr_array, held: csr_array, cohorts: Array) -> float:
    """The summed nDCG@10 of the held-out courses."""
    popularity = kept.sum(axis=0)
    catalogue = Catalogue.bare(np.arange(len(popularity)))

    def lists(block: slice) -> Array:
        taken = kept if block.stop - block.start == len(cohorts) else kept[block]
        return best_courses(links.scores(taken, cohorts[block]), taken, catalogue, popularity, 10)

    listed = np.vstack(list(in_blocks(lists, len(cohorts), block_size(len(popularity)))))
    return float(ndcg(listed, held).sum())
