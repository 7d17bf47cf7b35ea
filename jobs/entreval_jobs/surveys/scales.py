"""Part of a survey that was given on a shorter scale than the rest: it would score too low."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from entreval.arrays import Floats, Integers
from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import _
from entreval.surveys.answers import Answers
from entreval.surveys.scales import Scale, stops_at_five
from entreval.tables.table import Table
from entreval_jobs.surveys.design import Design

_LONGER = {5: 7, 4: 5}
# A few students, or a few rows picked for a prediction, may well have no high answer.
_FEWEST_TO_TELL = 30


def _early_ends(ticked: Floats, scales: Sequence[Scale], groups: Integers) -> Integers:
    """For each row, 5 if its group stops there on seven points, 4 if there on five, else 0."""

    def total(counts: ArrayLike) -> Integers:
        return np.bincount(groups, counts).astype(np.intp)[groups]

    seven = ticked[:, [scale.points == 7 for scale in scales]]
    five = ticked[:, [scale.points == 5 and not scale.labels for scale in scales]]
    at_five = stops_at_five(*(total(c.sum(axis=1)) for c in (seven > 0, seven == 5, seven > 5)))
    fours, fives = (total(cells.any(axis=1)) for cells in (five == 4, five > 4))
    return np.select([at_five, (fours >= _FEWEST_TO_TELL) & (fives == 0)], [5, 4])


def mostly_on_five(
    table: Table, answers: Answers, ticked: Floats, institutions: pd.Series, problems: Problems
) -> bool:
    """Whether most universities stop at 5 of 7. Otherwise any that stops short is at fault."""
    ends = _early_ends(ticked, answers.scales, pd.factorize(institutions)[0])
    if ends.all():
        return False
    if np.mean(ends == 5) >= 0.5:
        return True
    for row in np.flatnonzero((ends > 0) & ~institutions.duplicated()):
        message = _(
            "This university's answers stop at {end}, while the others' run to {top}. "
            "If the scale was the same, say so with --points.",
            end=ends[row],
            top=_LONGER[ends[row]],
        )
        problems.add(message, table.place(int(row)))
    return False


def refuse_shorter_scale(
    shares: Floats, design: Design, place: Place, ends: Collection[int] = (4, 5)
) -> None:
    """A wave, or a file to predict, that stops at one of `ends`, short of the design's scale."""
    if len(shares) < _FEWEST_TO_TELL:
        return
    points = np.array([scale.points for scale in design.scales])
    turned = np.where([item.reverse for item in design.items], 1 - shares, shares)
    ticked = np.round(1 + (points - 1) * turned, 6)
    if (end := _early_ends(ticked, design.scales, np.zeros(len(shares), np.intp))[0]) in ends:
        message = _(
            "These answers stop at {end}, but the survey that they are set beside runs to {top}. "
            "Scores on two scales cannot be compared.",
            end=end,
            top=_LONGER[end],
        )
        raise InputError(Problem(message, place))
