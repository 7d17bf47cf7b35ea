"""What a clustering found, as `result.json` records it."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from entreval.clusters.profiles import Census
from entreval.clusters.ratings import CourseSpace
from entreval.clusters.search import Clustering, Settings
from entreval.clusters.students import Cohort
from entreval.language import _
from entreval.privacy import FEWEST_STUDENTS
from entreval_jobs.reports.document import figure, percent

Findings = dict[str, Any]

_TRAITS = 5
_LEAST_CONTRAST = 0.15
# Kaufman and Rousseeuw read a silhouette below this as no substantial structure.
_WEAK = 0.25


def findings_of(
    cohort: Cohort, settings: Settings, found: Clustering, census: Census, profiles: pd.DataFrame
) -> Findings:
    space = cohort.space
    holds = space.feedback if isinstance(space, CourseSpace) else "attributes"
    marked = profiles[profiles["contrast"].abs() >= _LEAST_CONTRAST]
    if holds == "attributes":
        # A category is told by the values that stand out, not by those that are scarce.
        marked = marked[(marked["contrast"] > 0) | marked["share"].isna()]
    else:
        marked = marked.sort_values("contrast", key=lambda contrast: contrast < 0, kind="stable")
    silhouette = found.sample_silhouette()
    return {
        "holds": holds,
        "students": int(census.sizes.sum()),
        "clusters": len(found.centres),
        "sse": census.error,
        "silhouette": silhouette,
        "silhouettes": found.silhouettes,
        "generations": found.generations,
        "passes": found.passes,
        "profiles": [
            {
                "cluster": cluster,
                "students": int(size),
                "traits": [
                    _trait(row, holds)
                    for row in marked[marked["cluster"] == cluster][:_TRAITS].to_dict("records")
                ],
            }
            for cluster, size in enumerate(census.sizes.tolist(), 1)
        ],
        "notes": [*_cautions(settings, found, census, silhouette), *map(str, cohort.notices)],
    }


def _trait(row: dict[str, Any], holds: str) -> str:
    shares = {"share": percent(row["share"]), "usual": percent(row["share_of_all"])}
    means = {"mean": figure(row["mean"]), "overall": figure(row["mean_of_all"])}
    if holds == "attributes" and row["value"]:
        named = {"name": row["attribute"], "value": row["value"]}
        return _("{name} is {value} for {share} (all students: {usual})", **named, **shares)
    if holds == "attributes":
        return _("{name} averages {mean} (all students: {overall})", name=row["attribute"], **means)
    taken = _("{share} took {course} (all students: {usual})", course=row["course"], **shares)
    if row["share"] < row["share_of_all"] / 2:
        return taken
    if holds == "likes":
        liking = {"mean": percent(row["mean"]), "overall": percent(row["mean_of_all"])}
        return _("{taken}, and {mean} of them liked it ({overall})", taken=taken, **liking)
    if holds == "ratings":
        return _("{taken}, and rated it {mean} ({overall})", taken=taken, **means)
    return taken


def _cautions(
    settings: Settings, found: Clustering, census: Census, silhouette: float
) -> Iterator[str]:
    count = len(found.centres)
    if settings.clusters and count < settings.clusters:
        yield _("The rows make only {count} distinct clusters.", count=count)
    if not settings.clusters and count == settings.most_clusters > 2:
        yield _(
            "The silhouette was best at {count} clusters, the most that were tried. "
            "More may fit better: see --max-clusters.",
            count=count,
        )
    if count > 1 and silhouette < _WEAK:
        yield _(
            "The silhouette is low: the clusters overlap. Read them as a convenient division of "
            "the students, not as separate types."
        )
    if small := int((census.sizes < FEWEST_STUDENTS).sum()):
        yield _(
            "Clusters with fewer than {fewest} students are not described: {count}.",
            fewest=FEWEST_STUDENTS,
            count=small,
        )


def headline(findings: Findings) -> list[str]:
    line = _(
        "Students: {students:,}. Clusters: {clusters}. Silhouette: {silhouette:.2f}.",
        **{name: findings[name] for name in ("students", "clusters", "silhouette")},
    )
    return [line]
