"""Grade and rank the institutions in a study."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from entreval.language import N_
from entreval.study.limits import DRAWS
from entreval_jobs.kind import Kind, Params, Source, Stage, deferred
from entreval_jobs.unit import Task, Workspace, file_stem

INSTITUTIONS = "institutions.json"


class EvaluateParams(Params):
    study: Annotated[Path, Source("study")] = Field(
        description=N_("A folder of tables, a zip of one, or a workbook.")
    )
    returns: Annotated[Path | None, Source()] = Field(
        None, description=N_("Filled forms that are kept outside the study: a folder, or a zip.")
    )
    year: str | None = Field(
        None,
        coerce_numbers_to_str=True,
        description=N_("The year to grade; the latest, if not given."),
    )
    draws: int | None = Field(
        None,
        ge=0,
        le=DRAWS,
        description=N_("Draws for the rank intervals: 10,000 if not given, and 0 for none."),
    )
    reports: bool = Field(
        False, description=N_("Also write each university's report, and the DOCX and XLSX files.")
    )


def profile_name(institution: str) -> str:
    return f"profiles/{file_stem(institution)}.json"


def report_name(institution: str, suffix: str) -> str:
    return f"reports/{file_stem(institution)}.{suffix}"


def each_university(params: EvaluateParams, workspace: Workspace) -> list[Task]:
    listed = workspace.earlier_json(INSTITUTIONS) if params.reports else []
    return [Task(institution, institution) for institution in listed]


_STAGES = f"{__name__}.stages"

KIND = Kind(
    "evaluate",
    EvaluateParams,
    [
        Stage("score", deferred(_STAGES, "score")),
        Stage("reports", deferred(f"{__name__}.reporting", "report"), each_university),
        Stage("summary", deferred(_STAGES, "summarise")),
    ],
)
