"""Screening counts, reliability and change, for the province or for one university."""

from dataclasses import asdict
from typing import Any, get_args

import numpy as np
import pandas as pd

from entreval.language import _
from entreval.privacy import FEWEST_STUDENTS
from entreval.surveys.change import change
from entreval.surveys.patterns import answered_mean
from entreval.surveys.reliability import reliability
from entreval.tables.text import listed
from entreval_jobs.surveys.design import Design
from entreval_jobs.surveys.params import Check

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
    for topic, group in design.topics.items():
        means = 1 + (design.points - 1) * answered_mean(answers[:, group], 1)
        scores = pd.Series(means, pd.Index(people))
        if each := change(scores[~after], scores[after]):
            found.append({"topic": topic, **asdict(each)})
    return found


def reversed_items(findings: Findings) -> list[str]:
    return [
        item
        for topic in findings["reliability"]
        for item, backwards in zip(topic["items"], topic["looks_reversed"], strict=True)
        if backwards
    ]


def warnings_of(findings: Findings) -> list[str]:
    """What the checks found that changes how the scores should be read."""
    warnings, counts = [], findings["screening"]
    if items := reversed_items(findings):
        text = _(
            "These items run against the rest of their topics, and may need --reverse: {items}."
        )
        warnings.append(text.format(items=listed(items, 20)))
    flagged = max(counts[name] or 0 for name in CHECKS)
    if flagged > counts["dropped"] and flagged >= 0.1 * counts["responses"]:
        warnings.append(
            _(
                "Of {count:,} responses, {lined:,} are straight-lined, {fast:,} too fast and "
                "{repeated:,} duplicates. Only those named with --drop are left out.",
                count=counts["responses"],
                lined=counts["straight-lining"],
                fast=counts["speeding"] or 0,
                repeated=counts["duplicates"],
            )
        )
    return warnings
