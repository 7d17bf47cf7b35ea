"""The `engine` and `memory` parameters of the jobs that take large tables."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, field_validator, model_validator

from entreval.language import N_, _
from entreval_jobs.kind import Params, Queue
from entreval_spark.session import master

if TYPE_CHECKING:
    from entreval.batches.engine import Engine

EngineName = Literal["memory", "local", "spark"]

_SIZE = re.compile(r"\s*([0-9]{1,9}(?:\.[0-9]+)?)\s*([MGT])(?:i?B)?\s*", re.IGNORECASE)
_LEAST_MEMORY = 128 * 2**20


class EngineParams(Params):
    """Parameters of a job whose first input may be too large for memory."""

    engine: Literal["auto", "memory", "local", "spark"] = Field(
        "auto",
        description=N_(
            "Where to compute: with the table in memory, streamed on this machine, or on Spark."
        ),
    )
    memory: str = Field(
        "4GB", description=N_("The memory for rows and statistics, such as 512MB or 2GB.")
    )

    @field_validator("memory")
    @classmethod
    def _is_size(cls, memory: str) -> str:
        if _bytes(memory) < _LEAST_MEMORY:
            raise ValueError(_("Give a size of at least 128MB, such as 512MB or 2GB."))
        return memory

    @property
    def memory_bytes(self) -> int:
        return _bytes(self.memory)


class SplitParams(EngineParams):
    """Parameters of such a job with `--by`, which splits the table in memory."""

    if TYPE_CHECKING:
        by: str | None = None  # each kind declares it, in its own place and words

    @model_validator(mode="after")
    def _splits_in_memory(self) -> Self:
        if self.by and self.engine in ("local", "spark"):
            raise ValueError(_("--by reads the table into memory. Leave out --engine, or --by."))
        return self


def _bytes(size: str) -> int:
    found = _SIZE.fullmatch(size)
    return int(float(found[1]) * 1024 ** (2 + "MGT".index(found[2].upper()))) if found else 0


def chosen_engine(params: EngineParams) -> EngineName:
    """`auto` is memory if the first input fits, else Spark if a master is set, else local."""
    from entreval.batches.files import reads_whole

    if isinstance(params, SplitParams) and params.by:
        return "memory"
    if params.engine != "auto":
        return params.engine
    if reads_whole(next(iter(params.inputs().values())), params.memory_bytes):
        return "memory"
    return "spark" if master() else "local"


def engine_queue(params: EngineParams) -> Queue:
    """For `Stage.queue`."""
    return "spark" if chosen_engine(params) == "spark" else "default"


@contextmanager
def open_engine(params: EngineParams, folder: Path) -> Iterator[Engine]:
    """The chosen engine. Unless that is `memory`, it has a scratch folder inside `folder`."""
    from entreval.batches.engine import LocalEngine
    from entreval_spark.engine import spark_engine

    name = chosen_engine(params)
    if name == "memory":
        yield LocalEngine(params.memory_bytes)
        return
    with tempfile.TemporaryDirectory(prefix="batches-", dir=folder) as scratch:
        if name == "local":
            yield LocalEngine(params.memory_bytes, Path(scratch))
        else:
            with spark_engine(Path(scratch), params.memory_bytes) as engine:
                yield engine
