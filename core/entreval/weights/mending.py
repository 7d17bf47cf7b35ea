"""Finding the judgments that make a matrix inconsistent, and the values that would mend it."""

from dataclasses import dataclass

import numpy as np

from entreval.arrays import Floats
from entreval.weights.pairwise import CONSISTENCY_LIMIT, completed, priorities
from entreval.weights.random_index import RandomIndex

SCALE = np.array([1 / n for n in range(9, 1, -1)] + list(range(1, 10)), dtype=float)
_CANDIDATES = 10
_MOST_CHANGES = 3


@dataclass(frozen=True)
class Mend:
    """Judging `row` against `column` as `value`, not `given`, leaves this consistency ratio."""

    row: int
    column: int
    given: float
    value: float
    consistency_ratio: float


def judgment_text(value: float) -> str:
    """A judgment as people write it: `3`, or `1/3`."""
    return f"{value:.3g}" if value >= 1 else f"1/{1 / value:.3g}"


def mends(judgments: Floats, table: RandomIndex) -> list[Mend]:
    """The change on the 1–9 scale that helps most; then the next, while more are needed."""
    found: list[Mend] = []
    current = priorities(judgments, table)
    while current.consistency_ratio >= CONSISTENCY_LIMIT and len(found) < _MOST_CHANGES:
        weights = current.weights
        misfit = np.abs(np.log(judgments * weights / weights[:, None])).round(9)
        pairs = np.argwhere(np.triu(~np.isnan(judgments), 1))
        worst = pairs[np.argsort(-misfit[*pairs.T], kind="stable")[:_CANDIDATES]]
        trials = [_best_value(judgments, row, column, table) for row, column in worst.tolist()]
        best = min(trials, key=lambda mend: round(mend.consistency_ratio, 9))
        if best.consistency_ratio > current.consistency_ratio - 1e-9:
            break
        found.append(best)
        judgments = _changed(judgments, best.row, best.column, best.value)
        current = priorities(judgments, table)
    return found


def _changed(judgments: Floats, row: int, column: int, value: float) -> Floats:
    changed = judgments.copy()
    changed[row, column], changed[column, row] = value, 1 / value
    return changed


def _best_value(judgments: Floats, row: int, column: int, table: RandomIndex) -> Mend:
    ideal = completed(_changed(judgments, row, column, np.nan))[row, column]
    value = float(SCALE[np.abs(np.log(SCALE / ideal)).argmin()])
    ratio = priorities(_changed(judgments, row, column, value), table).consistency_ratio
    return Mend(row, column, float(judgments[row, column]), value, ratio)
