"""Taking a turn: claim units, run them, and record them. Every kind of worker calls this."""

import errno
import logging
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import select

import entreval
from entreval.errors import EntrevalError, InputError
from entreval.language import _, speaking
from entreval_jobs.execution import check_names, execute, list_tasks
from entreval_jobs.kind import Params, Source
from entreval_jobs.kinds import kind_summaries, load_kind
from entreval_jobs.ledger.database import UNAVAILABLE, Row
from entreval_jobs.ledger.schema import PLANNING, files
from entreval_jobs.runner.claims import RUN, TURN_SECONDS, Attempt, Claim, Plan, claim, finish
from entreval_jobs.runner.files import RunFiles
from entreval_jobs.service.context import Service
from entreval_jobs.service.refusals import Fault, faults_of
from entreval_jobs.service.store import remove_tree
from entreval_jobs.unit import Task, Workspace

Answer = TypeVar("Answer")
log = logging.getLogger(__name__)


def take_turn(service: Service, turn_id: str) -> dict[str, int]:
    """The units that were run and recorded, counted by how they went."""
    claimed = _patiently(lambda: claim(service, turn_id))
    if claimed is None:
        return {}
    work = _Work(service, claimed)
    attempts: list[Attempt] = []
    deadline = time.monotonic() + 2 * TURN_SECONDS
    with speaking(claimed.run.params.get("language", "en")):
        for unit in claimed.units:
            attempts.append(work.attempt(unit))
            if attempts[-1].faults or time.monotonic() > deadline:
                break
    if not _patiently(lambda: finish(service, claimed, attempts)):
        log.warning("The lease had ended, so the work is dropped", extra=work.labels)
        work.discard()
        return {}
    seconds = round(sum(attempt.seconds for attempt in attempts), 4)
    counts: dict[str, int] = dict(Counter(attempt.status for attempt in attempts))
    log.info("Ran units", extra=work.labels | {"units": counts, "seconds": seconds})
    return counts


def _patiently(step: Callable[[], Answer]) -> Answer:
    """Wait for the ledger: finished work is worth keeping, and no other work can start."""
    pause = 0.1
    while True:
        try:
            return step()
        except UNAVAILABLE as error:
            log.warning("The ledger is away: %s", type(error).__name__)
            time.sleep(pause)
            pause = min(2 * pause, 5)


class _Work:
    """One claim's units, with what they share."""

    def __init__(self, service: Service, claimed: Claim) -> None:
        self.service, self.claim, self.run = service, claimed, claimed.run
        first = claimed.units[0]
        self.files = RunFiles(service, self.run.id, first.stage)
        self.workspace = Workspace(files=self.files, asides=self.run.asides)
        self.run_folder = service.store.run_folder(self.run.id)
        self.labels = {"job": self.run.id, "kind": self.run.kind, "stage": first.stage_name}

    @cached_property
    def params(self) -> Params:
        if self.run.version != entreval.__version__ or self.run.kind not in kind_summaries():
            message = _("The worker and this job are of different releases. Submit it again.")
            raise EntrevalError(message)
        model: type[Params] = load_kind(self.run.kind).params
        values, root = self.run.params, self.service.store.root
        paths = {name: root / values[name] for name in model.marked(Source) if values.get(name)}
        return model.model_validate(values | paths)

    def attempt(self, unit: Row) -> Attempt:
        start = time.perf_counter()
        try:
            attempt = self._plan(unit) if unit.position == PLANNING else self._execute(unit)
        except Exception as error:
            attempt = self._explain(unit, error)
            remove_tree(self._folder(unit))
        return replace(attempt, seconds=time.perf_counter() - start)

    def discard(self) -> None:
        """Remove what was written, unless a commit whose answer was lost did record it."""
        ledger = self.service.ledger
        recorded = ledger.rows(select(files.c.folder).where(files.c.run_id == self.run.id))
        kept = {row.folder for row in recorded}
        for folder in map(self._folder, self.claim.units):
            if folder.name not in kept:
                remove_tree(folder)
        if ledger.row(RUN, run_id=self.run.id) is None:
            remove_tree(self.run_folder)

    def _folder(self, unit: Row) -> Path:
        return self.run_folder / f"{unit.stage}-{unit.position}-{self.claim.lease[:8]}"

    def _plan(self, unit: Row) -> Attempt:
        params = self.params
        check_names(self.files)
        stages = load_kind(self.run.kind).stages
        for index, stage in list(enumerate(stages))[unit.stage :]:
            if tasks := list_tasks(stage, params, self.workspace):
                plan = Plan(index, stage.name, stage.queue(params), tasks)
                return Attempt(unit, "done", plan=plan)
        return Attempt(unit, "done", plan=Plan(len(stages)))

    def _execute(self, unit: Row) -> Attempt:
        params, folder = self.params, self._folder(unit)
        folder.mkdir(parents=True)
        stage = load_kind(self.run.kind).stages[unit.stage]
        outcome = execute(stage, params, Task(unit.key, unit.institution), self.workspace, folder)
        where = {"run_id": self.run.id, "stage": unit.stage, "position": unit.position}
        written: list[dict[str, Any]] = [
            where | {"name": name, "owner": owner, "folder": folder.name, "size": size}
            for name, owner in outcome.files.items()
            for size in [(folder / name).stat().st_size]
        ]
        if written:
            self.service.store.make_durable(folder / name for name in outcome.files)
        else:
            remove_tree(folder)
        aside = (unit.institution or unit.key) in outcome.set_aside
        attempt = Attempt(unit, "done", files=written, set_aside=outcome.set_aside)
        return replace(attempt, status="set_aside") if aside else attempt

    def _explain(self, unit: Row, error: Exception) -> Attempt:
        if isinstance(error, InputError):
            return Attempt(unit, "refused", faults=faults_of(error.problems))
        log.error("A unit failed", exc_info=error, extra=self.labels | {"unit": unit.position})
        if reason := _machine_fault(error):
            return Attempt(unit, "lost", faults=[Fault(message=reason)])
        # Another library's message may quote a cell, or name the server's files.
        ours = _(
            "entreval failed with {error}. The worker's log says where, under job {job}.",
            error=type(error).__name__,
            job=self.run.id,
        )
        message = str(error) if isinstance(error, EntrevalError) else ours
        return Attempt(unit, "failed", faults=[Fault(message=message)])


def _machine_fault(error: BaseException | None) -> str | None:
    """Why the machine could not do the work, even if a library has wrapped the cause."""
    if error is None:
        return None
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return _("The disk is full. Free some space, then retry the job.")
    if isinstance(error, MemoryError):
        return _("The worker ran out of memory. Give it more, then retry the job.")
    if isinstance(error, (OSError, *UNAVAILABLE)):
        name = type(error).__name__
        return _("The worker could not reach a file or a server ({error}).", error=name)
    return _machine_fault(error.__cause__ or error.__context__)
