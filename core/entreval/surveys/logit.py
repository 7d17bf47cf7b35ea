"""A ridge logistic regression on standardised inputs, kept as its coefficients alone."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from entreval.arrays import Floats, Integers, Mask
from entreval.surveys.blas import one_blas_thread


@dataclass(frozen=True)
class Logit:
    """`weights` holds each input's coefficient, in the input's own units, then the intercept."""

    weights: Floats

    def probability(self, inputs: Floats) -> Floats:
        return np.asarray(expit(inputs @ self.weights[:-1] + self.weights[-1]))


def _fitted(standard: Floats, outcome: Mask, start: Floats | None = None) -> Floats:
    from sklearn import config_context
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(max_iter=1000, warm_start=True)
    if start is not None:
        model.coef_, model.intercept_ = start[None, :-1], start[-1:]
    with config_context(assume_finite=True, skip_parameter_validation=True), one_blas_thread():
        model.fit(standard, outcome)
    return np.append(model.coef_, model.intercept_)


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
