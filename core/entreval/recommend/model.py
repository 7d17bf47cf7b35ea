"""A fitted recommender: predicting ratings, and listing courses, for any students."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from entreval.clusters.attributes import Encoder
from entreval.recommend.blocks import block_size, in_blocks
from entreval.recommend.catalogue import Catalogue
from entreval.recommend.cohorts import Cohorts, members
from entreval.recommend.factors import Factors
from entreval.recommend.links import Links
from entreval.recommend.lists import NO_EVIDENCE, best_courses
from entreval.recommend.neighbours import Neighbours, NeighbourSearch
from entreval.recommend.ratings import Array, Ratings, entries, rows_of
from entreval.recommend.reasons import Basis, Ground, basis, reason
from entreval.threads import one_blas_thread

_FRAME_ROWS = 500_000


@dataclass(frozen=True)
class Audience:
    """Students to serve: each one's row in the model or -1, cohort, and factors."""

    rows: Array
    cohorts: Array
    factors: Array
    opted_out: Array
    personal: Array
    """Whether their own record is used."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, at: slice | Array) -> Audience:
        return Audience(*(part[at] for part in vars(self).values()))


@dataclass(frozen=True)
class Lists:
    """A row for each student, best course first, padded with course -1."""

    courses: Array
    scores: Array
    grounds: Array


@dataclass(frozen=True, eq=False)
class Model:
    """`links` rank if there are any, else `neighbours`, else `factors`."""

    method: str
    ratings: Ratings
    catalogue: Catalogue
    encoder: Encoder
    opted_out: Array
    cohorts: Cohorts
    cohort: Array
    factors: Factors
    links: Links | None = None
    neighbours: Neighbours | None = None

    @cached_property
    def _search(self) -> NeighbourSearch | None:
        return None if self.neighbours is None else NeighbourSearch(self.ratings, self.neighbours)

    @cached_property
    def _has_record(self) -> Array:
        record = self.ratings.matrix if self.links is None else self.ratings.taken
        return np.asarray((np.diff(record.indptr) > 0) & (self.method != "most-popular"))

    @cached_property
    def _shunned(self) -> Array:
        """For each cohort and course, whether its members like it under half as often as all do.

        Such a course is listed through the shrinkage towards everyone, so not for suiting them.
        The last row is for students of no cohort.
        """
        count, popularity = len(self.cohorts.centres), self.cohorts.popularity
        shunned = np.zeros((count + 1, len(popularity)), bool)
        if count:
            within = members(self.cohort, count).T
            sizes = within @ (np.diff(self.ratings.taken.indptr) > 0)
            rates = (within @ self.ratings.liked()).toarray() / np.maximum(sizes, 1)[:, None]
            surplus = rates - popularity / 2
            for new, taken, weights in self.catalogue.stand_ins(popularity).values():
                surplus[:, new] = (surplus[:, taken] @ weights)[:, None]
            shunned[:count] = surplus < 0
        return shunned

    def audience(
        self, rows: Array, attributes: Array | None = None, opted_out: Array | None = None
    ) -> Audience:
        """`attributes` are encoded, NaN where unknown. They count for students with no record.

        `opted_out` takes the place of what the model was told.
        """
        known = rows >= 0
        opted_out = known & self.opted_out[rows] if opted_out is None else opted_out
        personal = known & self._has_record[rows] & ~opted_out
        cohorts, factors = np.where(known, self.cohort[rows], -1), self.factors.students[rows]
        factors[~known | opted_out] = self.factors.newcomer[0]
        if attributes is not None:
            described = ~personal & ~opted_out & ~np.isnan(attributes).all(axis=1)
            cohorts[described] = self.cohorts.place(attributes[described])
            about = self.encoder.centred(attributes[described])
            factors[described] = self.factors.of_newcomers(about)
        cohorts[opted_out] = -1
        return Audience(rows, cohorts, factors, opted_out, personal)

    def newcomers(self, cohorts: Array) -> Audience:
        """A new student of each of these cohorts."""
        return replace(self.audience(np.full(len(cohorts), -1)), cohorts=cohorts)

    def _taken(self, rows: Array) -> csr_array:
        taken = self.ratings.taken[np.maximum(rows, 0)]
        return taken if (rows >= 0).all() else entries(taken, (rows >= 0)[rows_of(taken)])

    def _personal_scores(self, audience: Audience) -> Array:
        if self._search is not None:
            return self._search.scores(audience.rows)
        predicted = self.factors.table(audience.factors)
        if self.links is None:
            return predicted
        taken = self._taken(audience.rows)
        return self.links.scores(taken, audience.cohorts, self.ratings.liking(predicted))

    def scores(self, audience: Audience) -> Array:
        """Every course's score for each student."""
        if len(audience) and audience.personal.all():
            return self._personal_scores(audience)
        scores: Array = self.cohorts.tastes[audience.cohorts]
        scores[scores == 0] = NO_EVIDENCE
        if audience.personal.any():
            scores[audience.personal] = self._personal_scores(audience[audience.personal])
        return scores

    def predict(self, audience: Audience, students: Array, courses: Array) -> Array:
        """A rating for each position in `audience` and course; course -1 is unheard of."""
        if not self.ratings.explicit:
            scores = self._scores_of_pairs(audience, students, courses)
            return np.asarray(np.clip(scores, 0, 1), float)
        predicted = np.zeros(len(students))
        for start in range(0, len(students), _FRAME_ROWS):
            some = slice(start, start + _FRAME_ROWS)
            predicted[some] = self.factors.pairs(audience.factors[students[some]], courses[some])
        if self._search is not None:
            pairs = np.flatnonzero(audience.personal[students])
            found = self._scores_of_pairs(audience, students[pairs], courses[pairs])
            means = self._search.means[audience.rows[students[pairs]]]
            predicted[pairs] = np.where(found > NO_EVIDENCE, found, means)
        return np.clip(predicted, *self.ratings.scale)

    def _scores_of_pairs(self, audience: Audience, students: Array, courses: Array) -> Array:
        asked, positions = np.unique(students, return_inverse=True)
        order = np.argsort(positions, kind="stable")
        ordered, found = positions[order], np.empty(len(students), np.float32)

        def fill(block: slice) -> None:
            pairs = order[slice(*np.searchsorted(ordered, [block.start, block.stop]))]
            scores = self.scores(audience[asked[block]])
            found[pairs] = scores[positions[pairs] - block.start, courses[pairs]]

        with one_blas_thread():
            list(in_blocks(fill, len(asked), self._block_size()))
        return np.where(courses >= 0, found, NO_EVIDENCE)

    def _block_size(self) -> int:
        size = block_size(len(self.ratings.courses))
        # A search is slow enough to share out in small blocks, of a few students for each cluster.
        return size if self._search is None else min(size, 64 * len(self._search.peers))

    def lists(self, audience: Audience, top: int) -> Lists:
        def listed(block: slice) -> Lists:
            return self._lists(audience[block], top)

        with one_blas_thread():
            parts = list(in_blocks(listed, len(audience), self._block_size()))
        parts = parts or [listed(slice(0))]
        return Lists(*map(np.vstack, zip(*(vars(part).values() for part in parts), strict=True)))

    def _lists(self, audience: Audience, top: int) -> Lists:
        scores, taken = self.scores(audience), self._taken(audience.rows)
        popularity, personal = self.cohorts.popularity, audience.personal[:, None]
        courses = best_courses(scores, taken, self.catalogue, popularity, top)
        scores = np.take_along_axis(scores, courses, axis=1)
        own: Array | Ground = Ground.FACTORS if self._search is None else Ground.NEIGHBOURS
        if self.links is not None:
            own = self.links.strongest(taken, audience.cohorts, courses)
        silent = scores == NO_EVIDENCE
        general = silent
        if not personal.all():
            general = silent | (~personal & self._shunned[audience.cohorts[:, None], courses])
        cases = [
            (general & (popularity[courses] == 0), Ground.UNTRIED),
            (audience.opted_out[:, None], Ground.OPTED_OUT),
            (general | (self.method == "most-popular"), Ground.POPULAR),
            (personal, own),
            (audience.cohorts[:, None] >= 0, Ground.COHORT),
        ]
        conditions, choices = zip(*cases, strict=True)
        grounds = np.select(conditions, choices, Ground.NO_RECORD).astype(np.int32)
        if self.links is None:  # the score is then a predicted rating
            scores = np.where(personal, np.clip(scores, *self.ratings.scale), scores)
        lowest = min(0, self.ratings.scale[0]) if self.links is None else 0
        return Lists(courses, np.where(silent, lowest, scores), grounds)

    def frames(self, names: pd.Index, audience: Audience, top: int) -> Iterator[pd.DataFrame]:
        """The students' lists as tables, a bounded number of rows at a time."""
        step = max(1, _FRAME_ROWS // min(top, len(self.ratings.courses)))
        for start in range(0, max(1, len(audience)), step):
            some = slice(start, start + step)
            yield self._frame(names[some], self.lists(audience[some], top))

    def explained(self, courses: Array, grounds: Array) -> tuple[Array, list[str], list[Basis]]:
        """A code for each listed course, then each code's reason and basis."""
        catalogue, labels = self.catalogue, [*self.catalogue.categories, ""]
        new = (self.cohorts.popularity[courses] == 0) & (catalogue.category[courses] >= 0)
        categories = np.where(new, catalogue.category[courses], len(labels) - 1)
        codes, kinds = pd.factorize(grounds.astype(np.int64) * len(labels) + categories)
        why = [divmod(kind, len(labels)) for kind in kinds.tolist()]
        words = [reason(g, labels[c], catalogue.names, self.cohorts.attributes) for g, c in why]
        return codes, words, [basis(ground) for ground, _category in why]

    def _frame(self, names: pd.Index, lists: Lists) -> pd.DataFrame:
        students, places = np.nonzero(lists.courses >= 0)
        courses = lists.courses[students, places]
        codes, words, bases = self.explained(courses, lists.grounds[students, places])
        columns = {
            "student": names.take(students),
            "course": self.ratings.courses.take(courses),
            "rank": places + 1,
            "score": lists.scores[students, places].astype(float).round(6),
            "reason": pd.Index(words, dtype="str").take(codes),
            "basis": pd.Index(bases, dtype="str").take(codes),
        }
        return pd.DataFrame(columns)
