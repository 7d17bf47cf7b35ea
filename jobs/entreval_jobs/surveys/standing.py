"""Each university's mean scores, with their intervals and ranks."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from entreval.arrays import Floats
from entreval.privacy import FEWEST_PEERS, FEWEST_STUDENTS
from entreval.scoring.grades import hundredths, ranks_of
from entreval_jobs.surveys.checks import Findings

_DRAWS = 2000


def _means(grouped: "pd.api.typing.DataFrameGroupBy") -> tuple[Floats, Floats, Floats]:
    """Counts, means and standard errors, by group and score; NaN for a group too small to show."""
    counts = grouped.count().to_numpy(float)
    shown = np.where(counts >= FEWEST_STUDENTS, counts, np.nan)
    means = np.where(np.isnan(shown), np.nan, grouped.mean().to_numpy())
    return shown, means, grouped.std().to_numpy() / np.sqrt(shown)


def _ranks(means: Floats, errors: Floats, rng: np.random.Generator) -> Floats:
    """Each rank with its 90% interval, from drawing every mean afresh within its error."""
    ranks, shown = np.full((3, len(means)), np.nan), np.flatnonzero(~np.isnan(means))
    if len(shown) > 1:
        drawn = rng.normal(means[shown], errors[shown], (_DRAWS, len(shown)))
        places = ranks_of(hundredths(np.vstack([means[shown], drawn])), [shown])
        low, high = np.quantile(places[1:], [0.05, 0.95], axis=0, method="nearest")
        ranks[:, shown] = places[0], np.minimum(low, places[0]), np.maximum(high, places[0])
    return ranks


def standings(
    scores: pd.DataFrame, institutions: pd.Series, names: list[str], seed: int, ranked: list[bool]
) -> dict[str, list[Findings]]:
    """For each university, an entry for each column of `scores`. Intervals are 95%."""
    grouped, rng = scores.groupby(institutions.to_numpy()), np.random.default_rng(seed)
    counts, means, errors = _means(grouped)
    margins = stdtrit(counts - 1, 0.975) * errors
    found: dict[str, list[Findings]] = {name: [] for name in grouped.size().index}
    for at, name in enumerate(names):
        ranks = _ranks(
            means[:, at] if ranked[at] else np.full(len(means), np.nan), errors[:, at], rng
        )
        peers = int((~np.isnan(means[:, at])).sum())
        province = scores.iloc[:, at].mean() if peers > FEWEST_PEERS else np.nan
        for row, entries in enumerate(found.values()):
            mean, margin = means[row, at], margins[row, at]
            places = [None if np.isnan(place) else int(place) for place in ranks[:, row]]
            entries.append(
                {
                    "name": name,
                    "score": np.nan if np.isnan(mean) else int(hundredths(np.array(mean))) / 100,
                    "low": float(np.clip(mean - margin, 0, 100)),
                    "high": float(np.clip(mean + margin, 0, 100)),
                    **dict(zip(("rank", "rank_low", "rank_high"), places, strict=True)),
                    "ranked": peers,
                    "province": province,
                }
            )
    return found
