"""Grades and ranks. Both follow the score as published, in hundredths of a point."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.language import N_

GRADES = (N_("very good"), N_("good"), N_("general"), N_("poor"), N_("very poor"))
GRADE_SCORES = (100.0, 75.0, 50.0, 25.0, 0.0)
CUTOFFS = (87.5, 62.5, 37.5, 12.5)

Hundredths = NDArray[np.uint16]


def hundredths(scores: NDArray[np.floating[Any]]) -> Hundredths:
    """Rounded half up, as a reader would: the nudge keeps 62.495 from being 62.49499...."""
    rounded: Hundredths = (np.clip(scores, 0, 100) * 100 + (0.5 + 1e-7)).astype(np.uint16)
    return rounded


def two_decimals(scores: Floats) -> Floats:
    """Scores as published; NaN stays NaN."""
    return np.where(np.isnan(scores), np.nan, hundredths(np.nan_to_num(scores)) / 100)


def grades_of(published: Hundredths, cutoffs: Sequence[float]) -> NDArray[np.uint8]:
    """Each score's place in `GRADES`. A score on a cut-off takes the better grade."""
    grades = np.zeros(published.shape, np.uint8)
    for cutoff in hundredths(np.array(cutoffs)):
        grades += published < cutoff
    return grades


def ranks_of(published: Hundredths, groups: Sequence[NDArray[np.intp]]) -> NDArray[np.uint16]:
    """Ranks along each row, within each group of columns. Ties share one: 1, 2, 2, 4.

    An array of `groups` is one group's columns, or has a row for each of several groups.
    """
    if len(groups) == 1 and groups[0].size == groups[0].shape[-1]:
        return _ranks(published)
    ranks = np.empty_like(published)
    for members in groups:
        scores = published.take(members, axis=1)
        ranks[:, members] = _ranks(scores.reshape(-1, members.shape[-1])).reshape(scores.shape)
    return ranks


def _ranks(published: Hundredths) -> NDArray[np.uint16]:
    # Sorting each score with its column packed under it is several times faster than argsort.
    rows, count = published.shape
    keys = (~published).astype(np.uint32, order="C")
    keys <<= 16
    keys |= np.arange(count, dtype=np.uint32)
    keys.sort(axis=1)
    scores = keys >> 16
    places = np.ones((rows, count), np.uint16)
    steps = scores[:, 1:] != scores[:, :-1]
    np.multiply(steps, np.arange(2, count + 1, dtype=np.uint16), out=places[:, 1:])
    ranks = np.empty(rows * count, np.uint16)
    starts = np.arange(rows)[:, None] * count
    ranks[(keys & 0xFFFF) + starts] = np.maximum.accumulate(places, axis=1)
    return ranks.reshape(rows, count)
