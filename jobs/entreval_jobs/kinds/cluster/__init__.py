"""Group students by their attributes or their ratings, with GA-K-means."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from entreval.language import N_
from entreval_jobs import grouping
from entreval_jobs.engines import SplitParams, engine_queue
from entreval_jobs.kind import ColumnOf, Kind, Source, Stage, deferred

MODEL = "model.json"
MOST_CLUSTERS = 200

_Column = Annotated[str | None, ColumnOf("table")]
_Columns = Annotated[tuple[str, ...], ColumnOf("table")]


class ClusterParams(SplitParams):
    table: Annotated[Path, Source()] = Field(
        description=N_("A row of attributes for each student, or a row for each rating.")
    )
    choices: Annotated[Path | None, Source()] = Field(
        None, description=N_("Students who opted out or are to be deleted: student, choice.")
    )
    clusters: Annotated[int, Field(ge=1, le=MOST_CLUSTERS)] | Literal["auto"] = Field(
        "auto", description=N_("The number of clusters, or auto to let the silhouette choose.")
    )
    max_clusters: int = Field(
        12, ge=2, le=50, description=N_("The most clusters that auto may choose.")
    )
    holds: Literal["auto", "attributes", "ratings"] = Field(
        "auto", description=N_("What the table holds. auto judges by its columns.")
    )
    by: _Column = Field(
        None, description=N_("Also cluster each university in this column on its own.")
    )
    student_column: _Column = Field(None, description=N_("The column of students' ids."))
    course_column: _Column = Field(None, description=N_("The column of courses' codes."))
    rating_column: _Column = Field(None, description=N_("The column of ratings or likes."))
    nominal: _Columns = Field(
        (), description=N_("A column whose numbers stand for categories. May be repeated.")
    )
    ignore: _Columns = Field((), description=N_("An attribute to leave out. May be repeated."))
    exact_counts: bool = Field(
        False,
        description=N_("Show the figures of groups under 10 rows, if the rows are not people."),
    )
    synthetic: bool = Field(False, description=N_("Mark the reports as made from synthetic data."))


_WORK = f"{__name__}.stages"

KIND = Kind(
    "cluster",
    ClusterParams,
    [
        Stage("clusters", deferred(_WORK, "cluster_all"), queue=engine_queue),
        Stage("universities", deferred(_WORK, "cluster_own"), grouping.tasks, tolerant=True),
        Stage("summary", deferred(_WORK, "summarise")),
    ],
    deferred(_WORK, "assign"),
)
