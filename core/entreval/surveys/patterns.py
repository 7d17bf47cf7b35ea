"""Answers repeat, so most work can be done once for each distinct row."""

import numpy as np
import pandas as pd

from entreval.arrays import Floats, Integers


def pattern_ids(columns: Floats | Integers) -> Integers:
    """A number for each row, the same for rows that are the same, in order of first appearance."""
    ids, size = np.zeros(len(columns), np.int64), 1
    for column in columns.T:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        if size * len(distinct) >= 2**62:
            ids, seen = pd.factorize(ids)
            if (size := len(seen)) == len(ids):
                break
        ids, size = ids * len(distinct) + codes, size * len(distinct)
    return np.asarray(pd.factorize(ids)[0])


def distinct_rows(rows: Floats) -> tuple[Floats, Integers]:
    """The distinct rows, and which of them each row is."""
    ids = pattern_ids(rows)
    example = np.empty(ids.max(initial=-1) + 1, np.intp)
    example[ids] = np.arange(len(ids))
    return rows[example], ids


def answered_mean(values: Floats, axis: int) -> Floats:
    """The mean of what is not NaN; NaN where that is nothing."""
    count = (~np.isnan(values)).sum(axis=axis)
    return np.asarray(np.nansum(values, axis=axis) / np.where(count, count, np.nan))


def filled(values: Floats, fallback: Floats) -> Floats:
    """Each gap takes the mean of the respondent's other answers; if there is none, `fallback`."""
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    own = answered_mean(values, 1)[:, None]
    return np.where(gaps, np.where(np.isnan(own), fallback, own), values)
