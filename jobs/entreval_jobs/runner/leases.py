"""Keeping leases alive, and taking units back from workers that have gone."""

import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field

from sqlalchemy import ColumnElement, case, delete, insert, select, update

from entreval.language import _, speaking
from entreval_jobs.ledger.schema import turns, units, workers
from entreval_jobs.runner.claims import RUN
from entreval_jobs.runner.runs import settle
from entreval_jobs.service.context import Service
from entreval_jobs.service.refusals import Fault

log = logging.getLogger(__name__)
Held = Mapping[str, Callable[[], object]]
"""The turns that a worker's processes are on, each with a way to stop its process."""


@dataclass
class Heartbeat:
    """Beats in the parent of the processes that run units: a compiled loop can hold their GIL."""

    service: Service
    name: str
    queues: Sequence[str] = ()
    slots: int = 0
    _ended: set[str] = field(default_factory=set)

    def beat(self, held: Held) -> None:
        """Renew the leases, and stop the processes whose work nobody wants any more."""
        now, limits = time.time(), self.service.limits
        with self.service.ledger.write() as db:
            renew = update(units).where(units.c.lease.in_(held)).returning(units.c.lease)
            live = set(db.scalars(renew.values(lease_until=now + limits.lease_seconds)))
            live |= set(db.scalars(select(turns.c.id).where(turns.c.id.in_(held))))
            stale = workers.c.seen_at < now - limits.lease_seconds
            db.execute(delete(workers).where(stale | (workers.c.name == self.name)))
            me = {"name": self.name, "queues": list(self.queues), "slots": self.slots}
            db.execute(insert(workers), me | {"busy": len(held), "seen_at": now})
        # A process that has just finished has no lease either, but is gone by the next beat.
        ended = set(held) - live
        for lease in ended & self._ended:
            held[lease]()
        self._ended = ended


def try_step(step: Callable[[], object]) -> None:
    """Take a periodic step, whose failure must not end the process that repeats it."""
    try:
        step()
    except Exception:
        log.exception("A periodic step failed, and will be tried again")


def repeat(step: Callable[[], object], seconds: float, stopping: threading.Event) -> None:
    while not stopping.is_set():
        try_step(step)
        stopping.wait(seconds)


def take_back(service: Service, which: ColumnElement[bool], *, blame: bool = True) -> None:
    """End these units' leases. Each waits for another attempt, or is lost if it has had its last.

    Without `blame` the attempt does not count, as when the server is stopped on purpose.
    """
    leased = (units.c.lease > "", which)
    if service.ledger.row(select(units.c.number).where(*leased).limit(1)) is None:
        return
    most = service.limits.attempts
    attempts = units.c.attempts - (0 if blame else 1)
    status = case((attempts >= most, "lost"), else_="waiting")
    with service.dispatching() as db:
        found = db.execute(select(units.c.run_id, units.c.stage).where(*leased).distinct())
        for run_id, stage in found.all():
            run = db.execute(RUN, {"run_id": run_id}).one()
            own = update(units).where(units.c.run_id == run_id)
            db.execute(own.where(*leased).values(status=status, attempts=attempts, lease=None))
            with speaking(run.params.get("language", "en")):
                message = _(
                    "Its worker died or ran out of time on each of {count} attempts. "
                    "It may need more memory.",
                    count=most,
                )
            unexplained = own.where(units.c.status == "lost", units.c.problems.is_(None))
            db.execute(unexplained.values(problems=[asdict(Fault(message=message))]))
            settle(db, run, stage)
            log.warning("Took units back from a worker", extra={"job": run_id})
