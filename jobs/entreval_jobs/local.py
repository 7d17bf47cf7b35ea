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
from entreval_jobs.execution import execute, list_tasks
from entreval_jobs.folders import FolderFiles, install, move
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
            executor = ProcessPoolExecutor(workers, context, share_cores, (workers,))
            stack.callback(executor.shutdown, cancel_futures=True)
            return executor

        asides: dict[str, str] = {}
        for index, stage in enumerate(load_kind(kind).stages):
            workspace = Workspace(files=files, asides=dict(asides))
            tasks = list_tasks(stage, params, workspace)
            folders = [root / f"{index}-{at}" for at in range(len(tasks))]
            run = partial(_run_task, kind, index, params, workspace)
            written: dict[str, tuple[str, Path]] = {}
            if tasks:
                progress(stage.name, 0, len(tasks))
            outcomes = _outcomes(run, tasks, folders, pool if workers > 1 else None)
            for done, (outcome, folder) in enumerate(zip(outcomes, folders, strict=True), 1):
                asides |= outcome.set_aside
                for name in outcome.files:
                    _note_written(written, name, folder)
                progress(stage.name, done, len(tasks))
            for name, folder in written.values():
                move(folder / name, files.root / name)
        install(files, out)
        return read_result(out)


def _note_written(written: dict[str, tuple[str, Path]], name: str, folder: Path) -> None:
    """Windows and macOS would give two names that differ in case alone to one file."""
    other, _folder = written.setdefault(name.casefold(), (name, folder))
    if other != name:
        raise InputError(
            _(
                "“{one}” and “{other}” differ only in letter case. Give each its own code.",
                one=other,
                other=name,
            )
        )


def _run_task(
    kind: str, stage: int, params: Params, workspace: Workspace, task: Task, folder: Path
) -> Outcome:
    folder.mkdir()
    return execute(load_kind(kind).stages[stage], params, task, workspace, folder)


def _outcomes(
    run: Callable[[Task, Path], Outcome],
    tasks: list[Task],
    folders: list[Path],
    pool: Callable[[], ProcessPoolExecutor] | None,
) -> Iterator[Outcome]:
    """Run the tasks in order, and hand the rest to other processes once that would pay."""
    for at, (task, folder) in enumerate(zip(tasks, folders, strict=True)):
        start = time.perf_counter()
        yield run(task, folder)
        left = len(tasks) - at - 1
        # The first task also pays for imports, so it says little about the others.
        slow = (time.perf_counter() - start) * left > _WORTH_PROCESSES_SECONDS
        if pool and at > 0 and left > 1 and slow:
            yield from pool().map(run, tasks[at + 1 :], folders[at + 1 :])
            return
