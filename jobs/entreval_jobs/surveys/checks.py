"""Screening counts, reliability, change and items' means, for the province or a university."""

from dataclasses import asdict
from typing import Any, get_args

import numpy as np
import pandas as pd

from entreval.privacy import FEWEST_STUDENTS
from entreval.surveys.change import change
from entreval.surveys.patterns import answered_mean
from entreval.surveys.reliability import reliability
from entreval_jobs.surveys.design import Design
from entreval_jobs.surveys.params import Check
from entreval_jobs.surveys.remainders import exposed, without_exposed

Findings = dict[str, Any]
CHECKS: tuple[str, ...] = get_args(Check)


def checks_of(rows: pd.DataFrame, design: Design) -> Findings:
    counts: Findings = {name: int(rows[name].sum()) for name in (*CHECKS, "dropped")}
    if not design.timed:
        counts["speeding"] = None
    return {
        "screening": {"responses": len(rows), **counts, "numbered": bool(design.student)},
        "reliability": _reliability(rows[rows["used"]], design),
        "change": [] if rows["after"].all() else _changes(rows[~rows["dropped"]], design),
    }


def _reliability(rows: pd.DataFrame, design: Design) -> list[Findings]:
    answers, found = design.answers(rows), []
    for topic, group in design.topics.items():
        each = reliability(answers[:, group], np.delete(answers, group, axis=1))
        if each.respondents >= FEWEST_STUDENTS:
            names = [design.items[at].name for at in group]
            found.append({"topic": topic, "items": names, **asdict(each)})
    return found


def _changes(rows: pd.DataFrame, design: Design) -> list[Findings]:
    """In points of the answer scale. A student number is one student within one university."""
    answers, after, found = design.answers(rows), rows["after"].to_numpy(), []
    people = (rows["person"] + "/" + rows["institution"]).where(rows["person"] != "", "")
    homes = rows["institution"]
    for topic, group in design.topics.items():
        means = 1 + (design.points - 1) * answered_mean(answers[:, group], 1)
        for wave in (~after, after):
            means[wave & exposed(pd.Series(wave & ~np.isnan(means)), homes)] = np.nan
        given = people.where(~np.isnan(means), "")
        paired = (
            (given != "") & after & given.isin(given[~after]) & ~given.where(after).duplicated()
        )
        scores = pd.Series(means, pd.Index(people.mask(paired & exposed(paired, homes), "")))
        if each := change(scores[~after], scores[after]):
            found.append({"topic": topic, **asdict(each)})
    return found


def item_findings(rows: pd.DataFrame, design: Design) -> list[Findings]:
    """`mean` runs from 0 (all gave the worst answer) to 100."""
    rows = rows[rows["used"] & rows["counted"]]
    answers = without_exposed(pd.DataFrame(design.answers(rows)), rows["institution"]).to_numpy()
    shown = (~np.isnan(answers)).sum(axis=0) >= FEWEST_STUDENTS
    means = np.where(shown, 100 * answered_mean(answers, 0), np.nan)
    return [
        {"item": item.name, "label": item.label, "topic": item.topic, "mean": mean}
        for item, mean in zip(design.items, means.tolist(), strict=True)
    ]
