"""What a kind of job is: a model of its parameters, and an ordered list of stages."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from entreval.language import N_, Language
from entreval_jobs.unit import Task, Unit, Workspace

if TYPE_CHECKING:
    import pandas as pd

Marker = TypeVar("Marker")
Queue = Literal["default", "spark"]


@dataclass(frozen=True)
class Source:
    """Marks a parameter as input: a path on the command line, a data set's id over HTTP."""

    holds: Literal["study", "table"] = "table"


@dataclass(frozen=True)
class ColumnOf:
    """Marks a parameter as naming columns of the input parameter `source`."""

    source: str


class Params(BaseModel):
    """A job's parameters. The command line, the HTTP schema and the forms all come from this."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    seed: int = Field(0, ge=0, lt=2**32, description=N_("The seed of every random draw."))
    language: Language = Field("en", description=N_("The language of reports and messages."))

    @classmethod
    def marked(cls, marker: type[Marker]) -> dict[str, Marker]:
        """The parameters that carry this kind of marker, in order."""
        return {
            name: mark
            for name, field in cls.model_fields.items()
            for mark in field.metadata
            if isinstance(mark, marker)
        }

    def inputs(self) -> dict[str, Path]:
        paths = {name: getattr(self, name) for name in self.marked(Source)}
        return {name: path for name, path in paths.items() if path is not None}


P = TypeVar("P", bound=Params)


def deferred(module: str, name: str) -> Callable[..., Any]:
    """A kind's function, imported when it first runs, so that listing a kind stays cheap."""

    def run(*arguments: object) -> Any:
        return getattr(import_module(module), name)(*arguments)

    return run


def _once(_params: Params, _workspace: Workspace) -> Sequence[Task]:
    return [Task()]


def _default_queue(_params: Params) -> Queue:
    return "default"


@dataclass(frozen=True)
class Stage(Generic[P]):
    """Units that may run side by side, once every earlier stage has ended.

    `tasks` lists the units, and computes nothing: it reads at most a small file from an earlier
    stage. It may list none. Bad input in a unit fails the job, unless the stage is `tolerant`:
    then the unit's university is set aside, and the job ends `partial`.
    """

    name: str
    run: Callable[[P, Unit], None]
    tasks: Callable[[P, Workspace], Sequence[Task]] = _once
    queue: Callable[[P], Queue] = _default_queue
    tolerant: bool = False


@dataclass(frozen=True)
class Kind(Generic[P]):
    """A kind of job. `predict` applies the model in a result folder to a table."""

    name: str
    params: type[P]
    stages: Sequence[Stage[P]]
    predict: Callable[[Path, Path], pd.DataFrame] | None = None
