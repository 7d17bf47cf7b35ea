"""Where a score comes from: points by indicator that add up to it, to the last hundredth."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.errors import Place
from entreval.language import _
from entreval.scoring.scorecard import Scorecard


def apportion(parts: Floats, totals: NDArray[Any]) -> NDArray[np.int64]:
    """Round each row of `parts` to whole numbers that add up to its total, by largest remainder.

    A part that is exactly 0 stays 0.
    """
    parts = parts.round(6)
    whole = np.floor(parts).astype(np.int64)
    remainders = np.where(parts == 0, -1, parts - whole)
    turn = np.argsort(np.argsort(-remainders, axis=1, kind="stable"), axis=1)
    rounded: NDArray[np.int64] = whole + (turn < (totals - whole.sum(axis=1))[:, None])
    return rounded


def leaf_points(card: Scorecard) -> Floats:
    """Institutions × leaves, in points to two decimals."""
    exact = card.leaf_weights * np.nan_to_num(card.leaf_scores)
    return apportion(100 * exact, card.published) / 100


def _table_at(place: Place) -> str:
    return f"{place.file} [{place.sheet}]" if place.sheet else place.file


def sources(card: Scorecard) -> NDArray[np.object_]:
    """Institutions × leaves: the cell that each figure stands in, or the answers behind it."""
    found = np.full(card.leaf_scores.shape, "", dtype=object)
    figures = card.year.figures
    columns = [f"{_table_at(column)} {column.letter or '#'}" for column in figures.columns]
    for at, code in card.study.measured_columns.items():
        cells = figures.cells[:, figures.index[code]].tolist()
        found[:, at] = [f"{columns[column]}{row}" if column >= 0 else "" for column, row in cells]
    for answers in card.year.answers:
        text, table = _("{table}, {count} answers"), _table_at(answers.place)
        counts = answers.counts.astype(int).tolist()
        found[:, answers.leaves] = [
            [text.format(table=table, count=n) for n in row] for row in counts
        ]
    return found


def points_table(card: Scorecard) -> pd.DataFrame:
    codes = [leaf.code for leaf in card.study.scheme.leaves]
    grids = {
        "figure": card.leaves.figures,
        "value": card.leaves.values,
        "score": card.leaf_scores.round(10),
        "weight": card.leaf_weights.round(12),
        "points": leaf_points(card),
        "source": sources(card),
    }
    ids = np.array(card.year.roster.ids, dtype=object)[card.order]
    keys = {"institution": ids.repeat(len(codes)), "code": codes * len(ids)}
    return pd.DataFrame(keys | {name: grid[card.order].ravel() for name, grid in grids.items()})
