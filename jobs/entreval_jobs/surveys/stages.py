"""The steps of a survey job: pool the province, visit each university, then sum up.

A `Method` supplies what differs between the jobs. Findings have one shape for the province and for
a university, so that the same blocks show both.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from entreval.language import _
from entreval.models import save_model
from entreval.privacy import FEWEST_STUDENTS
from entreval.tables.writing import write_csv
from entreval_jobs import grouping
from entreval_jobs.reports.document import Block, Report
from entreval_jobs.reports.html import write_html
from entreval_jobs.results import plain, write_json, write_result
from entreval_jobs.surveys import blocks, tables
from entreval_jobs.surveys.checks import CHECKS, Findings, checks_of
from entreval_jobs.surveys.design import MODEL, Arrays, Design
from entreval_jobs.surveys.identities import who
from entreval_jobs.surveys.intake import Intake
from entreval_jobs.surveys.notes import university_notes, warnings_of
from entreval_jobs.surveys.params import SurveyParams
from entreval_jobs.surveys.remainders import without_exposed
from entreval_jobs.surveys.standing import standings
from entreval_jobs.unit import Unit

FINDINGS_FORMAT = 1
FINDINGS = "findings.json"


@dataclass(frozen=True)
class Method:
    """`whole` heads the overall score in a table, and `title` names it in a report."""

    kind: str
    whole: str
    title: str
    blocks: Callable[[Findings], list[Block]]
    respondents: Callable[[pd.DataFrame, Design], pd.DataFrame]


def write_pooled(
    method: Method, unit: Unit, intake: Intake, found: Findings, arrays: Arrays, ranked: list[bool]
) -> None:
    """Save the pooled model and the scored rows, and give each university's task its part.

    `ranked` says whether to rank the universities on the whole, and on each topic.
    """
    design, rows = intake.design, intake.rows
    unit.output("model.npz")
    save_model(unit.output(MODEL), method.kind, design.to_json(), arrays)
    _write_respondents(method, rows, design, unit.output("respondents.csv"))
    scored = rows[design.score_columns].where(rows["used"] & rows["counted"], axis=0)
    scores = without_exposed(scored, rows["institution"])
    names = [method.whole, *design.topics]
    whole = standings(scores, pd.Series("", rows.index), names, unit.seed, [False] * len(names))[""]
    province = _findings(method, rows[rows["counted"]], design, whole) | found
    province |= {"reading": intake.reading, "cautions": intake.cautions}
    write_json(province, unit.scratch(FINDINGS))
    write_json(intake.notes, unit.scratch("notes.json"))
    if design.by:
        grouping.split(unit, rows["institution"], rows)
        each = standings(scores, rows["institution"], names, unit.seed, ranked)
        entries = [{"institution": name, **entry} for name in each for entry in each[name]]
        frame = pd.DataFrame(entries, dtype=object).convert_dtypes()
        grouping.split(unit, frame.pop("institution"), frame, "standing")
        write_json(design.to_json(), unit.scratch("design.json"))


def _write_respondents(method: Method, rows: pd.DataFrame, design: Design, path: Path) -> None:
    used = rows[rows["used"]].sort_values("row")
    flags = used[list(CHECKS)].astype(np.int8)
    write_csv(pd.concat([who(used), method.respondents(used, design), flags], axis=1), path)


def _findings(
    method: Method, rows: pd.DataFrame, design: Design, scores: list[Findings]
) -> Findings:
    return {
        "format": FINDINGS_FORMAT,
        "kind": method.kind,
        "suppressed": False,
        "respondents": int(rows["used"].sum()),
        "outcome": design.outcome,
        "scores": scores,
        **checks_of(rows, design),
    }


def visit_university(
    method: Method,
    params: SurveyParams,
    unit: Unit,
    study: Callable[[pd.DataFrame, Design], tuple[Findings, Arrays]],
) -> None:
    """Write one university's files. `study` gives its further findings, and any model it has."""
    design = Design.from_json(unit.earlier_json("design.json"))
    rows = grouping.own_rows(unit)
    findings: Findings = {"format": FINDINGS_FORMAT, "kind": method.kind, "suppressed": True}
    if rows["used"].sum() >= FEWEST_STUDENTS:
        found, arrays = study(rows, design)
        scores = grouping.own_rows(unit, "standing").to_dict("records")
        findings = _findings(method, rows, design, scores) | found
        province = unit.earlier_json(FINDINGS)
        findings["province_informative"] = province["informative"]
        flags = ("opposed", "upside_down", "too_small")
        findings |= {name: True for name in flags if province.get(name)}
        _write_respondents(method, rows, design, grouping.own_output(unit, "respondents.csv"))
        if arrays:
            grouping.own_output(unit, "model.npz")
            save_model(grouping.own_output(unit, MODEL), method.kind, design.to_json(), arrays)
    findings = plain({"institution": unit.key, **findings})
    write_json(findings, grouping.own_output(unit, FINDINGS))
    report = Report(unit.key, _(method.title), method.blocks(findings), params.synthetic)
    write_html(report, grouping.own_output(unit, "report.html"))


def sum_up(method: Method, params: SurveyParams, unit: Unit) -> None:
    province, left_out = unit.earlier_json(FINDINGS), unit.earlier_json("notes.json")
    groups = [
        unit.earlier_json(f"{grouping.folder_of(name)}/{FINDINGS}") for name in grouping.sizes(unit)
    ]
    groups.sort(key=lambda each: 1 if each["suppressed"] else -each["scores"][0]["score"])
    for name, table in tables.result_tables(province, groups).items():
        write_csv(table, unit.output(name))
    content = [
        *method.blocks(province | {"universities": groups}),
        blocks.reading(province["reading"], left_out, unit.asides),
    ]
    report = Report(_(method.title), params.survey.name, content, params.synthetic)
    write_html(report, unit.output("report.html"))
    notes = [
        *warnings_of(province),
        *university_notes(groups),
        *left_out,
        *province["reading"],
        *filter(None, [province["outcome"]]),
    ]
    brief = [tables.in_brief(each) for each in groups]
    headline = blocks.headline(province, groups)
    findings = {"province": province, "universities": brief}
    write_result(unit, method.kind, params, findings, headline=headline, notes=notes)
