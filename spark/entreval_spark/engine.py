"""The engine that runs a source's parts as Spark tasks.

Spark only schedules, and reruns what a lost executor held. Each task opens its own row groups or
stored arrays, so no row passes through the JVM: only the statistics come back.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from entreval.batches.engine import DEFAULT_MEMORY, Item, Result
from entreval.errors import InputError
from entreval.language import Language, current_language, speaking
from entreval_spark.session import spark_context

if TYPE_CHECKING:
    from pyspark import SparkContext

_PARTS_IN_TASK = 8


@dataclass(frozen=True)
class SparkEngine:
    """`folder`, and every file that is read, must be at the same path on each executor."""

    context: SparkContext
    folder: Path
    memory: int = DEFAULT_MEMORY
    shares_memory = False

    @property
    def width(self) -> int:
        return _PARTS_IN_TASK * self.context.defaultParallelism

    def run(self, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """In waves of `width` items, so that the driver never holds every result."""
        attempt = partial(_attempt, work, current_language())
        done = 0
        while wave := items[done : done + self.width]:
            done += len(wave)
            tasks = min(len(wave), self.context.defaultParallelism)
            for result in self.context.parallelize(wave, tasks).map(attempt).collect():
                if isinstance(result, InputError):
                    raise result
                yield result


@contextmanager
def spark_engine(folder: Path, memory: int = DEFAULT_MEMORY) -> Iterator[SparkEngine]:
    with spark_context(memory) as context:
        yield SparkEngine(context, folder.resolve(), memory)


def _attempt(work: Callable[[Item], Result], language: Language, item: Item) -> Result | InputError:
    """Bad input comes back as a value: Spark would retry it, and log the cell."""
    with speaking(language):
        try:
            return work(item)
        except InputError as error:
            return error
