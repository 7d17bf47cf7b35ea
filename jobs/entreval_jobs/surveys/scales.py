"""Numbers that fit a scale, but were probably not given on it: they would score wrongly."""

import numpy as np
import pandas as pd

from entreval.arrays import Floats
from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import _
from entreval.surveys.answers import Answers, distinct_cells, stops_at_five
from entreval.surveys.screening import on_five_points
from entreval.tables.table import Table
from entreval_jobs.surveys.design import Design

_MANY_SIXES = 50
# A few rows picked for a prediction may well have no high answer.
_FEWEST_TO_TELL = 30


def mostly_on_five(
    table: Table, answers: Answers, institutions: pd.Series, problems: Problems
) -> bool:
    """Whether most universities stop at 5. If only a few do, those are at fault."""
    short = on_five_points(answers, institutions)
    if short.mean() >= 0.5:
        return True
    for row in np.flatnonzero(short & ~institutions.duplicated()):
        message = _(
            "This university's answers stop at 5, while the others' run to 7. "
            "If the scale was the same, say so with --points."
        )
        problems.add(message, table.place(int(row)))
    return False


def refuse_six_points(table: Table, answers: Answers) -> None:
    """Many sixes and no seven: a scale of six points, or of five and "not applicable"."""
    bare = [(s.points, s.first) == (7, 1) and not s.labels for s in answers.scales]
    cells = [distinct_cells(table, column) for column in np.array(answers.items)[bare].tolist()]
    if sum(c.count(6) for c in cells) >= _MANY_SIXES and not any(
        c.count(7) or 7 in c.named for c in cells
    ):
        message = _(
            "Many answers are 6, and none is 7. Give the scale's length with --points, "
            "or --skip 6 if 6 stands for no answer."
        )
        raise InputError(Problem(message, table.origin))


def refuse_shorter_scale(shares: Floats, design: Design, place: Place) -> None:
    """An earlier wave, or a file to predict, that had five points where the design has seven."""
    values = np.round(1 + 6 * shares[:, [scale.points == 7 for scale in design.scales]], 6)
    turned = [i.reverse for i, s in zip(design.items, design.scales, strict=True) if s.points == 7]
    ticked = np.where(turned, 8 - values, values)
    counts = (~np.isnan(ticked)).sum(), (ticked == 5).sum(), (ticked > 5).sum()
    if len(shares) >= _FEWEST_TO_TELL and stops_at_five(*counts):
        message = _(
            "These answers stop at 5, but the survey that they are set beside runs to 7. "
            "Scores on two scales cannot be compared."
        )
        raise InputError(Problem(message, place))
