"""One university's report, made from its profile alone, so that it cannot hold another's data."""

from collections.abc import Sequence

import numpy as np

from entreval.language import _
from entreval.scoring.grades import GRADES
from entreval.scoring.profiles import Line, Profile
from entreval_jobs.reports import charts
from entreval_jobs.reports.document import (
    Bar,
    Block,
    Bullets,
    Cell,
    Facts,
    Nested,
    Note,
    Report,
    Section,
    Table,
    Text,
    amount,
    figure,
    percent,
)
from entreval_jobs.reports.evaluation.wording import (
    default_title,
    goalposts_text,
    interval_meaning,
    interval_name,
    rank_range,
    scoring_rules,
    share_text,
)
from entreval_jobs.reports.radar import radar

_SPOKES = range(3, 15)
_LISTED = 3


def university_report(profile: Profile, findings: Sequence[Section] = ()) -> Report:
    """`findings` are other jobs' sections on this university."""
    flags = [": ".join(filter(None, flag)) for flag in profile.flags]
    sections = [
        Section(_("Profile"), _shape(profile)),
        Section(_("Strengths and weaknesses"), _strengths(profile)),
        Section(_("Route to the next grade"), _route(profile)),
        Section(_("Over the years"), _trend(profile)),
        *findings,
        Section(_("Points by indicator"), [points_table(profile)]),
        Section(_("Data flags"), [Bullets(flags)] if flags else []),
        Section(_("Method"), [Bullets(scoring_rules(profile.cutoffs))]),
    ]
    subtitle = (profile.title or default_title(), profile.year, profile.group)
    blocks = [*_standing(profile), *(section for section in sections if section.blocks)]
    return Report(profile.name, " · ".join(filter(None, subtitle)), blocks, profile.synthetic)


def _standing(profile: Profile) -> list[Block]:
    facts = [(_("Score"), figure(profile.score))]
    if profile.grade is not None:
        facts.append((_("Grade"), _(GRADES[profile.grade])))
    facts.append((_("Rank among peers"), f"{profile.rank} / {profile.peers}"))
    blocks: list[Block] = [Facts(facts)]
    if profile.rank_range:
        facts.append((interval_name(profile.sensitivity), rank_range(*profile.rank_range)))
        blocks.append(Text(interval_meaning(profile.sensitivity)))
    if profile.grade_shares:
        shares = zip(GRADES, profile.grade_shares, strict=True)
        listed = ", ".join(f"{_(grade)} {share_text(share)}" for grade, share in shares if share)
        blocks.append(Text(_("Grades in those draws: {shares}.", shares=listed)))
    if profile.grade is None:
        text = _("This run is provisional, and so gives no grades.")
        blocks.append(Note(text, warning=True))
    return blocks


def _shape(profile: Profile) -> list[Block]:
    """A radar of the deepest level that has a readable number of spokes."""
    scored = [line for line in profile.lines if not np.isnan(line.score)]
    levels = [
        [line for line in scored if line.depth == depth or (line.is_leaf and line.depth < depth)]
        for depth in range(max(line.depth for line in scored) + 1)
    ]
    fitting = [level for level in levels if len(level) in _SPOKES]
    spokes = fitting[-1] if fitting else max(levels[0], levels[-1][: _SPOKES[-1]], key=len)[:30]
    series = {_("This university"): [line.score for line in spokes]}
    caption = _("Scores out of 100. The peer group is too small for its median to be shown.")
    if not any(np.isnan(line.median) for line in spokes):
        series[_("Peer group's median")] = [line.median for line in spokes]
        caption = _("Scores out of 100, beside the peer group's median.")
    if fitting:
        return [radar([line.name for line in spokes], series, caption=caption)]
    rows = [[line.label, *(_bar(s[at]) for s in series.values())] for at, line in enumerate(spokes)]
    return [Table([_("Indicator"), *series], rows, "l", caption)]


def _bar(score: float) -> Cell:
    return "n/a" if np.isnan(score) else Bar(figure(score), score / 100)


def _strengths(profile: Profile) -> list[Block]:
    """By the points won or lost against the peer median; failing that, against its own score."""
    leaves = [line for line in profile.lines if line.is_leaf and not np.isnan(line.score)]
    by_peers = any(not np.isnan(line.median) for line in leaves)

    def mark(line: Line) -> float:
        return line.median if by_peers else profile.score

    def lead(line: Line) -> float:
        return 0 if np.isnan(mark(line)) else line.weight * (line.score - mark(line))

    against = _("Peer group's median") if by_peers else _("Own overall score")
    ordered = sorted(leaves, key=lead)
    blocks: list[Block] = []
    for heading, lines, none in (
        (
            _("Strengths"),
            [n for n in ordered[::-1] if lead(n) > 0.005],
            _("No indicator stands above that mark."),
        ),
        (
            _("Weaknesses"),
            [n for n in ordered if lead(n) < -0.005],
            _("No indicator falls below that mark."),
        ),
    ):
        rows = [
            [line.label, _bar(line.score), figure(mark(line), 0), f"{lead(line):+.2f}"]
            for line in lines[:_LISTED]
        ]
        columns = [heading, _("Score"), against, _("Points gained or lost")]
        blocks.append(Table(columns, rows, "llr") if rows else Text(f"{against}: {none}"))
    return blocks


def _route(profile: Profile) -> list[Block]:
    if profile.grade == 0:
        return [Text(_("The university already holds the highest grade."))]
    if profile.grade is None or not profile.route or not profile.cutoffs:
        return []
    lines = {line.code: line for line in profile.lines}
    rows = [
        [
            lines[m.code].label,
            amount(m.now),
            amount(m.target),
            lines[m.code].unit,
            f"{m.points:+.2f}",
        ]
        for m in profile.route
    ]
    text = _(
        "The grade “{grade}” begins at {cutoff:g}, {gap:.2f} points higher. With every other "
        "figure unchanged, these improvements together reach it.",
        grade=_(GRADES[profile.grade - 1]),
        cutoff=profile.cutoffs[profile.grade - 1],
        gap=profile.cutoffs[profile.grade - 1] - profile.score,
    )
    columns = [_("Indicator"), _("Now"), _("Needed"), _("Unit"), _("Points")]
    return [Text(text), Table(columns, rows, "lrrlr")]


def _trend(profile: Profile) -> list[Block]:
    blocks: list[Block] = [Note(profile.trend_note)] if profile.trend_note else []
    known = {year: score for year, score in profile.trend.items() if not np.isnan(score)}
    if len(known) > 1:
        series = {profile.name: (list(known), list(known.values()))}
        caption = _("Scores on this year's weights and goalposts.")
        chart = charts.lines(
            series, x_axis=_("Year"), y_axis=_("Score"), caption=caption, domain=(0, 100)
        )
        recent = list(known.items())[-10:]
        blocks += [
            chart,
            Table([year for year, _s in recent], [[figure(s) for _y, s in recent]], "c"),
        ]
    return blocks


def _as_scored(line: Line) -> str:
    if np.isnan(line.figure):
        return "–"
    given = f"{amount(line.figure)} {line.unit}".strip()
    return (
        given
        if np.isnan(line.divisor)
        else f"{given} ÷ {amount(line.divisor)} = {amount(line.value)}"
    )


def points_table(profile: Profile) -> Table:
    rows: list[list[Cell]] = [
        [
            Nested(line.label, line.depth),
            _as_scored(line) if line.is_leaf else "",
            goalposts_text(line.goalposts) if line.goalposts else "",
            "n/a" if np.isnan(line.score) else figure(line.score),
            percent(line.weight, 2),
            figure(line.points),
            line.source,
        ]
        for line in profile.lines
    ]
    rows.append([Nested(_("Overall"), 0), "", "", "", "100%", figure(profile.score), ""])
    columns = [
        _("Indicator"),
        _("Figure"),
        _("Worst → best"),
        _("Score"),
        _("Weight"),
        _("Points"),
        _("Source"),
    ]
    caption = _("The indicators' points add up to the score.")
    return Table(columns, rows, "lllrrrl", caption, dense=True)
