"""Part of a survey that was given on a shorter scale than the rest: it would score too low."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from entreval.arrays import Floats, Integers, Mask
from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import _
from entreval.surveys.answers import Answers, low_answers_note
from entreval.surveys.scales import Scale, piles_up, stops_at_five
from entreval.tables.table import Table
from entreval.tables.text import listed
from entreval_jobs.surveys.design import Design

_LONGER = {5: 7, 4: 5}
# A few students, or a few rows picked for a prediction, may well have no high answer.
_FEWEST_TO_TELL = 30


def _early_ends(ticked: Floats, scales: Sequence[Scale], groups: Integers) -> tuple[Integers, Mask]:
    """For each row, 5 if its group stops there on seven points, 4 if it piles up there on five,
    else 0; and whether the group merely has no answer above 4.
    """

    def total(counts: ArrayLike) -> Integers:
        return np.bincount(groups, counts).astype(np.intp)[groups]

    seven = ticked[:, [scale.points == 7 for scale in scales]]
    five = ticked[:, [scale.points == 5 and not scale.labels for scale in scales]]
    at_five = stops_at_five(*(total(c.sum(axis=1)) for c in (seven > 0, seven == 5, seven > 5)))
    fours, fives = (total(cells.any(axis=1)) for cells in (five == 4, five > 4))
    at_four = (fours >= _FEWEST_TO_TELL) & (fives == 0)
    piled = piles_up(*(total((five == point).sum(axis=1)) for point in (4, 3)))
    return np.select([at_five, at_four & piled], [5, 4]), at_four & ~piled


def mostly_on_five(
    table: Table, answers: Answers, ticked: Floats, institutions: pd.Series, problems: Problems
) -> bool:
    """Whether most universities stop at 5 of 7. Otherwise any that stops short is at fault."""
    ends = _early_ends(ticked, answers.scales, pd.factorize(institutions)[0])[0]
    if ends.all():
        return False
    if np.mean(ends == 5) >= 0.5:
        return True
    for row in np.flatnonzero((ends > 0) & ~institutions.duplicated()):
        message = _(
            "This university's answers stop at {end}, while the others' run to {top}. "
            "If the scale was the same, say so with --points {top}.",
            end=ends[row],
            top=_LONGER[ends[row]],
        )
        problems.add(message, table.place(int(row)))
    return False


def _ticked(shares: Floats, design: Design) -> Floats:
    points = np.array([scale.points for scale in design.scales])
    turned = np.where([item.reverse for item in design.items], 1 - shares, shares)
    return np.asarray(np.round(1 + (points - 1) * turned, 6))


def low_answers(shares: Floats, design: Design, groups: pd.Series) -> list[str]:
    """A note on the groups that have no answer above 4, while the rest of the survey has."""
    low = _early_ends(_ticked(shares, design), design.scales, pd.factorize(groups)[0])[1]
    names = sorted(set(groups[low]))
    return [low_answers_note(listed(names), 4)] if names and not low.all() else []


def refuse_shorter_scale(
    shares: Floats, design: Design, place: Place, *, predicting: bool = False
) -> None:
    """A wave, or a file to predict, that seems to be on a shorter scale than the design's."""
    if len(shares) < _FEWEST_TO_TELL:
        return
    together = np.zeros(len(shares), np.intp)
    end = _early_ends(_ticked(shares, design), design.scales, together)[0][0]
    # Rows picked for their low answers have no 5 either, and predict has no --points.
    if not end or (predicting and end == 4):
        return
    message = _(
        "These answers stop at {end}, but the survey that they are set beside runs to {top}. "
        "Scores on two scales cannot be compared.",
        end=end,
        top=_LONGER[end],
    )
    remedy = (
        _("If the scale was the same, put them in one file with responses that go higher.")
        if predicting
        else _("If the scale was the same, say so with --points {top}.", top=_LONGER[end])
    )
    raise InputError(Problem(f"{message} {remedy}", place))
