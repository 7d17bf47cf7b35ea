"""How the service is doing: its queues, its workers and its recent failures."""

import shutil
import time
from datetime import datetime
from typing import get_args

from pydantic import BaseModel, Field
from sqlalchemy import func, select

from entreval_jobs.kind import Queue
from entreval_jobs.ledger.database import UNAVAILABLE
from entreval_jobs.ledger.schema import ACTIVE, installation, jobs, units, workers
from entreval_jobs.service.access import Caller
from entreval_jobs.service.context import Service
from entreval_jobs.service.jobs import Job, JobFilter, list_jobs


class QueueDepth(BaseModel):
    name: str
    waiting: int
    running: int
    slots: int = Field(description="How many units its live workers can run at once.")


class Worker(BaseModel):
    name: str
    queues: list[str] = Field(description="Empty for a beat.")
    slots: int
    busy: int
    seen_at: datetime


class Readiness(BaseModel):
    """Whether each part answers; null for a part that an embedded server lacks."""

    ledger: bool
    data: bool
    broker: bool | None
    cache: bool | None


class Overview(BaseModel):
    parts: Readiness
    queues: list[QueueDepth]
    workers: list[Worker]
    recent_failures: list[Job]


def overview(service: Service, caller: Caller) -> Overview:
    caller.require("admin", "analyst")
    return Overview(
        parts=readiness(service),
        queues=queue_depths(service),
        workers=live_workers(service),
        recent_failures=list_jobs(service, caller, JobFilter(status="failed", limit=10)).items,
    )


def readiness(service: Service) -> Readiness:
    try:
        ledger = service.ledger.row(select(installation)) is not None
    except UNAVAILABLE:
        ledger = False
    return Readiness(
        ledger=ledger,
        data=service.store.marker.is_file(),
        broker=service.broker_answers(),
        cache=service.cache.answers(),
    )


def live_workers(service: Service) -> list[Worker]:
    recent = workers.c.seen_at > time.time() - service.limits.lease_seconds
    rows = service.ledger.rows(select(workers).where(recent).order_by(workers.c.name))
    return [Worker.model_validate(row._asdict()) for row in rows]


def queue_depths(service: Service) -> list[QueueDepth]:
    active = select(jobs.c.run_id).where(jobs.c.status.in_(ACTIVE))
    query = select(units.c.queue, units.c.status, func.count()).where(
        units.c.run_id.in_(active), units.c.status.in_(("waiting", "running"))
    )
    rows = service.ledger.rows(query.group_by(units.c.queue, units.c.status))
    counts = {(queue, status): count for queue, status, count in rows}
    live = live_workers(service)
    return [
        QueueDepth(
            name=queue,
            waiting=counts.get((queue, "waiting"), 0),
            running=counts.get((queue, "running"), 0),
            slots=sum(worker.slots for worker in live if queue in worker.queues),
        )
        for queue in get_args(Queue)
    ]


def job_counts(service: Service) -> dict[str, int]:
    rows = service.ledger.rows(select(jobs.c.status, func.count()).group_by(jobs.c.status))
    return {row.status: row[1] for row in rows}


def free_bytes(service: Service) -> int:
    return shutil.disk_usage(service.store.root).free
