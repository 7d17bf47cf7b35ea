"""GA-BP, plain BP and a logit on the same held-out rows, and the best of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats, Mask
from entreval.surveys.logit import Logit, fit_logit
from entreval.surveys.metrics import FOLDS, auc, stratified_folds
from entreval.surveys.network import Network
from entreval.surveys.patterns import answered_mean, filled

METHODS = ("ga-bp", "bp", "logit")


@dataclass(frozen=True)
class Predictor:
    """A trained model, and the answers that stand in where a respondent gave none."""

    model: Logit | Network
    usual_answers: Floats

    def probability(self, answers: Floats) -> Floats:
        return self.model.probability(filled(answers, self.usual_answers))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"usual_answers": self.usual_answers, **vars(self.model)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Predictor":
        weights = arrays["weights"]
        model = Network(arrays["ends"], weights) if "ends" in arrays else Logit(weights)
        return cls(model, arrays["usual_answers"])


@dataclass(frozen=True)
class Comparison:
    """`held_out` has each method's probabilities; all of them have one for the `tested` rows."""

    held_out: dict[str, Floats]
    tested: Mask
    best: str
    predictor: Predictor


def compare(
    answers: Floats, outcome: Mask, seed: int, *, hidden: int, enough: int, every_row: bool
) -> Comparison:
    """Test the methods on as many of five folds as hold `enough` rows; refit the best on all.

    With `every_row`, the best goes on through the other folds.
    """
    from entreval.surveys.gabp import GABPClassifier

    usual = np.nan_to_num(answered_mean(answers, 0))
    inputs = filled(answers, usual)
    folds = stratified_folds(answers, outcome, np.random.default_rng(seed))
    held_out = {method: np.full(len(outcome), np.nan) for method in METHODS}

    def fitted(method: str, rows: Mask) -> Logit | Network:
        if method == "logit":
            return fit_logit(inputs[rows], outcome[rows])
        network = GABPClassifier(hidden, random_state=seed)
        if method == "bp":
            network.set_params(generations=0)
        return network.fit(inputs[rows], outcome[rows]).networks_[0]

    def test(method: str, fold: int) -> None:
        rows = folds == fold
        held_out[method][rows] = fitted(method, ~rows).probability(inputs[rows])

    # A rare outcome needs more folds, to put twenty of its rows to the test.
    rare = min(outcome.sum(), (~outcome).sum())
    shared = min(FOLDS, int(np.ceil(FOLDS * max(enough / len(outcome), 20 / rare))))
    for method in METHODS:
        for fold in range(shared):
            test(method, fold)
    tested = folds < shared
    best = max(reversed(METHODS), key=lambda m: auc(outcome[tested], held_out[m][tested]))
    for fold in range(shared, FOLDS if every_row else 0):
        test(best, fold)
    return Comparison(held_out, tested, best, Predictor(fitted(best, folds >= 0), usual))
