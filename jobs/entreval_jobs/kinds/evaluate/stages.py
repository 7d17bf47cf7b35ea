"""The work of `evaluate`: score the study, and sum up."""

from collections.abc import Sequence
from typing import Any

from entreval.scoring.evaluation import Evaluation, evaluate
from entreval.scoring.profile_building import profiles
from entreval.study.loading import load_study
from entreval.study.model import Study
from entreval.study.snapshot import SNAPSHOT, save_snapshot
from entreval.tables.writing import write_csv
from entreval_jobs.kinds.evaluate import INSTITUTIONS, EvaluateParams, profile_name
from entreval_jobs.kinds.evaluate.findings import findings_of
from entreval_jobs.reports.document import Section
from entreval_jobs.reports.evaluation.province import province_report
from entreval_jobs.reports.html import write_html
from entreval_jobs.results import write_json, write_result
from entreval_jobs.unit import Unit

FINDINGS = "findings.json"


def score(
    params: EvaluateParams, unit: Unit, study: Study | None = None, joined: Sequence[Section] = ()
) -> None:
    """`joined` are other jobs' sections for the province's report."""
    evaluation = evaluate(
        study or load_study(params.study, params.returns, year=params.year),
        params.draws,
        year=params.year,
        random_state=params.seed,
    )
    _write_tables(evaluation, unit)
    save_snapshot(evaluation.card.study, unit.output(SNAPSHOT))
    write_json(findings_of(evaluation), unit.scratch(FINDINGS))
    summary = province_report(evaluation, joined)
    write_html(summary, unit.output("report.html"))
    if params.reports:
        from entreval_jobs.reports.docx import write_docx
        from entreval_jobs.reports.evaluation.workbook import write_workbook

        write_workbook(evaluation, unit.output("scores.xlsx"))
        write_docx(summary, unit.output("summary.docx"))
        write_json(evaluation.card.year.roster.ids, unit.scratch(INSTITUTIONS))
        for profile in profiles(evaluation):
            path = unit.output(profile_name(profile.institution), profile.institution)
            path.write_text(profile.model_dump_json(), encoding="utf-8")


def _write_tables(evaluation: Evaluation, unit: Unit) -> None:
    trend = evaluation.trend
    tables = {
        "scores": (evaluation.scores, 2),
        "weights": (evaluation.weights, 10),
        "memberships": (evaluation.memberships, 6),
        "points": (evaluation.points, None),
        "flags": (evaluation.flag_table, None),
        "grade_shares": (evaluation.grade_shares, 4),
        "influence": (evaluation.influence if evaluation.absences else None, 2),
        "trend": (trend.table() if trend else None, 2),
    }
    for name, (table, decimals) in tables.items():
        if table is not None:
            write_csv(table, unit.output(f"{name}.csv"), decimals=decimals)


def summarise(params: EvaluateParams, unit: Unit) -> None:
    conclude("evaluate", params, unit, unit.earlier_json(FINDINGS))


def conclude(kind: str, params: EvaluateParams, unit: Unit, findings: dict[str, Any]) -> None:
    write_result(
        unit, kind, params, findings, headline=findings["headline"], notes=findings["notes"]
    )
