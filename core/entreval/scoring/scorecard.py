"""One year of a study, scored: every node's score, and each institution's grade and rank."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats, Integers, Mask
from entreval.errors import InputError
from entreval.language import _
from entreval.scoring.grades import Hundredths, grades_of, hundredths, ranks_of
from entreval.scoring.leaves import Leaves, leaf_memberships, score_leaves
from entreval.study.model import Study, Year
from entreval.weights.panel import Weighting, weigh, weigh_by_entropy


@dataclass(frozen=True)
class Scorecard:
    """Arrays have a row for each institution in the year's roster."""

    study: Study
    year: Year
    leaves: Leaves
    weighting: Weighting

    @property
    def provisional(self) -> bool:
        """Whether goalposts or answers are still to come. There are then no grades."""
        return bool(not self.leaves.fixed.all() or self.awaited.any())

    @cached_property
    def awaited(self) -> Mask:
        """The judged and surveyed leaves on which nobody has answered for this year."""
        silent = np.isnan(self.leaves.figures).all(axis=0) & self.leaves.applies.any(axis=0)
        return np.asarray(silent & ~self.study.measured)

    @property
    def leaf_scores(self) -> Floats:
        return self.leaves.scores

    @cached_property
    def local(self) -> Floats:
        """Each institution's own local weights, which differ where a leaf does not apply."""
        return self.weighting.tree.local_weights(self.weighting.local, self.leaves.applies)

    @cached_property
    def leaf_weights(self) -> Floats:
        tree = self.weighting.tree
        return tree.global_weights(self.local)[:, tree.leaves]

    @cached_property
    def scores(self) -> Floats:
        """A column for each node; the first is the total."""
        return self.weighting.tree.scores(self.local, self.leaf_scores)

    @cached_property
    def published(self) -> Hundredths:
        return hundredths(self.scores[:, 0])

    @cached_property
    def grades(self) -> NDArray[np.uint8]:
        return grades_of(self.published, self.study.settings.cutoffs)

    @cached_property
    def ranks(self) -> NDArray[np.uint16]:
        ranks: NDArray[np.uint16] = self.ranks_of(self.published[None])[0]
        return ranks

    @cached_property
    def order(self) -> list[int]:
        """The institutions by group and rank; ties go by code."""
        groups, ranks = self.year.roster.groups, self.ranks.tolist()
        return sorted(range(len(ranks)), key=lambda at: (groups[at], ranks[at]))

    @cached_property
    def memberships(self) -> Floats:
        """Institutions × nodes × grades, by the study's operator."""
        leaves = leaf_memberships(self.leaves, self.year)
        return self.weighting.tree.memberships(self.local, leaves, self.study.settings.operator)

    @cached_property
    def _groups(self) -> list[Integers]:
        """Peer groups of one size are stacked, so that many small ones are ranked at once."""
        groups = sorted(self.year.roster.peers.values(), key=len)
        return [np.array(list(alike)) for _size, alike in groupby(groups, len)]

    def ranks_of(self, published: Hundredths) -> NDArray[np.uint16]:
        return ranks_of(published, self._groups)


def score_year(study: Study, year: Year) -> Scorecard:
    leaves, tree = score_leaves(study, year), study.scheme.tree
    if study.settings.weighting == "entropy":
        weighting = weigh_by_entropy(tree, leaves.scores)
    else:
        weighting = weigh(tree, study.scheme.weights, study.panel)
    card = Scorecard(study, year, leaves, weighting)
    if (unscored := np.flatnonzero(card.local[:, 0] == 0)).size:
        message = _("{institution} gives n/a for every indicator, so it can have no score.")
        raise InputError(
            *(message.format(institution=year.roster.ids[at]) for at in unscored.tolist())
        )
    return card
