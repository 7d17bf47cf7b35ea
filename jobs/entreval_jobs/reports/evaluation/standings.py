"""The parts of the province's report that compare institutions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from entreval.language import _
from entreval.scoring.evaluation import Evaluation
from entreval.scoring.grades import GRADES, two_decimals
from entreval.scoring.scorecard import Scorecard
from entreval_jobs.reports import charts
from entreval_jobs.reports.document import (
    Badge,
    Bar,
    Block,
    Cell,
    Heat,
    Note,
    Section,
    Span,
    Table,
    Text,
    figure,
)
from entreval_jobs.reports.evaluation.wording import (
    interval_meaning,
    interval_name,
    rank_range,
    share_text,
)

_HEAT_COLUMNS = 16
_NAMED_COLUMNS = 7
_TREND_LINES = 8


def _by_group(card: Scorecard) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for at in card.order:
        groups.setdefault(card.year.roster.groups[at], []).append(at)
    return groups


def _under_group(group: str, table: Table) -> Block:
    return Section(f"{group} ({len(table.rows):,})", [table]) if group else table


def ranking(evaluation: Evaluation) -> list[Block]:
    card, spread = evaluation.card, evaluation.uncertainty
    roster, graded = card.year.roster, not card.provisional
    columns, align = [_("Rank"), _("Institution"), _("Score")], "rll"
    blocks: list[Block] = []
    if graded:
        columns, align = [*columns, _("Grade")], align + "l"
        counts = np.bincount(card.grades, minlength=len(GRADES)).tolist()
        caption = _("Institutions at each grade.")
        names = [_(grade) for grade in GRADES]
        blocks.append(
            charts.bars(names, counts, axis=_("Institutions"), caption=caption, decimals=0)
        )
    if spread and graded:
        share = _("Draws at this grade") if spread.sensitivity else _("Probability of this grade")
        columns, align = [*columns, share], align + "r"
    if spread:
        columns, align = [*columns, interval_name(spread.sensitivity)], align + "l"
        blocks.append(Text(interval_meaning(spread.sensitivity)))

    def row(at: int, peers: int) -> Iterator[Cell]:
        score, grade, rank = card.published[at] / 100, int(card.grades[at]), int(card.ranks[at])
        yield from (str(rank), roster.called(at), Bar(figure(score), score / 100))
        if graded:
            yield Badge(_(GRADES[grade]), grade)
        if spread and graded:
            yield share_text(spread.grade_shares[at, grade])
        if spread:
            ends = int(spread.rank_low[at]), int(spread.rank_high[at])
            low, point, high = ((n - 1) / max(peers - 1, 1) for n in (ends[0], rank, ends[1]))
            yield Span(rank_range(*ends), low, point, high)

    for group, members in _by_group(card).items():
        rows = [list(row(at, len(members))) for at in members]
        blocks.append(_under_group(group, Table(columns, rows, align)))
    return blocks


def _shown_nodes(card: Scorecard, most: int) -> list[int]:
    """The branches, down to the depth at which at most `most` are shown; at least the top level."""
    scheme = card.study.scheme
    depths, branches = scheme.tree.depths, set(scheme.branches)
    nodes = [at for at in scheme.written if depths[at] == 1 or at in branches]
    deepest = max(d for d in set(depths[nodes]) if d == 1 or (depths[nodes] <= d).sum() <= most)
    return [at for at in nodes if depths[at] <= deepest]


def heat_map(card: Scorecard) -> list[Block]:
    scheme, roster = card.study.scheme, card.year.roster
    shown = _shown_nodes(card, _HEAT_COLUMNS)
    blocks: list[Block] = [Text(_("Each score runs from 0 to 100. Darker is higher."))]
    scores = two_decimals(card.scores)
    for start in range(0, min(len(shown), 3 * _HEAT_COLUMNS), _HEAT_COLUMNS):
        part = shown[start : start + _HEAT_COLUMNS]
        nodes = [scheme.nodes[at] for at in part]
        named = len(part) <= _NAMED_COLUMNS
        if not named and any(node.name != node.code for node in nodes):
            blocks.append(Note(" · ".join(node.label for node in nodes)))
        columns = [_("Institution"), *(node.name if named else node.code for node in nodes)]
        for group, members in _by_group(card).items():
            rows = [[roster.called(at), *map(_heat, scores[at, part].tolist())] for at in members]
            blocks.append(_under_group(group, Table(columns, rows, "lc", dense=not named)))
    return blocks


def _heat(score: float) -> Cell:
    return "n/a" if np.isnan(score) else Heat(figure(score, 1), score / 100)


def trends(evaluation: Evaluation) -> list[Block]:
    trend, card = evaluation.trend, evaluation.card
    if trend is None:
        return []
    blocks: list[Block] = [Note(trend.note, warning=True)] if trend.note else []
    if len(trend.years) < 2:
        return blocks
    roster = card.year.roster
    if len(roster) <= _TREND_LINES:
        series = {roster.called(at): trend.scores[at].tolist() for at in card.order}
        caption = _("Scores on this year's weights and goalposts.")
    else:
        groups = roster.peers if len(roster.peers) <= _TREND_LINES else {"": np.arange(len(roster))}
        series = {
            group or _("All"): pd.DataFrame(trend.scores[members]).median().tolist()
            for group, members in groups.items()
        }
        caption = _("Median scores on this year's weights and goalposts. trend.csv has them all.")
    lines = {name: (trend.years, scores) for name, scores in series.items()}
    chart = charts.lines(
        lines, x_axis=_("Year"), y_axis=_("Score"), caption=caption, domain=(0, 100)
    )
    return [*blocks, chart]
