"""Recommend courses to every student, each with a reason."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from entreval.language import N_
from entreval.recommend.settings import CLUSTERED, Method, Neighbourhood, Settings, Similarity
from entreval_jobs import grouping
from entreval_jobs.engines import EngineParams, engine_queue
from entreval_jobs.kind import ColumnOf, Kind, Queue, Source, Stage, deferred

MOST_LISTED = 100
MODEL, LISTS, ROLL = "model.json", "recommendations.csv", "students.parquet"

_RatingsColumn = Annotated[str | None, ColumnOf("ratings")]


class RecommendParams(EngineParams):
    ratings: Annotated[Path, Source()] = Field(
        description=N_("A row for each course that a student took: student, course, rating.")
    )
    students: Annotated[Path | None, Source()] = Field(
        None, description=N_("A row for each student, with attributes such as major and year.")
    )
    courses: Annotated[Path | None, Source()] = Field(
        None, description=N_("The course list: course, name, category, prerequisites, withdrawn.")
    )
    choices: Annotated[Path | None, Source()] = Field(
        None, description=N_("Students who opted out or are to be deleted: student, choice.")
    )
    top: int = Field(10, ge=1, le=MOST_LISTED, description=N_("The courses on each list."))
    by: _RatingsColumn = Field(
        None, description=N_("Train a model for each university, which this column names.")
    )
    compare: bool = Field(
        False, description=N_("Also measure every method on ratings that are held out.")
    )
    student_column: _RatingsColumn = Field(None, description=N_("The column of students' ids."))
    course_column: _RatingsColumn = Field(None, description=N_("The column of courses' codes."))
    rating_column: _RatingsColumn = Field(None, description=N_("The column of ratings or likes."))
    attributes: Annotated[tuple[str, ...], ColumnOf("students")] = Field(
        (), description=N_("The students' attributes to use; all, if none is named.")
    )
    method: Method = Field("auto", description=N_("auto, one of the paper's five, or a baseline."))
    neighbours: int = Field(
        Settings.neighbours, ge=1, le=1000, description=N_("Neighbours, for the -cf methods.")
    )
    similarity: Similarity = Field(
        Settings.similarity, description=N_("The similarity of students, for the -cf methods.")
    )
    neighbourhood: Neighbourhood = Field(
        Settings.neighbourhood,
        description=N_("The nearest who rated each course, or one set for each student."),
    )
    clusters: Annotated[int, Field(ge=1, le=1000)] | Literal["auto"] = Field(
        Settings.clusters, description=N_("Clusters for the K-means methods: a number, or auto.")
    )
    synthetic: bool = Field(False, description=N_("Mark the reports as made from synthetic data."))

    @property
    def uses_engine(self) -> bool:
        """Only clustering a whole matrix of ratings is worth starting an engine for."""
        return self.method in CLUSTERED and self.by is None


def _queue(params: RecommendParams) -> Queue:
    return engine_queue(params) if params.uses_engine else "default"


_STAGES = f"{__name__}.stages"

KIND = Kind(
    "recommend",
    RecommendParams,
    [
        Stage("train", deferred(_STAGES, "start"), queue=_queue),
        Stage("universities", deferred(_STAGES, "university"), grouping.tasks, tolerant=True),
        Stage("summary", deferred(_STAGES, "summarise")),
    ],
    deferred(f"{__name__}.applying", "apply_models"),
)
