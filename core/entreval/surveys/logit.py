"""A ridge logistic regression on standardised inputs, kept as its coefficients alone."""

from dataclasses import dataclass

import numpy as np

from entreval.arrays import Floats, Integers, Mask
from entreval.threads import one_blas_thread

_MOST_STEPS = 100


@dataclass(frozen=True)
class Logit:
    """`weights` holds each input's coefficient, in the input's own units, then the intercept."""

    weights: Floats

    def probability(self, inputs: Floats) -> Floats:
        return _logistic(inputs @ self.weights[:-1] + self.weights[-1])


def _logistic(odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(odds / 2)) / 2)


def _fitted(standard: Floats, outcome: Mask, start: Floats | None = None) -> Floats:
    """The optimum of scikit-learn's `LogisticRegression`, which takes longer to import than a
    survey takes to fit. This is Newton's method, with a step halved until it lowers the cost."""
    inputs = np.column_stack([standard, np.ones(len(standard))])
    ridge, signs = np.append(np.ones(standard.shape[1]), 0), np.where(outcome, -1, 1)

    def cost(weights: Floats) -> float:
        return float(np.logaddexp(0, signs * (inputs @ weights)).sum() + ridge @ weights**2 / 2)

    weights = np.zeros(len(ridge)) if start is None else start
    with one_blas_thread():
        least = cost(weights)
        for _step in range(_MOST_STEPS):
            chance = _logistic(inputs @ weights)
            gradient = (chance - outcome) @ inputs + ridge * weights
            spread = inputs * np.sqrt(chance * (1 - chance))[:, None]
            step = np.linalg.solve(spread.T @ spread + np.diag(ridge + 1e-9), gradient)
            if step @ gradient < 1e-5 * least:
                return np.asarray(weights - step)
            while (tried := cost(weights - step)) > least:
                step /= 2
            weights, least = weights - step, tried
    return weights


def _standardised(inputs: Floats) -> tuple[Floats, Floats, Floats]:
    centre = inputs.mean(axis=0)
    centred = inputs - centre
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(inputs))
    spread[spread < 1e-9] = np.inf  # an input that never varies gets no weight
    return np.divide(centred, spread, out=centred), centre, spread


def fit_logit(inputs: Floats, outcome: Mask) -> Logit:
    standard, centre, spread = _standardised(inputs)
    weights = _fitted(standard, outcome)
    slopes = weights[:-1] / spread
    return Logit(np.append(slopes, weights[-1] - slopes @ centre))


def held_out_logit(inputs: Floats, outcome: Mask, folds: Integers) -> Floats:
    """Each row's probability, from a logit fitted on the other folds.

    `inputs` is one table, or a table for each fold. A fit starts from the one before, which only
    shortens its way to the one optimum.
    """
    probability, weights = np.empty(len(outcome)), None
    shared = _standardised(inputs)[0] if inputs.ndim == 2 else None
    for fold in range(folds.max() + 1):
        standard = _standardised(inputs[fold])[0] if shared is None else shared
        test = folds == fold
        weights = _fitted(standard[~test], outcome[~test], weights)
        probability[test] = Logit(weights).probability(standard[test])
    return probability
