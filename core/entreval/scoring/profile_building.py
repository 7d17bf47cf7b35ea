"""Drawing up each university's profile from an evaluation."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from entreval.language import _
from entreval.privacy import FEWEST_PEERS
from entreval.scoring.evaluation import Evaluation
from entreval.scoring.flags import COMPARATIVE, Flag
from entreval.scoring.grades import two_decimals
from entreval.scoring.points import leaf_points, sources
from entreval.scoring.profiles import Line, Profile, Scale
from entreval.scoring.routes import route
from entreval.scoring.scorecard import Scorecard
from entreval.study.scheme import Scheme


def _peer_medians(card: Scorecard) -> dict[str, list[float]]:
    """Each group's median for each node, rounded; NaN where too few have a score to hide behind."""
    medians = {}
    for group, members in card.year.roster.peers.items():
        scores = pd.DataFrame(card.scores[members])
        medians[group] = scores.median().round().where(scores.count() > FEWEST_PEERS).tolist()
    return medians


def scales_of(scheme: Scheme) -> list[Scale | None]:
    """None for a leaf without goalposts: its peers' range would give their figures away."""
    per, named = scheme.divisors, scheme.quantities
    return [
        Scale(**vars(leaf) | {"per": named[per[leaf.code]].name if leaf.per else ""})
        if leaf.has_goalposts
        else None
        for leaf in scheme.leaves
    ]


def profiles(evaluation: Evaluation) -> Iterator[Profile]:
    card, spread, trend = evaluation.card, evaluation.uncertainty, evaluation.trend
    roster, scheme, settings = card.year.roster, card.study.scheme, card.study.settings
    graded, medians = not card.provisional, _peer_medians(card)
    points, cells = scheme.tree.sums(leaf_points(card)).round(2), sources(card)
    weights, scores = scheme.tree.global_weights(card.local), two_decimals(card.scores)
    measured = card.study.measured
    figures = np.where(measured, card.leaves.figures, two_decimals(card.leaves.figures))
    per, values, scales = scheme.divisors, card.leaves.values, scales_of(scheme)
    flags: dict[str, list[Flag]] = {}
    for flag in evaluation.flags:
        if flag.kind not in COMPARATIVE:
            flags.setdefault(flag.institution, []).append(flag)

    def line(row: int, at: int) -> Line:
        node = scheme.nodes[at]
        leaf = scheme.leaf_index.get(node.code)
        own: dict[str, Any] = {}
        if leaf is not None:
            own = {
                "figure": figures[row, leaf],
                "unit": _("out of 100"),
                "source": cells[row, leaf],
            }
        if leaf is not None and measured[leaf]:
            own |= {
                "unit": node.worded("unit"),
                "value": values[row, leaf],
                "goalposts": scales[leaf],
            }
            if (divisor := card.year.figures.index.get(per.get(node.code, ""))) is not None:
                own["divisor"] = card.year.figures.values[row, divisor]
        return Line(
            code=node.code,
            label=node.label,
            name=node.name,
            depth=scheme.tree.depths[at] - 1,
            is_leaf=leaf is not None,
            score=scores[row, at],
            median=medians[roster.groups[row]][at],
            weight=weights[row, at],
            points=points[row, at],
            **own,
        )

    for row, institution in enumerate(roster.ids):
        yield Profile(
            institution=institution,
            name=roster.called(row),
            group=roster.groups[row],
            peers=len(roster.peers[roster.groups[row]]),
            title=settings.title,
            year=card.year.label,
            synthetic=settings.synthetic,
            score=card.published[row] / 100,
            grade=card.grades[row] if graded else None,
            cutoffs=list(settings.cutoffs) if graded else None,
            rank=card.ranks[row],
            rank_range=(spread.rank_low[row], spread.rank_high[row]) if spread else None,
            grade_shares=spread.grade_shares[row].tolist() if spread and graded else None,
            sensitivity=bool(spread and spread.sensitivity),
            lines=[line(row, at) for at in scheme.written],
            route=route(card, row),
            trend=dict(zip(trend.years, trend.scores[row].tolist(), strict=True)) if trend else {},
            trend_note=trend.note if trend else "",
            flags=[(flag.code, flag.message) for flag in flags.get(institution, [])],
        )
