"""GA-BP, plain BP and a logit on the same held-out rows, and the best of them."""

from dataclasses import dataclass

import numpy as np

from entreval.arrays import Floats, Mask
from entreval.surveys.learning import Settings, learn
from entreval.surveys.logit import Logit, fit_logit
from entreval.surveys.metrics import FOLDS, auc, stratified_folds
from entreval.surveys.network import Network
from entreval.surveys.patterns import answered_mean, filled
from entreval.surveys.predictor import Predictor

METHODS = ("ga-bp", "bp", "logit")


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
    usual = np.nan_to_num(answered_mean(answers, 0))
    inputs = filled(answers, usual)
    folds = stratified_folds(answers, outcome, np.random.default_rng(seed))
    held_out = {method: np.full(len(outcome), np.nan) for method in METHODS}

    def fitted(method: str, rows: Mask) -> Logit | Network:
        if method == "logit":
            return fit_logit(inputs[rows], outcome[rows])
        settings = Settings(hidden, generations=0) if method == "bp" else Settings(hidden)
        return learn(inputs[rows], outcome[rows], settings, np.random.default_rng(seed))[0]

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
