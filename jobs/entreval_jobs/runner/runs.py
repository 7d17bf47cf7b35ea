"""A run's life in the ledger. Every function here works inside its caller's transaction."""

import time
from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select, update

import entreval
from entreval.errors import MOST_PROBLEMS_SHOWN
from entreval_jobs.ledger.database import Row
from entreval_jobs.ledger.schema import ACTIVE, PLANNING, WITH_RESULT, files, jobs, runs, units
from entreval_jobs.runner.removals import plan_removal
from entreval_jobs.runner.turns import lane
from entreval_jobs.service.refusals import Fault
from entreval_jobs.unit import SCRATCH

_FATAL = ("refused", "failed")
_OWN = units.c.run_id == bindparam("run_id")
_STATE = select(
    select(units.c.queue)
    .where(_OWN, units.c.status == "waiting")
    .limit(1)
    .scalar_subquery()
    .label("waiting_in"),
    exists().where(_OWN, units.c.status == "running").label("running"),
    exists().where(_OWN, units.c.status == "lost").label("lost"),
    exists().where(_OWN, units.c.status.in_(_FATAL)).label("failed"),
)
_CHANGE = update(runs).where(runs.c.id == bindparam("run_id"))


def change_run(db: Connection, run_id: str, **values: Any) -> None:
    db.execute(_CHANGE, {"run_id": run_id, **values})


def start_run(
    db: Connection,
    run_id: str,
    key: str,
    kind: str,
    params: Mapping[str, Any],
    institution: str | None,
) -> None:
    run = {
        "id": run_id,
        "key": key,
        "kind": kind,
        "version": entreval.__version__,
        "params": params,
        "institution": institution,
        "status": "queued",
        "lane": lane("default", institution),
        "served_at": time.time(),
    }
    db.execute(insert(runs), run)
    _add_planning(db, run_id, 0)


def _add_planning(db: Connection, run_id: str, stage: int) -> None:
    unit = {"run_id": run_id, "stage": stage, "position": PLANNING}
    db.execute(insert(units), unit | {"stage_name": "planning", "queue": "default"})


def mark_running(db: Connection, run_id: str) -> None:
    change_run(db, run_id, status="running")
    queued = (jobs.c.run_id == run_id, jobs.c.status == "queued")
    db.execute(update(jobs).where(*queued).values(status="running", started_at=time.time()))


def settle(db: Connection, run: Row, stage: int, /, **changes: Any) -> None:
    """Move the run on, now that units of `stage` have changed."""
    state = db.execute(_STATE, {"run_id": run.id}).one()
    queue = state.waiting_in
    over = not queue and not state.running
    if over and not state.failed and not state.lost:
        _add_planning(db, run.id, stage + 1)
        queue, changes = "default", changes | {"asides": _asides(db, run.id)}
    change_run(db, run.id, lane=queue and lane(queue, run.institution), **changes)
    # Bad data ends the run at once. A lost unit lets the others finish, so a retry keeps them.
    if state.failed or (over and state.lost):
        end_run(db, run.id, "failed")


def _asides(db: Connection, run_id: str) -> dict[str, str]:
    query = select(units.c.set_aside).where(_OWN, units.c.set_aside.is_not(None))
    found = db.scalars(query.order_by(units.c.number), {"run_id": run_id})
    return {name: reason for asides in found for name, reason in asides.items()}


def end_run(db: Connection, run_id: str, status: str) -> None:
    unfinished = (units.c.run_id == run_id, units.c.status.in_(("waiting", "running")))
    db.execute(update(units).where(*unfinished).values(status="cancelled", lease=None))
    failures = _failures(db, run_id)
    change_run(db, run_id, status=status, lane=None, failures=failures)
    waiting = (jobs.c.run_id == run_id, jobs.c.status.in_(ACTIVE))
    db.execute(update(jobs).where(*waiting).values(status=status, ended_at=time.time()))
    unwanted = delete(files).where(files.c.run_id == run_id)
    if status in WITH_RESULT:
        db.execute(unwanted.where(func.substr(files.c.name, 1, len(SCRATCH)) == SCRATCH))
        plan_removal(db, "scratch", run_id)
    elif status == "cancelled" or not is_retryable(failures):
        db.execute(unwanted)
        plan_removal(db, "run", run_id)


def _failures(db: Connection, run_id: str) -> list[dict[str, Any]]:
    """What stopped the run, then who was set aside."""
    troubled = units.c.problems.is_not(None) | units.c.set_aside.is_not(None)
    query = select(units).where(_OWN, troubled).order_by(units.c.number)
    stopped: list[dict[str, Any]] = []
    asides: list[dict[str, Any]] = []
    for unit in db.execute(query, {"run_id": run_id}):
        where = {"stage": unit.stage_name, "key": unit.key, "problems": unit.problems or []}
        if unit.status in (*_FATAL, "lost"):
            message = "\n".join(str(Fault(**fault)) for fault in unit.problems)
            what = {"institution": unit.institution, "status": unit.status, "message": message}
            stopped.append(where | what)
        for name, reason in (unit.set_aside or {}).items():
            asides.append(where | {"institution": name, "status": "set_aside", "message": reason})
    stopped.sort(key=lambda failure: failure["status"] not in _FATAL)
    return (stopped + asides)[:MOST_PROBLEMS_SHOWN]


def is_retryable(failures: Iterable[Mapping[str, Any]]) -> bool:
    statuses = {failure["status"] for failure in failures}
    return "lost" in statuses and statuses.isdisjoint(_FATAL)


def cancel_if_unwanted(db: Connection, run_id: str) -> None:
    wanted = exists().where(jobs.c.run_id == run_id, jobs.c.status.in_(ACTIVE))
    if db.scalar(select(runs.c.id).where(runs.c.id == run_id, runs.c.status.in_(ACTIVE), ~wanted)):
        end_run(db, run_id, "cancelled")


def reopen(db: Connection, run_id: str) -> None:
    """Give the lost units a fresh set of attempts."""
    lost = update(units).where(units.c.run_id == run_id, units.c.status == "lost")
    fresh = lost.values(status="waiting", attempts=0, problems=None).returning(units.c.stage)
    stage = db.scalars(fresh).all()[0]
    failed = (jobs.c.run_id == run_id, jobs.c.status == "failed")
    db.execute(update(jobs).where(*failed).values(status="queued", ended_at=None))
    run = db.execute(select(runs).where(runs.c.id == run_id)).one()
    settle(db, run, stage, status="queued", failures=[])
