"""Scores over the years, on the graded year's weights and on fixed goalposts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from entreval.arrays import Floats
from entreval.language import _
from entreval.scoring.grades import two_decimals
from entreval.scoring.leaves import score_leaves
from entreval.scoring.scorecard import Scorecard
from entreval.tables.text import listed


@dataclass(frozen=True)
class Trend:
    """`scores` is institutions × years; NaN where one took no part. `note` names any gaps."""

    institutions: list[str]
    years: list[str]
    scores: Floats
    note: str

    def table(self) -> pd.DataFrame:
        index = pd.MultiIndex.from_product(
            [self.institutions, self.years], names=["institution", "year"]
        )
        return pd.DataFrame({"score": self.scores.ravel()}, index).dropna().reset_index()


def trend_of(card: Scorecard) -> Trend | None:
    """None if there is no earlier year, or no fixed goalposts to compare the years on.

    An indicator that some year did not collect is left out of every year, so that they compare.
    """
    study, roster, tree = card.study, card.year.roster, card.weighting.tree
    years = [*study.before(card.year), card.year]
    if len(years) < 2 or card.provisional:
        return None
    scored = [*(score_leaves(study, year) for year in years[:-1]), card.leaves]
    collected = np.array([~np.isnan(leaves.figures).all(axis=0) for leaves in scored])
    # A year that has under half of the graded year's indicators is dropped, not the indicators.
    usable = 2 * (collected & collected[-1]).sum(axis=1) >= collected[-1].sum()
    common = collected[usable].all(axis=0)
    scores = np.full((len(roster), len(years)), np.nan)
    for at in np.flatnonzero(usable).tolist():
        leaves = scored[at]
        local = tree.local_weights(card.weighting.local, leaves.applies & common)
        totals = tree.scores(local, leaves.scores)[:, 0]
        silent = np.isnan(leaves.figures[:, common]).all(axis=1)
        totals = np.where(silent, np.nan, two_decimals(totals))
        rows = years[at].roster.positions(roster.ids)
        scores[:, at] = np.where(rows >= 0, totals[rows], np.nan)
    notes = []
    if not usable.all():
        labels = [year.label for year, used in zip(years, usable, strict=True) if not used]
        message = _("{years} had other indicators, and cannot be compared.", years=listed(labels))
        notes.append(message)
    if not common.all():
        codes = [study.scheme.leaves[leaf].code for leaf in np.flatnonzero(~common)]
        notes.append(
            _(
                "Not every year has {codes}, so the full scores do not compare. The trend leaves "
                "those out of all years, and so differs from the graded score.",
                codes=listed(codes),
            )
        )
    labels = [year.label for year, used in zip(years, usable, strict=True) if used]
    return Trend(list(roster.ids), labels, scores[:, usable], " ".join(notes))
