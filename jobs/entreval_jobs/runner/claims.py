"""Claiming units under a lease, and recording how they went."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import takewhile
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from entreval_jobs.ledger.database import Row
from entreval_jobs.ledger.schema import PLANNING, files, runs, turns, units
from entreval_jobs.runner.runs import change_run, end_run, mark_running, settle
from entreval_jobs.runner.turns import WAITING
from entreval_jobs.service.context import Service
from entreval_jobs.service.refusals import Fault
from entreval_jobs.unit import Task

TURN_SECONDS = 0.25
"""Quick units are claimed together, up to about this much work."""
_LARGEST_BATCH = 200

RUN = select(runs).where(runs.c.id == bindparam("run_id"))
_TAKE = delete(turns).where(turns.c.id == bindparam("id")).returning(turns.c.run_id, turns.c.lane)
_LEASE = (
    update(units)
    .where(units.c.number.in_(bindparam("numbers", expanding=True)), units.c.status == "waiting")
    .values(status="running", attempts=units.c.attempts + 1)
)
_HELD = select(units.c.number).where(units.c.lease == bindparam("held_by")).limit(1)
_RECORD = update(units).where(units.c.number == bindparam("unit"))
_GIVE_BACK = (
    update(units)
    .where(units.c.lease == bindparam("held_by"))
    .values(status="waiting", attempts=units.c.attempts - 1, lease=None)
)


@dataclass(frozen=True)
class Claim:
    """Units of one stage, as they were before this attempt was counted."""

    lease: str
    run: Row
    units: Sequence[Row]


@dataclass(frozen=True)
class Plan:
    """The next stage that has units. With no tasks, the run is over."""

    stage: int
    name: str = ""
    queue: str = "default"
    tasks: Sequence[Task] = ()


@dataclass(frozen=True)
class Attempt:
    """How one unit went. The fault is the data's if it was `refused`, the program's if it
    `failed`, and the machine's if it was `lost`. Only then may a retry help."""

    unit: Row
    status: Literal["done", "set_aside", "refused", "failed", "lost"]
    seconds: float = 0.0
    files: Sequence[dict[str, Any]] = ()
    set_aside: dict[str, str] = field(default_factory=dict)
    faults: Sequence[Fault] = ()
    plan: Plan | None = None


def claim(service: Service, turn_id: str) -> Claim | None:
    """None if the turn has been taken, or its run no longer needs it."""
    with service.dispatching() as db:
        turn = db.execute(_TAKE, {"id": turn_id}).first()
        run = turn and db.execute(RUN, {"run_id": turn.run_id}).first()
        if not turn or not run or run.lane != turn.lane:
            return None
        size = _batch_size(run.unit_seconds)
        waiting = db.execute(WAITING, {"run_id": run.id, "count": size + 1}).all()
        # A unit that was lost before goes alone, so that it takes no others down with it.
        batch = list(takewhile(lambda unit: not unit.attempts, waiting[:size])) or waiting[:1]
        now = time.time()
        lease = {"lease": turn_id, "lease_until": now + service.limits.lease_seconds}
        db.execute(_LEASE, lease | {"numbers": [unit.number for unit in batch]})
        change_run(db, run.id, served_at=now, lane=run.lane if len(waiting) > len(batch) else None)
        if run.status == "queued":
            mark_running(db, run.id)
        return Claim(turn_id, run, batch)


def _batch_size(unit_seconds: float | None) -> int:
    if unit_seconds is None:
        return 1
    return max(1, min(_LARGEST_BATCH, int(TURN_SECONDS / max(unit_seconds, 1e-6))))


def finish(service: Service, claim: Claim, attempts: Sequence[Attempt]) -> bool:
    """Record the attempts, and give back the units not tried. False if the lease had ended."""
    with service.dispatching() as db:
        if db.execute(_HELD, {"held_by": claim.lease}).first() is None:
            return False
        most = service.limits.attempts
        db.execute(_RECORD, [_outcome(attempt, most) for attempt in attempts])
        if len(attempts) < len(claim.units):
            db.execute(_GIVE_BACK, {"held_by": claim.lease})
        if written := [file for attempt in attempts for file in attempt.files]:
            db.execute(insert(files), written)
        run = db.execute(RUN, {"run_id": claim.run.id}).one()
        if plan := attempts[0].plan:
            _open(db, run, plan)
        else:
            done = sum(attempt.status in ("done", "set_aside") for attempt in attempts)
            mean = sum(attempt.seconds for attempt in attempts) / len(attempts)
            pace = None if claim.units[0].position == PLANNING else mean
            settle(db, run, claim.units[0].stage, done=run.done + done, unit_seconds=pace)
        return True


def _outcome(attempt: Attempt, most_attempts: int) -> dict[str, Any]:
    again = attempt.status == "lost" and attempt.unit.attempts + 1 < most_attempts
    return {
        "unit": attempt.unit.number,
        "status": "waiting" if again else attempt.status,
        "lease": None,
        "seconds": attempt.seconds,
        "set_aside": attempt.set_aside or None,
        "problems": None if again else [asdict(fault) for fault in attempt.faults] or None,
    }


def _open(db: Connection, run: Row, plan: Plan) -> None:
    if not plan.tasks:
        end_run(db, run.id, "partial" if run.asides else "succeeded")
        return
    stage = {"run_id": run.id, "stage": plan.stage, "stage_name": plan.name, "queue": plan.queue}
    rows = [
        stage | {"position": position, "key": task.key, "institution": task.institution}
        for position, task in enumerate(plan.tasks)
    ]
    db.execute(insert(units), rows)
    settle(db, run, plan.stage, stage=plan.name, total=run.total + len(rows), unit_seconds=None)
