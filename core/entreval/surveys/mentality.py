"""The two-level fuzzy evaluation of a student: factors into sets, and sets into the whole."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from entreval.arrays import Floats
from entreval.scoring.fuzzy import Operator, membership_of
from entreval.scoring.grades import GRADE_SCORES
from entreval.scoring.hierarchy import Hierarchy

_BLOCK = 4096


@dataclass(frozen=True)
class Profiles:
    """`scores` has the whole and then each set, from 0 to 100; NaN where nothing was answered."""

    scores: Floats
    membership: Floats
    """The whole's membership of each grade, from very good to very poor."""


def profiles(
    shares: Floats,
    groups: Sequence[Sequence[int]],
    weights: Sequence[float],
    operator: Operator = "weighted-average",
) -> Profiles:
    """Evaluate answers that run from 0 to 1. A set weighs as much as its factors together.

    An unanswered factor gives its weight to the others in its set.
    """
    sets = {item: at for at, group in enumerate(groups, 1) for item in group}
    tree = Hierarchy((-1, *[0] * len(groups), *(sets[item] for item in range(len(weights)))))
    node_weights = tree.sums(np.array(weights, float))
    scores = np.empty((len(shares), len(groups) + 1))
    membership = np.empty((len(shares), len(GRADE_SCORES)))
    for start in range(0, len(shares), _BLOCK):
        rows = slice(start, start + _BLOCK)
        local = tree.local_weights(node_weights, ~np.isnan(shares[rows]))
        grades = tree.memberships(local, membership_of(100 * shares[rows]), operator)
        grades = grades[:, : len(groups) + 1]
        scores[rows] = np.where(grades.any(axis=-1), grades @ GRADE_SCORES, np.nan)
        membership[rows] = grades[:, 0]
    return Profiles(scores, membership)
