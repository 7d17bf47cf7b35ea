"""The report on a clustering: who is in each cluster, and how the clusters were found."""

from collections.abc import Mapping, Sequence

from entreval.language import _
from entreval.privacy import FEWEST_STUDENTS, withholding_rule
from entreval_jobs.kinds.cluster.findings import Findings
from entreval_jobs.reports import charts
from entreval_jobs.reports.document import (
    Block,
    Bullets,
    Facts,
    Note,
    Section,
    Table,
    Text,
    figure,
    percent,
)


def cluster_blocks(findings: Findings) -> list[Block]:
    facts = [
        (_("Students"), figure(findings["students"], 0)),
        (_("Clusters"), str(findings["clusters"])),
        (_("Silhouette"), figure(findings["silhouette"])),
        (_("Sum of squared errors"), figure(findings["sse"], 0)),
    ]
    exact = bool(findings.get("exact_counts"))
    profiles = [_profile(profile, findings["students"], exact) for profile in findings["profiles"]]
    caveats = [] if exact else [Text(withholding_rule())]
    return [
        Facts(facts),
        *map(Note, findings["notes"]),
        Section(_("Who is in each cluster"), [_sizes(findings), *caveats, *profiles]),
        *([_silhouettes(findings)] if findings["silhouettes"] else []),
        _convergence(findings),
    ]


def _name(profile: Findings) -> str:
    return _("Cluster {number}", number=profile["cluster"])


def _sizes(findings: Findings) -> Block:
    profiles = findings["profiles"]
    return charts.bars(
        [_name(profile) for profile in profiles],
        [profile["students"] for profile in profiles],
        axis=_("Students"),
        caption=_("The students in each cluster."),
        decimals=0,
    )


def _profile(profile: Findings, students: int, exact: bool) -> Section:
    title = _(
        "{name}: {share} of students",
        name=_name(profile),
        share=percent(profile["students"] / students),
    )
    if profile["students"] < FEWEST_STUDENTS and not exact:
        return Section(title, [Text(_("Too few students to describe."))])
    traits = profile["traits"]
    return Section(title, [Bullets(traits) if traits else Text(_("Much like all students."))])


def _silhouettes(findings: Findings) -> Section:
    scores = findings["silhouettes"]
    chart = charts.bars(
        [_("{count} clusters", count=count) for count in scores],
        list(scores.values()),
        axis=_("Silhouette"),
        caption=_("The silhouette for each number of clusters, on a sample if the table is large."),
        decimals=3,
    )
    text = _(
        "The silhouette compares a student's distance from their own cluster with that from the "
        "next nearest. It is near 1 when clusters stand apart, and near 0 when they overlap. "
        "The number of clusters with the highest was chosen."
    )
    return Section(_("How many clusters"), [Text(text), chart])


def _convergence(findings: Findings) -> Section:
    best, mean = zip(*findings["generations"], strict=True)
    generations = [str(at) for at in range(len(best))]
    chart = charts.lines(
        {_("Fittest"): (generations, best), _("Population's mean"): (generations, mean)},
        x_axis=_("Generation"),
        y_axis=_("Sum of squared errors"),
        caption=_("The error of each generation; for a large table, as estimated from a sample."),
    )
    text = _(
        "A genetic algorithm bred sets of centres until the error stopped falling. K-means then "
        "refined the fittest on all students. Passes over all students: {count}.",
        count=len(findings["passes"]),
    )
    return Section(_("How the search converged"), [Text(text), chart])


def universities_section(own: Sequence[Findings], asides: Mapping[str, str]) -> Section:
    rows = [
        [u["institution"], figure(u["students"], 0), str(u["clusters"]), figure(u["silhouette"])]
        for u in own
    ]
    table = Table([_("Institution"), _("Students"), _("Clusters"), _("Silhouette")], rows)
    left_out = [
        Note(_("{name} was set aside. {reason}", name=name, reason=reason), warning=True)
        for name, reason in sorted(asides.items())
    ]
    return Section(_("Each university on its own"), [*left_out, table])
