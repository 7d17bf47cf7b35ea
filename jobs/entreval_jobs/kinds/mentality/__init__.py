"""Profile students' entrepreneurial mentality, and test how well it predicts an outcome."""

from typing import Literal

from pydantic import Field

from entreval.language import N_
from entreval_jobs import grouping
from entreval_jobs.kind import Kind, Stage, deferred
from entreval_jobs.surveys.params import SurveyParams


class MentalityParams(SurveyParams):
    compare: bool = Field(
        False,
        description=N_("With no target, rerun the paper's experiment on the fuzzy score's halves."),
    )
    operator: Literal["weighted-average", "min-max", "product-max", "min-sum"] = Field(
        "weighted-average", description=N_("How the fuzzy evaluation combines factors.")
    )
    hidden: int = Field(14, ge=1, le=100, description=N_("The networks' hidden units."))


_WORK = f"{__name__}.work"

KIND = Kind(
    "mentality",
    MentalityParams,
    [
        Stage("pool", deferred(_WORK, "pool")),
        Stage("universities", deferred(_WORK, "university"), grouping.tasks, tolerant=True),
        Stage("summary", deferred(_WORK, "summary")),
    ],
    deferred(f"{__name__}.scores", "predict"),
)
