"""Whether a topic's items measure one thing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, fdtri

from entreval.arrays import Floats, floats
from entreval.errors import InputError
from entreval.language import _
from entreval.surveys.patterns import answered_mean


@dataclass(frozen=True)
class Reliability:
    """From the respondents who answered every item. A figure that cannot be had is NaN."""

    respondents: int
    alpha: float
    alpha_low: float
    alpha_high: float
    """Feldt's 95% interval."""
    kmo: float
    bartlett: float
    bartlett_df: int
    bartlett_p: float
    item_total: list[float]
    """Each item's correlation with the sum of the others."""
    alpha_without: list[float]
    looks_reversed: list[bool]


def cronbach_alpha(table: ArrayLike) -> float:
    """Raw alpha of a table with a row for each respondent. Rows with a NaN are left out."""
    values = floats(_with_nan(table), "table", 2)
    values = values[~np.isnan(values).any(axis=1)]
    if min(values.shape) < 2 or np.isinf(values).any():
        raise InputError(_("Alpha needs two items or more, and two respondents who answered all."))
    return _alpha(np.cov(values.T))


def _with_nan(table: ArrayLike) -> ArrayLike:
    """pandas' nullable columns hold NA, which NumPy will not take for a float."""
    return table.astype(object).fillna(np.nan) if hasattr(table, "convert_dtypes") else table  # type: ignore[union-attr]


def _alpha(covariance: Floats) -> float:
    items, total = len(covariance), covariance.sum()
    if items < 2 or total <= 1e-12 * covariance.trace():
        return np.nan
    return float(items / (items - 1) * (1 - covariance.trace() / total))


def reliability(values: Floats, others: Floats | None = None) -> Reliability:
    """`others` are the questionnaire's other items. They tell which of two items is reversed."""
    complete = ~np.isnan(values).any(axis=1)
    rows, items = int(complete.sum()), values.shape[1]
    if rows < 3 or items < 2:
        blank, nan = [np.nan] * items, np.nan
        return Reliability(rows, nan, nan, nan, nan, nan, 0, nan, blank, blank, [False] * items)
    covariance = np.cov(values[complete].T)
    variance = np.where(covariance.diagonal() > 1e-12, covariance.diagonal(), np.nan)
    correlation = covariance / np.sqrt(np.outer(variance, variance))
    alpha = _alpha(covariance)
    low, high = 1 - (1 - alpha) * fdtri(rows - 1, (rows - 1) * (items - 1), [0.975, 0.025])
    rest = covariance.sum() - 2 * covariance.sum(axis=1) + variance
    item_total = (covariance.sum(axis=1) - variance) / np.sqrt(
        variance * np.where(rest > 1e-12, rest, np.nan)
    )
    without = [_alpha(np.delete(np.delete(covariance, i, 0), i, 1)) for i in range(items)]
    backwards = _backwards(
        np.nan_to_num(correlation), values[complete], None if others is None else others[complete]
    )
    return Reliability(
        rows,
        alpha,
        float(low),
        float(high),
        *_factorability(correlation, rows),
        item_total.tolist(),
        without,
        backwards,
    )


def _factorability(correlation: Floats, rows: int) -> tuple[float, float, int, float]:
    """Kaiser–Meyer–Olkin's measure, then Bartlett's chi-squared with its freedom and p."""
    items = len(correlation)
    freedom = items * (items - 1) // 2
    if np.isnan(correlation).any() or (roots := np.linalg.eigvalsh(correlation))[0] < 1e-10:
        return np.nan, np.nan, freedom, np.nan
    inverse = np.linalg.inv(correlation)
    partial = inverse / np.sqrt(np.outer(inverse.diagonal(), inverse.diagonal()))
    shared, unique = (np.square(np.triu(matrix, 1)).sum() for matrix in (correlation, partial))
    statistic = float(-(rows - 1 - (2 * items + 5) / 6) * np.log(roots).sum())
    kmo = float(shared / (shared + unique)) if shared else np.nan
    return kmo, statistic, freedom, float(chdtrc(freedom, max(statistic, 0)))


def _backwards(correlation: Floats, values: Floats, others: Floats | None) -> list[bool]:
    """The items that clearly run against the rest, along the topic's first component."""
    signs = np.sign(np.linalg.eigh(correlation)[1][:, -1])
    if not (lead := signs.sum()) and others is not None and others.shape[1]:
        score = values @ signs
        lead = np.nansum((score - score.mean()) * answered_mean(others, 1))
    forward = signs * (np.sign(lead) or signs[0]) > 0
    if forward.all() or not forward.any():
        return [False] * len(signs)
    spread = np.sqrt(max(correlation[np.ix_(forward, forward)].sum(), 1e-12))
    with_forward = correlation[:, forward].sum(axis=1) / spread
    return [bool(r < -max(0.1, 2.5 / np.sqrt(len(values)))) for r in with_forward]
