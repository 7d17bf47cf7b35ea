"""What a recommender found, in JSON's types. No figure describes fewer than ten students."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from entreval.clusters.attributes import Quantity
from entreval.language import _
from entreval.privacy import FEWEST_STUDENTS, too_few, withheld
from entreval.recommend.comparison import MEASURES
from entreval.recommend.model import Model

Findings = dict[str, Any]

_COURSES_SHOWN, _COHORTS_SHOWN, _COURSES_A_COHORT = 15, 24, 3


class Tally:
    """Counts what the lists hold, as they are written."""

    def __init__(self, model: Model) -> None:
        self.courses = model.ratings.courses
        self.listed = np.zeros(len(self.courses), int)
        self.first_basis: Counter[str] = Counter()

    def add(self, lists: pd.DataFrame) -> None:
        self.listed += lists.course.value_counts().reindex(self.courses, fill_value=0).to_numpy()
        self.first_basis.update(lists.basis[lists["rank"] == 1].value_counts().to_dict())


def _breakdown(counts: Mapping[str, int]) -> dict[str, int | None]:
    hidden = withheld(list(counts.values()))
    return {name: None if hide else counts[name] for name, hide in zip(counts, hidden, strict=True)}


def findings_of(model: Model, tally: Tally, top: int) -> Findings:
    ratings, catalogue = model.ratings, model.catalogue
    most = np.argsort(-tally.listed, kind="stable")[:_COURSES_SHOWN]
    bases, opted_out = ("history", "attributes", "fallback"), int(model.opted_out.sum())
    return {
        "method": model.method,
        "feedback": ratings.feedback,
        "scale": ratings.scale,
        "top": top,
        "students": len(ratings.students),
        "students_listed": tally.first_basis.total(),
        "ratings": ratings.taken.nnz,
        "repeats": ratings.repeats,
        "courses": int(catalogue.offered.sum()),
        "withdrawn": int((~catalogue.offered).sum()),
        "new_courses": int((catalogue.offered & (model.cohorts.popularity == 0)).sum()),
        "courses_listed": int((tally.listed > 0).sum()),
        "opted_out": None if too_few(opted_out) else opted_out,
        "basis": _breakdown({basis: tally.first_basis[basis] for basis in bases}),
        "most_listed": [
            {"course": ratings.courses[at], "name": catalogue.names[at], "students": count}
            for at, count in zip(most.tolist(), tally.listed[most].tolist(), strict=True)
            if count >= FEWEST_STUDENTS
        ],
        "attributes": model.cohorts.attributes,
        "cohorts": _cohorts(model),
    }


def _cohorts(model: Model) -> list[Findings]:
    """The largest cohorts: what their centres look like, and what a new member would be offered."""
    cohorts = model.cohorts
    sizes = np.bincount(model.cohort[model.cohort >= 0], minlength=len(cohorts.centres))
    largest = [at for at in np.argsort(-sizes, kind="stable")[:_COHORTS_SHOWN] if sizes[at]]
    lists = model.lists(model.newcomers(np.array(largest, np.int32)), _COURSES_A_COHORT).courses
    return [
        {
            "profile": _profile(model, cohorts.centres[cohort] / cohorts.scales),
            "students": int(sizes[cohort]),
            "courses": [model.catalogue.names[course] for course in courses if course >= 0],
        }
        for cohort, courses in zip(largest, lists, strict=True)
    ]


def _profile(model: Model, centre: Any) -> dict[str, str]:
    """A number's mean; a category's value, if most of the cohort has it."""
    attributes = {attribute.name: attribute for attribute in model.encoder.attributes}
    profile = {}
    for name in model.cohorts.attributes:
        attribute = attributes[name]
        own, centre = centre[: attribute.width], centre[attribute.width :]
        if isinstance(attribute, Quantity):
            profile[name] = f"{round(attribute.mean + own[0] * attribute.deviation, 1) + 0:g}"
        else:
            profile[name] = attribute.values[own.argmax()] if own.max() > 0.6 else _("mixed")
    return profile


def totals(universities: Mapping[str, Findings]) -> Findings:
    """The province's findings. Its comparison is the universities' mean, by students tested."""
    counted = ("students", "students_listed", "ratings", "repeats")
    first = next(iter(universities.values()))
    found = {name: sum(own[name] for own in universities.values()) for name in counted}
    found |= {"method": first["method"], "top": first["top"]}
    rows = pd.DataFrame([row for own in universities.values() for row in own.get("comparison", ())])
    if len(rows):
        groups = rows.fillna({"neighbours": 0}).groupby(
            ["students", "method", "neighbours"], sort=False
        )
        found["comparison"] = [
            {"students": students, "method": method, "neighbours": int(count) or None}
            | {"tested": int(part.tested.sum())}
            | {name: _mean(part[name].astype(float), part.tested) for name in MEASURES}
            for (students, method, count), part in groups
        ]
    kept = (*counted, "courses", "courses_listed", "attributes", "basis", "notes")
    own = {name: {key: each[key] for key in kept} for name, each in universities.items()}
    return found | {"universities": own}


def _mean(values: pd.Series, weights: pd.Series) -> float | None:
    known = values.notna()
    return float(np.average(values[known], weights=weights[known])) if known.any() else None


def headline(found: Findings) -> list[str]:
    lines = [
        _(
            "Listed up to {top} courses each for {students:,} students, from {ratings:,} records.",
            top=found["top"],
            students=found["students_listed"],
            ratings=found["ratings"],
        )
    ]
    if "universities" in found:
        lines.append(_("Universities with a model: {count:,}.", count=len(found["universities"])))
    if left := found["students"] - found["students_listed"]:
        lines.append(_("Students to whom no course is open: {count:,}.", count=left))
    known = [row for row in found.get("comparison", ()) if row["students"] == "known"]
    if ranked := [row for row in known if row["ndcg"] is not None]:
        best = max(ranked, key=lambda row: row["ndcg"])
        lines.append(_("Best lists: {method}, nDCG@10 {ndcg:.3f}.", **best))
    if rated := [row for row in known if row["rmse"] is not None]:
        best = min(rated, key=lambda row: row["rmse"])
        lines.append(_("Best predictions: {method}, RMSE {rmse:.3f}.", **best))
    return lines
