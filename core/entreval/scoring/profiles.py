"""All that one university may be told of its result: no other's name, and no other's figure."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, BeforeValidator

from entreval.language import _
from entreval.privacy import FEWEST_PEERS
from entreval.scoring.evaluation import Evaluation
from entreval.scoring.flags import COMPARATIVE, Flag
from entreval.scoring.grades import two_decimals
from entreval.scoring.points import leaf_points, sources
from entreval.scoring.routes import route
from entreval.scoring.scorecard import Scorecard

Number = Annotated[float, BeforeValidator(lambda value: np.nan if value is None else value)]
"""NaN, which JSON stores as null, where there is none."""


class Line(BaseModel):
    """A branch or an indicator. `median` is the peer group's, in whole points."""

    code: str
    label: str
    name: str
    depth: int
    is_leaf: bool
    score: Number
    median: Number
    weight: float
    points: float
    figure: Number = np.nan
    unit: str = ""
    source: str = ""


class Move(BaseModel):
    """A step on the route to the next grade."""

    code: str
    now: Number
    target: float
    points: float


class Profile(BaseModel):
    """`grade` is a place in `GRADES`; a provisional run has none, and no `cutoffs`."""

    institution: str
    name: str
    group: str
    peers: int
    title: str
    year: str
    synthetic: bool
    score: float
    grade: int | None
    cutoffs: list[float] | None
    rank: int
    rank_range: tuple[int, int] | None
    grade_shares: list[float] | None
    sensitivity: bool
    lines: list[Line]
    route: list[Move]
    trend: dict[str, Number]
    trend_note: str
    flags: list[tuple[str, str]]


def peer_medians(card: Scorecard) -> dict[str, list[float]]:
    """Each group's median for each node, rounded; NaN where too few have a score to hide behind."""
    medians = {}
    for group, members in card.year.roster.peers.items():
        scores = pd.DataFrame(card.scores[members])
        medians[group] = scores.median().round().where(scores.count() > FEWEST_PEERS).tolist()
    return medians


def profiles(evaluation: Evaluation) -> Iterator[Profile]:
    card, spread, trend = evaluation.card, evaluation.uncertainty, evaluation.trend
    roster, scheme, settings = card.year.roster, card.study.scheme, card.study.settings
    graded, medians = not card.provisional, peer_medians(card)
    points, cells = scheme.tree.sums(leaf_points(card)).round(2), sources(card)
    weights, scores = scheme.tree.global_weights(card.local), two_decimals(card.scores)
    flags: dict[str, list[Flag]] = {}
    for flag in evaluation.flags:
        if flag.kind not in COMPARATIVE:
            flags.setdefault(flag.institution, []).append(flag)

    def line(row: int, at: int) -> Line:
        node = scheme.nodes[at]
        leaf = scheme.leaf_index.get(node.code)
        own: dict[str, Any] = {}
        if leaf is not None:
            unit = (
                node.worded("unit") if card.study.origins[leaf] == "measured" else _("out of 100")
            )
            own = {
                "figure": card.leaves.figures[row, leaf],
                "unit": unit,
                "source": cells[row, leaf],
            }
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
            peers=roster.peer_counts[row],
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
            route=[Move(**vars(step)) for step in route(card, row)],
            trend=dict(zip(trend.years, trend.scores[row].tolist(), strict=True)) if trend else {},
            trend_note=trend.note if trend else "",
            flags=[(flag.code, flag.message) for flag in flags.get(institution, [])],
        )
