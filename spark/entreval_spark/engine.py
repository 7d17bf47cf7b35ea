"""The engine that runs a source's parts as Spark tasks.

Spark only schedules, and reruns what a lost executor held. Each task opens its own row groups or
stored arrays, so no row passes through the JVM: only the statistics come back.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from entreval.batches.engine import DEFAULT_MEMORY, Item, Result
from entreval.errors import EntrevalError, InputError
from entreval.language import Language, _, current_language, speaking
from entreval_spark.session import spark_context

if TYPE_CHECKING:
    from pyspark import SparkContext

WAIT_SETTING = "ENTREVAL_SPARK_WAIT_SECONDS"
_DEFAULT_WAIT = 300
_LOOKS = 20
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
    with spark_context(memory) as context, _unless_stalled(context):
        yield SparkEngine(context, folder.resolve(), memory)


@contextmanager
def _unless_stalled(context: SparkContext) -> Iterator[None]:
    """Give up on tasks that no executor takes: Spark itself would wait for ever."""
    seconds = float(os.environ.get(WAIT_SETTING) or _DEFAULT_WAIT)
    ended, stalled = threading.Event(), threading.Event()

    def watch() -> None:
        tracker, idle = context.statusTracker(), 0
        while not ended.wait(seconds / _LOOKS):
            stages = [*filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))]
            idle = idle + 1 if stages and not any(s.numActiveTasks for s in stages) else 0
            if idle >= _LOOKS:
                stalled.set()
                context.cancelAllJobs()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except Exception as error:
        if not stalled.is_set():
            raise
        message = _(
            "No Spark worker on {master} took the job in {seconds:g} s. Start a worker, or use "
            "--engine local. If the workers are only busy, raise {setting}.",
            master=context.master,
            seconds=seconds,
            setting=WAIT_SETTING,
        )
        raise EntrevalError(message) from error
    finally:
        ended.set()
        watcher.join()


def _attempt(work: Callable[[Item], Result], language: Language, item: Item) -> Result | InputError:
    """Bad input comes back as a value: Spark would retry it, and log the cell."""
    with speaking(language):
        try:
            return work(item)
        except InputError as error:
            return error
