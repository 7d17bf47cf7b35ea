"""A ridge logistic regression on standardised inputs, kept as its coefficients alone."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from entreval.arrays import Floats, Integers, Mask


@dataclass(frozen=True)
class Logit:
    """`weights` holds each input's coefficient, in the input's own units, then the intercept."""

    weights: Floats

    def probability(self, inputs: Floats) -> Floats:
        return np.asarray(expit(inputs @ self.weights[:-1] + self.weights[-1]))


def fit_logit(inputs: Floats, outcome: Mask) -> Logit:
    from sklearn import config_context
    from sklearn.linear_model import LogisticRegression

    centre, spread = inputs.mean(axis=0), inputs.std(axis=0)
    spread[spread < 1e-9] = np.inf  # an input that never varies gets no weight
    with config_context(assume_finite=True, skip_parameter_validation=True):
        model = LogisticRegression(max_iter=1000).fit((inputs - centre) / spread, outcome)
    slopes = model.coef_[0] / spread
    return Logit(np.append(slopes, model.intercept_[0] - slopes @ centre))


def held_out_logit(inputs: Floats, outcome: Mask, folds: Integers) -> Floats:
    """Each row's probability, from a logit fitted on the other folds."""
    probability = np.empty(len(outcome))
    for fold in np.unique(folds):
        test = folds == fold
        probability[test] = fit_logit(inputs[~test], outcome[~test]).probability(inputs[test])
    return probability
