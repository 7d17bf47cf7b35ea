"""Turn a student survey into quality indices, and rank the universities by topic."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from entreval.language import N_
from entreval_jobs import grouping
from entreval_jobs.kind import Kind, Stage
from entreval_jobs.surveys.params import COLUMN, SurveyParams
from entreval_jobs.unit import Unit

if TYPE_CHECKING:
    import pandas as pd


class QualityParams(SurveyParams):
    target: Annotated[str, COLUMN] = Field(
        description=N_("The column of the outcome: yes or no, or a scale.")
    )


def _pool(params: QualityParams, unit: Unit) -> None:
    from entreval_jobs.kinds.quality.work import pool

    pool(params, unit)


def _university(params: QualityParams, unit: Unit) -> None:
    from entreval_jobs.kinds.quality.work import university

    university(params, unit)


def _summary(params: QualityParams, unit: Unit) -> None:
    from entreval_jobs.kinds.quality.work import METHOD
    from entreval_jobs.surveys.stages import sum_up

    sum_up(METHOD, params, unit)


def _predict(folder: Path, table: Path) -> pd.DataFrame:
    from entreval_jobs.kinds.quality.work import predict

    return predict(folder, table)


KIND = Kind(
    "quality",
    QualityParams,
    [
        Stage("pool", _pool),
        Stage("universities", _university, grouping.tasks, tolerant=True),
        Stage("summary", _summary),
    ],
    _predict,
)
