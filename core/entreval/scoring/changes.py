"""Why two evaluations differ: each change of score, split into data, weights and goalposts.

A part is its cause's Shapley value: its effect, averaged over the orders in which the three causes
could have changed. So the parts add up to the change, and no order is favoured.
"""

from dataclasses import astuple, dataclass
from itertools import permutations, product

import numpy as np
import pandas as pd

from entreval.arrays import Floats
from entreval.scoring.grades import GRADES
from entreval.scoring.leaves import Goalposts
from entreval.scoring.points import apportion
from entreval.scoring.scorecard import Scorecard

CAUSES = ("data", "weights", "goalposts")


@dataclass(frozen=True)
class Changes:
    """`scores` has a row for each institution in either run; `figures`, for each figure changed."""

    scores: pd.DataFrame
    figures: pd.DataFrame
    reweighed: list[str]
    moved_goalposts: list[str]
    cutoffs_differ: bool


class _Run:
    """One run's ingredients, for the institutions that both runs have, on the leaves of either."""

    def __init__(self, card: Scorecard, shared: list[str], codes: list[str]) -> None:
        self.card = card
        self.rows = card.year.roster.positions(shared)
        leaf_index = card.study.scheme.leaf_index
        self.has = np.array([code in leaf_index for code in codes])
        self.columns = np.array([leaf_index.get(code, 0) for code in codes])
        self.own = np.array([codes.index(code) for code in leaf_index])
        leaves = card.leaves
        grids = (leaves.figures, leaves.values, leaves.applies, *astuple(leaves.goalposts))
        self.grids = np.array([grid[self.rows][:, self.columns] for grid in grids])

    def borrow(self, other: "_Run") -> None:
        """A leaf that this run lacks takes the other's data, so its effect counts as weight."""
        self.grids[:, :, ~self.has] = other.grids[:, :, ~self.has]


def _totals(data: _Run, weights: _Run, goalposts: _Run) -> Floats:
    _figures, values, applies = data.grids[:3]
    weighting = weights.card.weighting
    tree = weighting.tree
    local = tree.local_weights(weighting.local, applies[:, weights.own] > 0)
    scores = Goalposts(*goalposts.grids[3:]).score(values)[:, weights.own]
    totals: Floats = (tree.global_weights(local)[:, tree.leaves] * scores).sum(axis=1)
    return totals


def compare(before: Scorecard, after: Scorecard) -> Changes:
    shared = sorted(set(before.year.roster.ids) & set(after.year.roster.ids))
    codes = list(before.study.scheme.leaf_index | after.study.scheme.leaf_index)
    old, new = runs = _Run(before, shared, codes), _Run(after, shared, codes)
    old.borrow(new)
    new.borrow(old)
    totals = {mix: _totals(*(runs[n] for n in mix)) for mix in product((0, 1), repeat=3)}
    parts = np.zeros((len(shared), len(CAUSES)))
    for order in (orders := list(permutations(range(len(CAUSES))))):
        for turn, cause in enumerate(order):
            ahead, behind = (tuple(int(c in order[:n]) for c in range(3)) for n in (turn + 1, turn))
            parts[:, cause] += (totals[ahead] - totals[behind]) / len(orders)
    change = after.published[new.rows].astype(int) - before.published[old.rows]
    split = pd.DataFrame(apportion(100 * parts, change) / 100, shared, list(CAUSES))
    split.insert(0, "change", change / 100)

    differ = ~np.isclose(old.grids, new.grids, rtol=1e-12, atol=0, equal_nan=True)
    rows, columns = np.nonzero(differ[:3].any(axis=0))
    figures = {
        "institution": np.array(shared, object)[rows],
        "code": np.array(codes, object)[columns],
        "figure_before": old.grids[0][rows, columns],
        "figure_after": new.grids[0][rows, columns],
        "value_before": old.grids[1][rows, columns],
        "value_after": new.grids[1][rows, columns],
    }
    weights = [_global_weights(card).reindex(codes, fill_value=0) for card in (before, after)]
    return Changes(
        _side_by_side(before, after, split),
        pd.DataFrame(figures),
        [code for code in codes if abs(weights[0][code] - weights[1][code]) > 1e-12],
        [code for at, code in enumerate(codes) if differ[3:, :, at].any()],
        before.study.settings.cutoffs != after.study.settings.cutoffs,
    )


def _global_weights(card: Scorecard) -> pd.Series:
    tree = card.weighting.tree
    weights = tree.global_weights(card.weighting.local)[tree.leaves]
    return pd.Series(weights, list(card.study.scheme.leaf_index))


def _side_by_side(before: Scorecard, after: Scorecard, split: pd.DataFrame) -> pd.DataFrame:
    def published(card: Scorecard) -> pd.DataFrame:
        roster = card.year.roster
        columns = {
            "name": [roster.called(at) for at in range(len(roster))],
            "score": card.published / 100,
            "grade": "" if card.provisional else np.array(GRADES)[card.grades],
            "rank": pd.array(card.ranks, "Int64"),
        }
        return pd.DataFrame(columns, roster.ids)

    both = published(before).add_suffix("_before")
    both = both.join(published(after).add_suffix("_after"), how="outer")
    both = both.join(split).assign(name=both["name_after"].fillna(both["name_before"]))
    columns = ["name", "score_before", "score_after", "change", *CAUSES]
    columns += ["grade_before", "grade_after", "rank_before", "rank_after"]
    return both[columns].rename_axis("institution").reset_index()
