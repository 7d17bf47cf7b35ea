"""Learn a C4.5 decision tree, and its rules in plain words."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from entreval.language import N_, _
from entreval.trees.settings import Criterion, Settings
from entreval_jobs import grouping
from entreval_jobs.engines import EngineParams, engine_queue
from entreval_jobs.kind import ColumnOf, Kind, Queue, Source, Stage, deferred

MODEL = "model.json"


class TreeParams(EngineParams):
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
    synthetic: bool = Field(False, description=N_("Mark the reports as made from synthetic data."))

    @model_validator(mode="after")
    def _splits_in_memory(self) -> Self:
        if self.by and self.engine in ("local", "spark"):
            raise ValueError(_("--by reads the table into memory. Leave out --engine, or --by."))
        return self

    @property
    def settings(self) -> Settings:
        return Settings(**{name: getattr(self, name) for name in Settings.__dataclass_fields__})


def _queue(params: TreeParams) -> Queue:
    return "default" if params.by else engine_queue(params)


_STAGES = f"{__name__}.stages"

KIND = Kind(
    "tree",
    TreeParams,
    [
        Stage("tree", deferred(_STAGES, "learn"), queue=_queue),
        Stage("universities", deferred(_STAGES, "learn_own"), grouping.tasks, tolerant=True),
        Stage("summary", deferred(_STAGES, "summarise")),
    ],
    deferred(f"{__name__}.prediction", "predict"),
)
