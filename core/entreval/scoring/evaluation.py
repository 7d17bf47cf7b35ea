"""Evaluating a study: the call that users make, and the tables that it gives."""

import os
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from entreval.errors import InputError, Place
from entreval.language import _
from entreval.privacy import FEWEST_STUDENTS
from entreval.scoring.flags import Flag, find_flags
from entreval.scoring.grades import GRADE_SCORES, GRADES, Hundredths, grades_of, two_decimals
from entreval.scoring.notes import notes_on
from entreval.scoring.points import points_table
from entreval.scoring.scorecard import Scorecard, score_year
from entreval.scoring.trends import Trend, trend_of
from entreval.scoring.uncertainty import Uncertainty, leave_each_out, simulate
from entreval.study import limits
from entreval.study.loading import load_study
from entreval.study.model import Study

GRADE_COLUMNS = [grade.replace(" ", "_") for grade in GRADES]


def evaluate(
    study: str | os.PathLike[str] | Study,
    draws: int | None = None,
    *,
    year: str | int | None = None,
    random_state: int = 0,
) -> "Evaluation":
    """Grade and rank the institutions in a study: a folder, a zip, a workbook or a snapshot.

    `draws` (10,000 unless the study says otherwise) give the rank intervals; 0 gives none.
    Raises `InputError`, with every problem in the study.
    """
    year = None if year is None else str(year)
    study = study if isinstance(study, Study) else load_study(study, year=year)
    graded = study.year(year)
    draws = study.settings.draws if draws is None else draws
    if draws < 0:
        raise InputError(_("draws cannot be negative."))
    most = min(limits.DRAWS, limits.DRAWN_SCORES // len(graded.roster))
    limits.check(draws, most, _("draws"), Place())
    card = score_year(study, graded)
    uncertainty = simulate(card, draws, random_state) if draws else None
    return Evaluation(card, uncertainty, leave_each_out(card), random_state)


@dataclass(frozen=True)
class Evaluation:
    """The tables are those of the files that `entreval evaluate` writes: see docs/evaluate.md."""

    card: Scorecard
    uncertainty: Uncertainty | None
    absences: dict[str, Hundredths]
    seed: int

    @property
    def provisional(self) -> bool:
        return self.card.provisional

    def _in_order(self, columns: dict[str, object]) -> pd.DataFrame:
        frame = pd.DataFrame({"institution": self.card.year.roster.ids} | columns)
        return frame.iloc[self.card.order].reset_index(drop=True)

    @cached_property
    def scores(self) -> pd.DataFrame:
        card, spread = self.card, self.uncertainty
        roster, scheme = card.year.roster, card.study.scheme
        grades = None if card.provisional else np.array(GRADES)[card.grades]
        branches = {
            scheme.nodes[at].code: two_decimals(card.scores[:, at]) for at in scheme.branches
        }
        return self._in_order(
            {
                "name": [roster.called(at) for at in range(len(roster))],
                "group": roster.groups,
                "score": card.published / 100,
                "grade": pd.Series(grades, range(len(roster)), "str"),
                "rank": card.ranks.astype(int),
                "rank_low": spread.rank_low.astype(int) if spread else np.nan,
                "rank_high": spread.rank_high.astype(int) if spread else np.nan,
                **branches,
            }
        )

    @cached_property
    def weights(self) -> pd.DataFrame:
        scheme, weighting = self.card.study.scheme, self.card.weighting
        columns = {
            "code": [node.code for node in scheme.nodes[1:]],
            "local": weighting.local[1:],
            "global": scheme.tree.global_weights(weighting.local)[1:],
            "basis": [weighting.bases[parent] for parent in scheme.tree.parents[1:]],
        }
        return pd.DataFrame(columns)

    @cached_property
    def memberships(self) -> pd.DataFrame:
        """Every node's, the whole's first with an empty code. Too few students' are left blank."""
        card = self.card
        memberships = card.memberships.copy()
        memberships[~memberships.any(axis=2)] = np.nan
        for answers in (each for each in card.year.answers if each.origin == "surveyed"):
            rows, columns = np.nonzero((answers.counts > 0) & (answers.counts < FEWEST_STUDENTS))
            memberships[rows, card.weighting.tree.leaves[answers.leaves][columns]] = np.nan
        codes = [node.code for node in card.study.scheme.nodes]
        flat = memberships[card.order].reshape(-1, len(GRADES))
        frame = pd.DataFrame(flat, columns=GRADE_COLUMNS)
        frame.insert(0, "institution", self.scores["institution"].repeat(len(codes)).array)
        frame.insert(1, "code", codes * len(card.order))
        return frame.assign(fuzzy_score=flat @ np.array(GRADE_SCORES))

    @cached_property
    def grade_shares(self) -> pd.DataFrame | None:
        """The share of the draws at each grade; None without draws, or without grades."""
        if self.uncertainty is None or self.provisional:
            return None
        return self._in_order(
            dict(zip(GRADE_COLUMNS, self.uncertainty.grade_shares.T, strict=True))
        )

    @cached_property
    def influence(self) -> pd.DataFrame:
        """A row for each expert: what changes if that expert is left out."""
        card, ids, rows = self.card, np.array(self.card.year.roster.ids), []
        for expert, scores in self.absences.items():
            change = np.abs(scores.astype(int) - card.published).max() / 100
            moves = np.abs(card.ranks_of(scores[None])[0].astype(int) - card.ranks)
            regraded = ids[grades_of(scores, card.study.settings.cutoffs) != card.grades]
            listed = "" if card.provisional else "; ".join(regraded)
            rows.append((expert, change, np.count_nonzero(moves), moves.max(), listed))
        names = ["expert", "largest_score_change", "ranks_moved", "largest_rank_change", "regraded"]
        return pd.DataFrame(rows, columns=names)

    @cached_property
    def points(self) -> pd.DataFrame:
        return points_table(self.card)

    @cached_property
    def trend(self) -> Trend | None:
        return trend_of(self.card)

    @cached_property
    def flags(self) -> list[Flag]:
        return find_flags(self.card.study, self.card.year, self.card.leaves)

    @cached_property
    def flag_table(self) -> pd.DataFrame:
        rows = [(f.institution, f.code, f.kind, f.message, str(f.place)) for f in self.flags]
        return pd.DataFrame(rows, columns=["institution", "code", "kind", "detail", "place"])

    @cached_property
    def notes(self) -> list[str]:
        """What a reader must know to read the figures rightly."""
        return notes_on(self.card)
