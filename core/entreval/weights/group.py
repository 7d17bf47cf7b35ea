"""One set of siblings, weighed by several experts: by pairwise judgments, or by ratings."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from entreval.arrays import Floats, Mask, aligned, entropy, shares
from entreval.errors import InputError
from entreval.language import _
from entreval.weights import pairwise
from entreval.weights.pairwise import Priorities
from entreval.weights.random_index import RandomIndex

_CELLS_AT_ONCE = 2_000_000


def _means(values: Floats, counts: Floats, otherwise: Floats) -> Floats:
    """For each row of `counts`, the mean of the experts' values, each taken that many times.

    Where none of the experts taken gave a value, `otherwise` stands in.
    """
    # einsum keeps BLAS from waking its threads for a product this thin.
    totals = np.einsum("pe,e...->p...", counts, np.nan_to_num(values))
    taken = np.einsum("pe,e...->p...", counts, 1.0 - np.isnan(values))
    means: Floats = np.where(taken > 0, totals / np.maximum(taken, 1), otherwise)
    return means


@dataclass(frozen=True, eq=False)
class Comparisons:
    """A matrix of judgments for each expert; NaN where a pair was not compared.

    An expert's gaps are filled from their own judgments where those connect, so that each expert
    has the same say on each pair. The panel's matrix is the geometric mean of the experts'.
    """

    matrices: Floats
    table: RandomIndex = "saaty-1980"

    @cached_property
    def answered(self) -> Mask:
        answered: Mask = (~np.isnan(self.matrices)).sum(axis=(1, 2)) > self.matrices.shape[1]
        return answered

    @cached_property
    def connected(self) -> Mask:
        return np.array([not pairwise.components(matrix).any() for matrix in self.matrices])

    @cached_property
    def members(self) -> list[Priorities]:
        """Each expert's own result. Its weights mean something only where they are `connected`."""
        return [pairwise.priorities(matrix, self.table) for matrix in self.matrices]

    @cached_property
    def _logs(self) -> Floats:
        filled = np.array([member.matrix for member in self.members])
        return np.log(np.where(self.connected[:, None, None], filled, self.matrices))

    @cached_property
    def pooled(self) -> Floats:
        everyone = np.ones((1, len(self.matrices)))
        pooled: Floats = np.exp(_means(self._logs, everyone, np.array(np.nan))[0])
        return pooled

    @cached_property
    def panel(self) -> Priorities:
        return pairwise.priorities(self.pooled, self.table)

    @property
    def weights(self) -> Floats:
        return self.panel.weights

    @property
    def consistency_ratio(self) -> float:
        return self.panel.consistency_ratio

    @property
    def consensus(self) -> float:
        """Goepel's (2018) consensus: 1 if all weigh alike, 0 if each favours another sibling."""
        members = zip(self.members, self.connected, strict=True)
        weights = np.array([member.weights for member, connected in members if connected])
        size = self.matrices.shape[1]
        if len(weights) < 2 or size < 2:
            return np.nan
        between = entropy(weights.mean(axis=0)) - entropy(weights).mean()
        least = np.exp(entropy(shares(np.array([9.0] + [1.0] * (size - 1))))) / size
        return float(np.clip((np.exp(-between) - least) / (1 - least), 0, 1))

    def reweigh(self, counts: Floats) -> Floats:
        """The weights of each panel that takes the experts `counts[panel]` times."""
        whole = np.log(self.panel.matrix)
        blocks = np.array_split(counts, len(counts) * whole.size // _CELLS_AT_ONCE + 1)
        return np.concatenate(
            [pairwise.principal_vector(np.exp(_means(self._logs, b, whole))) for b in blocks]
        )


@dataclass(frozen=True, eq=False)
class Ratings:
    """Each expert's importance for each sibling; NaN where none was given.

    The matrix of ratios of mean ratings has those means as its eigenvector, and is always
    consistent. So the experts' agreement is the only check that means anything.
    """

    ratings: Floats

    @cached_property
    def answered(self) -> Mask:
        return np.asarray((~np.isnan(self.ratings)).any(axis=1))

    @property
    def weights(self) -> Floats:
        return shares(np.nanmean(self.ratings, axis=0))

    @property
    def concordance(self) -> float:
        """Kendall's W, corrected for ties, among the experts who rated every sibling."""
        ranks = pd.DataFrame(self.ratings).dropna().rank(axis=1).to_numpy()
        ranks = ranks - (ranks.shape[1] + 1) / 2
        spread = len(ranks) * (ranks**2).sum()
        return (
            float((ranks.sum(axis=0) ** 2).sum() / spread) if len(ranks) > 1 and spread else np.nan
        )

    def reweigh(self, counts: Floats) -> Floats:
        return shares(_means(self.ratings, counts, np.nanmean(self.ratings, axis=0)))


def ahp_group(
    matrices: Iterable[ArrayLike], random_index: RandomIndex = "saaty-1980"
) -> Comparisons:
    """Pool experts' matrices. The result has `weights`, `consensus`, `panel` and `members`.

    DataFrames are matched by their labels, in the order of the first one's rows.
    """
    given = list(matrices)
    ordered = (aligned(aligned(matrix, given[0]), given[0], "columns") for matrix in given)
    checked = [pairwise.reciprocal(matrix) for matrix in ordered]
    if len({len(matrix) for matrix in checked}) != 1:
        raise InputError(_("Give one matrix for each expert, all of one size."))
    comparisons = Comparisons(np.array(checked), random_index)
    pairwise.require_connected(comparisons.pooled)
    return comparisons
