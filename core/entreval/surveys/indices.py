"""A fitted quality model as plain arrays: what is saved, and what predicts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.surveys.logit import Logit
from entreval.surveys.patterns import distinct_rows, filled
from entreval.trees.tree import Tree


@dataclass(frozen=True)
class Indices:
    """A forest for each topic, over the columns in `groups`, and the logit on their indices."""

    groups: Sequence[Sequence[int]]
    forests: Sequence[Tree]
    logit: Logit
    usual_answers: Floats
    usual_indices: Floats

    def of(self, answers: Floats) -> Floats:
        """Each respondent's index for each topic; NaN if they answered none of its items."""
        from entreval.trees.prediction import predict_proba  # numba, which training can do without

        indices = np.empty((len(answers), len(self.groups)))
        for at, (group, trees) in enumerate(zip(self.groups, self.forests, strict=True)):
            patterns, ids = distinct_rows(answers[:, group])
            index = predict_proba(trees, filled(patterns, self.usual_answers[list(group)]))[:, 1]
            indices[:, at] = np.where(np.isnan(patterns).all(axis=1), np.nan, index)[ids]
        return indices

    def total(self, indices: Floats) -> Floats:
        """The total quality (TQE). A topic left blank counts as the usual index."""
        return self.logit.probability(np.where(np.isnan(indices), self.usual_indices, indices))

    def arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {
            "logit": self.logit.weights,
            "usual_answers": self.usual_answers,
            "usual_indices": self.usual_indices,
        }
        for at, trees in enumerate(self.forests):
            arrays |= trees.arrays(f"topic{at}/")
        return arrays

    @classmethod
    def from_arrays(
        cls, groups: Sequence[Sequence[int]], arrays: Mapping[str, NDArray[Any]]
    ) -> Indices:
        forests = [Tree.from_arrays(arrays, f"topic{at}/") for at in range(len(groups))]
        logit = Logit(arrays["logit"])
        return cls(groups, forests, logit, arrays["usual_answers"], arrays["usual_indices"])
