"""Running a job here and now, with no ledger: what the command line does."""

import multiprocessing
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any

from entreval.errors import InputError, Place, Problem
from entreval.language import _, speaking
from entreval.threads import share_cores, thread_count
from entreval_jobs.execution import check_names, execute, list_tasks
from entreval_jobs.folders import FolderFiles, install, move, refuse_editions
from entreval_jobs.kind import Params
from entreval_jobs.kinds import load_kind
from entreval_jobs.results import read_result
from entreval_jobs.unit import Outcome, Task, Workspace

Progress = Callable[[str, int, int], None]
"""Told the stage's name, its units done, and its units in all."""

# Starting worker processes costs about as much as this much work.
_WORTH_PROCESSES_SECONDS = 4.0


def run_job(
    kind: str,
    params: Params,
    out: Path,
    *,
    workers: int | None = None,
    progress: Progress = lambda _stage, _done, _total: None,
) -> dict[str, Any]:
    """Run the job and return its `result.json`. `out` changes only once all has gone well."""
    workers = workers or thread_count()
    with speaking(params.language), ExitStack() as stack:
        refuse_editions(out)
        nearest = next(folder for folder in (out, *out.resolve().parents) if folder.exists())
        if not nearest.is_dir():
            raise InputError(Problem(_("This is a file, not a folder."), Place(str(nearest))))
        # Beside `out`, so that finished files move into it without being copied.
        temporary = tempfile.TemporaryDirectory(prefix=".entreval-", dir=nearest)
        root = Path(stack.enter_context(temporary))
        files = FolderFiles(root / "done")

        @cache
        def pool() -> ProcessPoolExecutor:
            context = multiprocessing.get_context("spawn")
            executor = ProcessPoolExecutor(workers - 1, context, share_cores, (workers,))
            stack.callback(executor.shutdown, cancel_futures=True)
            return executor

        asides: dict[str, str] = {}
        for index, stage in enumerate(load_kind(kind).stages):
            workspace = Workspace(files=files, asides=dict(asides))
            tasks = list_tasks(stage, params, workspace)
            folders = [root / f"{index}-{at}" for at in range(len(tasks))]
            run = partial(_run_task, kind, index, params, workspace)
            written: dict[str, Path] = {}
            if tasks:
                progress(stage.name, 0, len(tasks))
            outcomes = _outcomes(run, list(zip(tasks, folders, strict=True)), pool, workers)
            for done, (outcome, folder) in enumerate(zip(outcomes, folders, strict=True), 1):
                asides |= outcome.set_aside
                for name in outcome.files:
                    written.setdefault(name, folder)
                progress(stage.name, done, len(tasks))
            check_names(written)
            for name, folder in written.items():
                move(folder / name, files.root / name)
        install(files, out)
        return read_result(out)


def _run_task(
    kind: str, stage: int, params: Params, workspace: Workspace, task: Task, folder: Path
) -> Outcome:
    folder.mkdir()
    return execute(load_kind(kind).stages[stage], params, task, workspace, folder)


def _outcomes(
    run: Callable[[Task, Path], Outcome],
    work: list[tuple[Task, Path]],
    pool: Callable[[], ProcessPoolExecutor],
    workers: int,
) -> Iterator[Outcome]:
    """Run the tasks in order. Once it would pay, other processes start on them from the end."""
    start = time.perf_counter()
    for done, each in enumerate(work, 1):
        yield run(*each)
        left, pace = len(work) - done, (time.perf_counter() - start) / done
        if workers > 1 and left > 2 and pace * left > _WORTH_PROCESSES_SECONDS:
            rest = work[done:]
            futures = [pool().submit(run, *each) for each in reversed(rest)]
            with share_cores(workers):
                for each, future in zip(rest, reversed(futures), strict=True):
                    yield run(*each) if future.cancel() else future.result()
            return
