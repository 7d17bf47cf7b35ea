"""How a score changed between a survey before a course and one after it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from entreval.arrays import Floats
from entreval.privacy import FEWEST_STUDENTS


@dataclass(frozen=True)
class Change:
    """Intervals are 95%. `effect` is Cohen's d; when paired, over the changes' own spread (d_z)."""

    paired: bool
    before_count: int
    after_count: int
    before: float
    after: float
    change: float
    change_low: float
    change_high: float
    p: float
    effect: float
    effect_low: float
    effect_high: float


def change(before: pd.Series, after: pd.Series) -> Change | None:
    """Scores indexed by student, where "" is unknown. None if either wave is too small to show.

    Students are paired if at least half of the smaller wave can be. Otherwise the waves are
    compared as two groups, by Welch's test. A student's repeated answers are averaged.
    """
    first, second = _by_student(before), _by_student(after)
    smaller = min(len(first), len(second))
    if smaller < FEWEST_STUDENTS:
        return None
    pairs = first[first.index != ""].align(second[second.index != ""], join="inner")
    if len(pairs[0]) >= max(FEWEST_STUDENTS, smaller / 2):
        return _compared(pairs[0].to_numpy(), pairs[1].to_numpy(), paired=True)
    return _compared(first.to_numpy(), second.to_numpy(), paired=False)


def _by_student(scores: pd.Series) -> pd.Series:
    scores = scores.dropna()
    known = scores.index != ""
    return pd.concat([scores[known].groupby(level=0).mean(), scores[~known]])


def _compared(before: Floats, after: Floats, *, paired: bool) -> Change:
    sizes = np.array([len(before), len(after)])
    difference = float(after.mean() - before.mean())
    if paired:
        variance, freedom = (after - before).var(ddof=1), len(after) - 1.0
        error, unit_error, cases = np.sqrt(variance / len(after)), 1 / len(after), len(after)
    else:
        variances = np.array([before.var(ddof=1), after.var(ddof=1)])
        variance, parts = variances @ (sizes - 1) / (sizes.sum() - 2), variances / sizes
        freedom = parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum() if parts.any() else 1.0
        error, unit_error, cases = np.sqrt(parts.sum()), (1 / sizes).sum(), sizes.sum()
    varies = variance > 1e-20
    effect = difference / np.sqrt(variance) if varies else np.nan
    # The large-sample error of d (Hedges and Olkin, 1985).
    effect_margin = 1.959964 * np.sqrt(unit_error + effect**2 / (2 * cases))
    margin = stdtrit(freedom, 0.975) * error
    return Change(
        paired,
        len(before),
        len(after),
        float(before.mean()),
        float(after.mean()),
        difference,
        float(difference - margin),
        float(difference + margin),
        float(2 * stdtr(freedom, -abs(difference) / error)) if varies else np.nan,
        float(effect),
        float(effect - effect_margin),
        float(effect + effect_margin),
    )
