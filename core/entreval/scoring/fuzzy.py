"""Fuzzy comprehensive evaluation: weighing factors' memberships of the grades into one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from entreval.arrays import Floats, aligned, floats, shares
from entreval.errors import InputError
from entreval.language import _
from entreval.scoring.grades import GRADE_SCORES

Operator = Literal["weighted-average", "min-max", "product-max", "min-sum"]

_OPERATORS: dict[Operator, tuple[np.ufunc, Callable[..., Floats]]] = {
    "weighted-average": (np.multiply, np.sum),
    "min-max": (np.minimum, np.max),
    "product-max": (np.multiply, np.max),
    "min-sum": (np.minimum, np.sum),
}


@dataclass(frozen=True)
class FuzzyResult:
    """`raw` is what the operator gives; `membership` is the same, scaled to sum to 1."""

    membership: Floats
    raw: Floats

    def score(self, grade_scores: ArrayLike = GRADE_SCORES) -> float:
        """The membership's mean, where each grade stands for its score."""
        return float(self.membership @ floats(grade_scores, "grade_scores", 1))


def compose(weights: Floats, memberships: Floats, operator: Operator) -> Floats:
    """Weights (..., factors) and memberships (..., factors, grades) give (..., grades)."""
    combine, gather = _OPERATORS[operator]
    return gather(combine(weights[..., None], memberships), axis=-2)


def membership_of(scores: Floats) -> Floats:
    """Each score from 0 to 100, shared between its two neighbouring grades. NaN is in none."""
    step = GRADE_SCORES[0] - GRADE_SCORES[1]
    nearness: Floats = np.fmax(1 - np.abs(scores[..., None] - np.array(GRADE_SCORES)) / step, 0)
    return nearness


def fuzzy_evaluate(
    weights: ArrayLike, memberships: ArrayLike, operator: Operator = "weighted-average"
) -> FuzzyResult:
    """Combine a row of memberships for each factor. The weights are scaled to sum to 1.

    A Series of weights finds its rows in a DataFrame by their labels.
    """
    memberships = aligned(memberships, weights)
    weights, memberships = floats(weights, "weights", 1), floats(memberships, "memberships", 2)
    if operator not in _OPERATORS:
        choices = ", ".join(_OPERATORS)
        raise InputError(_("{name} must be one of: {choices}.", name="operator", choices=choices))
    if len(weights) != len(memberships):
        raise InputError(
            _(
                "There are {weights} weights, but {rows} rows of memberships.",
                weights=len(weights),
                rows=len(memberships),
            )
        )
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise InputError(_("Weights must be numbers from 0 up, and not all 0."))
    if not ((memberships >= 0) & (memberships <= 1 + 1e-9)).all():
        raise InputError(_("Memberships must lie between 0 and 1. Divide votes by the voters."))
    raw = compose(shares(weights), memberships, operator)
    if not raw.any():
        raise InputError(_("No factor with any weight belongs to any grade."))
    return FuzzyResult(shares(raw), raw)
