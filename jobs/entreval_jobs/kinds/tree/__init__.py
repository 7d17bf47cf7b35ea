"""Learn a C4.5 decision tree, and its rules in plain words."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from entreval.language import N_
from entreval.trees.settings import Criterion, Settings
from entreval_jobs import grouping
from entreval_jobs.engines import SplitParams, engine_queue
from entreval_jobs.kind import ColumnOf, Kind, Source, Stage, deferred

MODEL = "model.json"


class TreeParams(SplitParams):
    table: Annotated[Path, Source()] = Field(description=N_("A table with a row for each case."))
    target: Annotated[str, ColumnOf("table")] = Field(
        description=N_("The column of classes to predict.")
    )
    by: Annotated[str | None, ColumnOf("table")] = Field(
        None, description=N_("Also learn a tree for each university in this column.")
    )
    nominal: Annotated[tuple[str, ...], ColumnOf("table")] = Field(
        (), description=N_("A column whose numbers stand for categories. May be repeated.")
    )
    ignore: Annotated[tuple[str, ...], ColumnOf("table")] = Field(
        (), description=N_("A column that the tree must not use. May be repeated.")
    )
    criterion: Criterion = Field("gain_ratio", description=N_("How each test is chosen."))
    max_depth: int | None = Field(None, ge=1, description=N_("The most tests on one path."))
    min_leaf: int = Field(
        2,
        ge=1,
        le=10**9,
        description=N_("The rows that at least two branches of a test must hold."),
    )
    prune: bool = Field(True, description=N_("Cut back the branches that only fit noise."))
    confidence: float = Field(
        0.25, gt=0, le=0.5, description=N_("The confidence of pruning: a lower one prunes more.")
    )
    raising: bool = Field(
        True, description=N_("Let pruning put a subtree's largest branch in its place.")
    )
    compare: bool = Field(False, description=N_("Cross-validate all four criteria."))
    exact_counts: bool = Field(
        False,
        description=N_("Show the figures of groups under 10 rows, if the rows are not people."),
    )
    synthetic: bool = Field(False, description=N_("Mark the reports as made from synthetic data."))

    @property
    def settings(self) -> Settings:
        return Settings(**{name: getattr(self, name) for name in Settings.__dataclass_fields__})


_STAGES = f"{__name__}.stages"

KIND = Kind(
    "tree",
    TreeParams,
    [
        Stage("tree", deferred(_STAGES, "learn"), queue=engine_queue),
        Stage("universities", deferred(_STAGES, "learn_own"), grouping.tasks, tolerant=True),
        Stage("summary", deferred(_STAGES, "summarise")),
    ],
    deferred(f"{__name__}.prediction", "predict"),
)
