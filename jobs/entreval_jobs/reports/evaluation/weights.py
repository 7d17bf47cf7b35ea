"""The parts of the province's report that say where the weights came from."""

import numpy as np

from entreval.language import N_, _
from entreval.scoring.evaluation import Evaluation
from entreval.scoring.profile_building import scales_of
from entreval.scoring.scorecard import Scorecard
from entreval.study.scheme import Origin
from entreval.tables.text import listed
from entreval.weights.diagnosis import diagnose
from entreval.weights.panel import Basis
from entreval_jobs.reports.document import (
    Badge,
    Bar,
    Block,
    Cell,
    Nested,
    Section,
    Table,
    Text,
    figure,
    percent,
)
from entreval_jobs.reports.evaluation.wording import goalposts_text

BASES: dict[Basis, str] = {
    "scheme": N_("The scheme"),
    "pairwise": N_("Pairwise judgments"),
    "ratings": N_("Importance ratings"),
    "entropy": N_("Entropy"),
    "equal": N_("Equal by default"),
    "only child": N_("Only child"),
}
ORIGINS: dict[Origin, str] = {
    "judged": N_("Reviewers' grades"),
    "surveyed": N_("Students' answers"),
}


def weights(card: Scorecard) -> list[Block]:
    scheme, weighting = card.study.scheme, card.weighting
    overall = scheme.tree.global_weights(weighting.local)
    scales = scales_of(scheme)

    def scoring(leaf: int) -> str:
        if (origin := card.study.origins[leaf]) != "measured":
            return _(ORIGINS[origin])
        return goalposts_text(scale) if (scale := scales[leaf]) else _("The peer group's range")

    rows: list[list[Cell]] = []
    for at in scheme.written:
        node, leaf = scheme.nodes[at], scheme.leaf_index.get(scheme.nodes[at].code)
        rows.append(
            [
                Nested(node.label, int(scheme.tree.depths[at]) - 1),
                percent(weighting.local[at], 2),
                Bar(percent(overall[at], 2), overall[at] / overall[1:].max()),
                _(BASES[weighting.bases[scheme.tree.parents[at]]]),
                "" if leaf is None else scoring(leaf),
            ]
        )
    columns = [
        _("Indicator"),
        _("Among siblings"),
        _("Of the whole"),
        _("Weight from"),
        _("Worst → best"),
    ]
    return [Table(columns, rows, "lrl")]


def panel(evaluation: Evaluation) -> list[Block]:
    card = evaluation.card
    branches = diagnose(card.weighting.panel)
    if not branches:
        return []
    nodes = card.study.scheme.nodes
    compared = [branch for branch in branches if branch.ratios]
    rated = [branch for branch in branches if not branch.ratios]
    blocks: list[Block] = []
    if compared:
        text = _(
            "Weights are the principal eigenvector of the geometric mean of the judgments. Each "
            "expert's consistency ratio (CR) must be under 0.1. The panel's own CR proves little, "
            "since averaging smooths even random answers; consensus (Goepel) shows how far the "
            "experts agree, and under 65% it is low."
        )
        columns = [_("Within"), _("Experts"), _("Highest CR"), _("Panel's CR"), _("Consensus")]
        rows: list[list[Cell]] = [
            [
                nodes[b.branch].label,
                str(b.experts),
                _ratio(max(b.ratios.values())),
                figure(b.panel_ratio, 3),
                Badge(percent(b.consensus), 3) if b.consensus < 0.65 else percent(b.consensus),
            ]
            for b in compared
        ]
        blocks += [Text(text), Table(columns, rows)]
    if rated:
        text = _(
            "Weights follow the mean ratings. Such weights are always consistent, so CR checks "
            "nothing here. Kendall's W shows how far the experts agree, from 0 to 1."
        )
        rows = [[nodes[b.branch].label, str(b.experts), figure(b.concordance)] for b in rated]
        blocks += [Text(text), Table([_("Within"), _("Experts"), _("Kendall's W")], rows)]
    if evaluation.absences:
        worst = {
            e: max((b.ratios.get(e, 0) for b in compared), default=np.nan)
            for e in card.weighting.panel.experts
        }
        blocks.append(Section(_("Leaving out each expert"), [_influence(evaluation, worst)]))
    return blocks


def _ratio(ratio: float) -> Cell:
    return Badge(f"{figure(ratio, 3)} ≥ 0.1", 3) if ratio >= 0.1 else figure(ratio, 3)


def _influence(evaluation: Evaluation, worst_ratios: dict[str, float]) -> Table:
    columns = [_("Expert"), _("Highest CR"), _("Largest change of score"), _("Ranks that move")]
    columns += [_("Largest move"), _("Grades that change")]
    rows: list[list[Cell]] = [
        [
            row.expert,
            _ratio(worst_ratios[row.expert]),
            figure(row.largest_score_change),
            str(row.ranks_moved),
            str(row.largest_rank_change),
            listed(row.regraded.split("; "), 5) or "–",
        ]
        for row in evaluation.influence.itertuples()
    ]
    return Table(columns, rows, "lrrrrl")
