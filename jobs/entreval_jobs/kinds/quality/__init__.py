"""Turn a student survey into quality indices, and rank the universities by topic."""

from typing import Annotated

from pydantic import Field

from entreval.language import N_
from entreval_jobs import grouping
from entreval_jobs.kind import Kind, Stage, deferred
from entreval_jobs.surveys.params import COLUMN, SurveyParams


class QualityParams(SurveyParams):
    target: Annotated[str, COLUMN] = Field(
        description=N_("The column of the outcome: yes or no, or a scale.")
    )


_WORK = f"{__name__}.work"

KIND = Kind(
    "quality",
    QualityParams,
    [
        Stage("pool", deferred(_WORK, "pool")),
        Stage("universities", deferred(_WORK, "university"), grouping.tasks, tolerant=True),
        Stage("summary", deferred(_WORK, "summary")),
    ],
    deferred(f"{__name__}.scores", "predict"),
)
