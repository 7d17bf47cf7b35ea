"""How well probabilities predict a yes/no outcome."""

from dataclasses import dataclass

import numpy as np

from entreval.arrays import Floats, Integers, Mask
from entreval.surveys.patterns import pattern_ids

FOLDS = 5
_Z = 1.959964
# A province tests a hundred models at once; at two errors, a few would pass by luck alone.
_ERRORS_FOR_A_FINDING = 3
_ROC_POINTS = 50
_MOST_COPIES = 10


@dataclass(frozen=True)
class Metrics:
    """A probability above one half counts as yes. The AUC's 95% interval is DeLong's."""

    rows: int
    accuracy: float
    sensitivity: float
    specificity: float
    youden: float
    kappa: float
    auc: float
    auc_low: float
    auc_high: float
    informative: bool
    """Whether the AUC is clearly above chance."""


def stratified_folds(answers: Floats, outcome: Mask, rng: np.random.Generator) -> Integers:
    """Each row's fold. Every fold gets its share of each class.

    The few rows that share a rare pattern stay together: they may be one response sent twice, and
    a model tested on a copy of a training row would seem better than it is.
    """
    ids, rows = pattern_ids(answers), np.arange(len(outcome))
    first = np.unique(ids, return_index=True)[1][ids]
    folds = _dealt(np.where(np.bincount(ids)[ids] <= _MOST_COPIES, first, rows), outcome, rng)
    if np.bincount(2 * folds + outcome, minlength=2 * FOLDS).all():
        return folds
    return _dealt(rows, outcome, rng)


def _dealt(leaders: Integers, outcome: Mask, rng: np.random.Generator) -> Integers:
    """Deal the leading rows round the folds, class by class. Other rows follow their leaders."""
    order = rng.permutation(np.flatnonzero(leaders == np.arange(len(leaders))))
    folds = np.empty(len(outcome), np.intp)
    folds[order[np.argsort(outcome[order], kind="stable")]] = np.arange(len(order)) % FOLDS
    return folds[leaders]


def _share_below(values: Floats, others: Floats) -> Floats:
    """For each value, the share of `others` below it. A tie counts as half."""
    ordered = np.sort(others)
    below = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    return below / (2 * len(others))


def auc(outcome: Mask, scores: Floats) -> float:
    return float(_share_below(np.sort(scores[outcome]), scores[~outcome]).mean())


def _placements(outcome: Mask, scores: Floats) -> tuple[Floats, Floats]:
    yes, no = scores[outcome], scores[~outcome]
    return _share_below(yes, no), _share_below(no, yes)


def _error(yes: Floats, no: Floats) -> float:
    return float(np.sqrt(yes.var(ddof=1) / len(yes) + no.var(ddof=1) / len(no)))


def predicts_better(outcome: Mask, scores: Floats, rival: Floats) -> bool:
    """Whether `scores` has the higher AUC on the same rows, by DeLong's paired test at 5%."""
    (yes, no), (rival_yes, rival_no) = _placements(outcome, scores), _placements(outcome, rival)
    return bool(yes.mean() - rival_yes.mean() > _Z * _error(yes - rival_yes, no - rival_no))


def measure(outcome: Mask, probability: Floats) -> Metrics:
    """The six metrics. Each class needs two rows."""
    said = probability > 0.5
    accuracy = float((said == outcome).mean())
    sensitivity, specificity = float(said[outcome].mean()), float(1 - said[~outcome].mean())
    chance = float(said.mean() * outcome.mean() + (1 - said.mean()) * (1 - outcome.mean()))
    yes, no = _placements(outcome, probability)
    area, error = float(yes.mean()), _error(yes, no)
    return Metrics(
        rows=len(outcome),
        accuracy=accuracy,
        sensitivity=sensitivity,
        specificity=specificity,
        youden=sensitivity + specificity - 1,
        kappa=(accuracy - chance) / (1 - chance),
        auc=area,
        auc_low=max(0.0, area - _Z * error),
        auc_high=min(1.0, area + _Z * error),
        informative=area - _ERRORS_FOR_A_FINDING * error > 0.5,
    )


def roc_curve(outcome: Mask, scores: Floats) -> tuple[Floats, Floats]:
    """False and true positive rates, at enough thresholds to draw the curve."""
    cuts = np.quantile(scores, np.linspace(1, 0, _ROC_POINTS + 1), method="nearest")
    no, yes = (np.sort(scores[side]) for side in (~outcome, outcome))
    false, true = (np.append(0, 1 - side.searchsorted(cuts) / len(side)) for side in (no, yes))
    return false, true
