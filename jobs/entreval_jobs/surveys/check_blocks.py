"""The parts of a survey report that show screening, reliability and change."""

from entreval.language import _
from entreval_jobs.reports.document import Block, Section, Table, Text, figure
from entreval_jobs.surveys.blocks import between
from entreval_jobs.surveys.checks import CHECKS, Findings


def checks(findings: Findings) -> list[Block]:
    return [*_change(findings), *_reliability(findings), _screening(findings)]


def _p(value: float | None) -> str:
    return "< 0.001" if value is not None and value < 0.001 else figure(value, 3)


def _change(findings: Findings) -> list[Block]:
    rows = [
        [
            each["topic"],
            _("{count:,} pairs", count=each["after_count"])
            if each["paired"]
            else f"{each['before_count']:,} / {each['after_count']:,}",
            *(figure(each[name]) for name in ("before", "after", "change")),
            between(each["change_low"], each["change_high"]),
            figure(each["effect"]),
            between(each["effect_low"], each["effect_high"]),
        ]
        for each in findings["change"]
    ]
    interval = _("95% interval")
    columns = [
        _("Topic"),
        _("Respondents"),
        _("Pre-course"),
        _("Post-course"),
        _("Change"),
        interval,
    ]
    text = _(
        "Mean answers, in points of the scale. The effect size is Cohen's d; for pairs, the mean "
        "change over the spread of the changes. With no control group, a change need not be the "
        "course's doing. All other figures in this report are from after the course."
    )
    table = Table([*columns, _("Effect size"), interval], rows, dense=True)
    return [Section(_("Before and after"), [Text(text), table])] if rows else []


def _reliability(findings: Findings) -> list[Block]:
    topics = findings["reliability"]
    rows = [
        [
            each["topic"],
            str(len(each["items"])),
            figure(each["alpha"], 3),
            between(each["alpha_low"], each["alpha_high"], 3),
            figure(each["kmo"], 3),
            f"{figure(each['bartlett'], 1)} ({each['bartlett_df']})",
            _p(each["bartlett_p"]),
        ]
        for each in topics
    ]
    columns = [_("Topic"), _("Number of items"), _("Cronbach's alpha"), _("95% interval"), "KMO"]
    text = _(
        "An alpha from 0.7 and a KMO from 0.6 are usually taken to show that a topic's items "
        "measure one thing. With two items, KMO is always 0.5. Straight-lined responses raise both."
    )
    items = [
        [
            _("{item} (looks reversed)", item=item) if each["looks_reversed"][at] else item,
            each["topic"],
            figure(each["item_total"][at]),
            figure(each["alpha_without"][at], 3),
        ]
        for each in topics
        for at, item in enumerate(each["items"])
    ]
    by_item = [_("Item"), _("Topic"), _("Item-total correlation"), _("Alpha without it")]
    content: list[Block] = [
        Text(text),
        Table([*columns, _("Bartlett's χ² (df)"), "p"], rows, dense=True),
        Table(by_item, items, "llr", dense=True),
    ]
    return [Section(_("Reliability"), content)] if rows else []


def _screening(findings: Findings) -> Section:
    groups = [(findings.get("institution") or _("All respondents"), findings["screening"])]
    groups += [
        (each["institution"], each["screening"])
        for each in findings.get("universities", [])
        if not each["suppressed"]
    ]
    rows = [
        [name, *(figure(counts[count], 0) for count in ("responses", *CHECKS, "dropped"))]
        for name, counts in groups
    ]
    columns = [_("University"), _("Responses"), _("Straight-lined"), _("Too fast")]
    text = _(
        "Straight-lined: the same point on every item. Too fast: under two seconds an item, where "
        "the file gives times."
    )
    duplicates = _(
        "Duplicates: the same as an earlier response in every column. The file has no student "
        "numbers, so they may come from different students."
    )
    if findings["screening"]["numbered"]:
        duplicates = _("Duplicates: a student's second and later responses.")
    table = Table([*columns, _("Duplicates"), _("Left out")], rows, dense=True)
    return Section(_("Screening"), [Text(f"{text} {duplicates}"), table])
