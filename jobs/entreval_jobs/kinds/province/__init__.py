"""Run every job that a study has data for, and join their findings."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from entreval.language import N_
from entreval_jobs.kind import Kind, Source, Stage, deferred
from entreval_jobs.kinds.evaluate import EvaluateParams, each_university
from entreval_jobs.kinds.province.parts import PARTS, stages_of


class ProvinceParams(EvaluateParams):
    reports: bool = Field(True, description=EvaluateParams.model_fields["reports"].description)
    choices: Annotated[Path | None, Source()] = Field(
        None, description=N_("Students who opted out or are to be deleted: student, choice.")
    )
    engine: Literal["auto", "local", "spark"] = Field(
        "auto", description=N_("Where the tree and the clusters are computed.")
    )


KIND = Kind(
    "province",
    ProvinceParams,
    [
        Stage("check", deferred(f"{__name__}.planning", "plan")),
        *(stage for part in PARTS for stage in stages_of(part)),
        Stage("score", deferred(f"{__name__}.joining", "score")),
        Stage("reports", deferred(f"{__name__}.joining", "report"), each_university),
        Stage("summary", deferred(f"{__name__}.joining", "summarise")),
    ],
)
