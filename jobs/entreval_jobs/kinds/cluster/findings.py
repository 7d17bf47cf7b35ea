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
    cohort: Cohort,
    settings: Settings,
    found: Clustering,
    census: Census,
    profiles: pd.DataFrame,
    *,
    exact: bool,
) -> Findings:
    space = cohort.space
    holds = space.feedback if isinstance(space, CourseSpace) else "attributes"
    marked = profiles[profiles["leaning"].abs() >= _LEAST_CONTRAST]
    if holds == "attributes":
        # A category is told by the values that stand out, not by those that are scarce.
        marked = marked[(marked["leaning"] > 0) | (marked["value"] == "")]
    else:
        marked = marked.sort_values("leaning", key=lambda leaning: leaning < 0, kind="stable")
    traits: dict[int, list[str]] = {}
    for row in marked.groupby("cluster").head(_TRAITS).to_dict("records"):
        trait = _attribute(row) if holds == "attributes" else _course(row, holds)
        traits.setdefault(row["cluster"], []).append(trait)
    silhouette = found.sample_silhouette()
    return {
        "holds": holds,
        "exact_counts": exact,
        "students": int(census.sizes.sum()),
        "clusters": len(found.centres),
        "sse": census.error,
        "silhouette": silhouette,
        "silhouettes": found.silhouettes,
        "generations": found.generations,
        "passes": found.passes,
        "profiles": [
            {"cluster": cluster, "students": int(size), "traits": traits.get(cluster, [])}
            for cluster, size in enumerate(census.sizes.tolist(), 1)
        ],
        "notes": [
            *_cautions(settings, found, census, silhouette, exact),
            *map(str, cohort.notices),
        ],
    }


def _attribute(row: dict[str, Any]) -> str:
    """A trait in words. Where its figure is withheld, the words give the direction alone."""
    words = {"name": row["attribute"], "value": row["value"], "usual": percent(row["share_of_all"])}
    words |= {"share": percent(row["share"]), "mean": figure(row["mean"])}
    words |= {"overall": figure(row["mean_of_all"])}
    if row["value"] and pd.isna(row["share"]):
        return _("{name} is {value} for most (all students: {usual})", **words)
    if row["value"]:
        return _("{name} is {value} for {share} (all students: {usual})", **words)
    if pd.notna(row["mean"]):
        return _("{name} averages {mean} (all students: {overall})", **words)
    if row["leaning"] > 0:
        return _("{name} is above average (all students: {overall})", **words)
    return _("{name} is below average (all students: {overall})", **words)


def _course(row: dict[str, Any], holds: str) -> str:
    words = {"course": row["course"], "usual": percent(row["share_of_all"])}
    if most := pd.isna(row["share"]):
        taken = _("Most took {course} (all students: {usual})", **words)
    else:
        taken = _(
            "{share} took {course} (all students: {usual})", share=percent(row["share"]), **words
        )
    if holds == "enrolments" or pd.isna(row["mean"]) or row["share"] < row["share_of_all"] / 2:
        return taken
    if holds == "likes":
        liking = {"mean": percent(row["mean"]), "overall": percent(row["mean_of_all"])}
        return _("{taken}, and {mean} of them liked it ({overall})", taken=taken, **liking)
    # The digits of a mean of whole numbers would tell how many gave them.
    means = {"mean": figure(row["mean"], 1 if most else 2), "overall": figure(row["mean_of_all"])}
    return _("{taken}, and rated it {mean} ({overall})", taken=taken, **means)


def _cautions(
    settings: Settings, found: Clustering, census: Census, silhouette: float, exact: bool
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
    if not exact and (small := int((census.sizes < FEWEST_STUDENTS).sum())):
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
