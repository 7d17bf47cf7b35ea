"""Following jobs, and cancelling or retrying them."""

import time
from collections import Counter, defaultdict
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field, model_validator
from sqlalchemy import func, select, update

from entreval.language import _
from entreval_jobs.ledger.schema import ACTIVE, PLANNING, jobs, runs, units
from entreval_jobs.runner.runs import cancel_if_unwanted, is_retryable, reopen
from entreval_jobs.service.access import Caller
from entreval_jobs.service.audit import record
from entreval_jobs.service.context import Service
from entreval_jobs.service.pages import Name, Page, Paging, page_of
from entreval_jobs.service.refusals import Conflict, Fault, Message
from entreval_jobs.service.submission import check_room

Status = Literal["queued", "running", "succeeded", "partial", "failed", "cancelled"]
UnitStatus = Literal[
    "waiting", "running", "done", "set_aside", "refused", "failed", "lost", "cancelled"
]

_JOBS = select(jobs, runs.c.stage, runs.c.done, runs.c.total, runs.c.failures).join(runs)


class Progress(BaseModel):
    stage: str
    done: int
    total: int = Field(description="The units listed so far. Each stage adds its own as it opens.")


class Failure(BaseModel):
    stage: str
    key: str
    institution: str | None
    status: Literal["refused", "failed", "lost", "set_aside"]
    message: Message
    problems: list[Fault]


class Job(BaseModel):
    id: str
    kind: str
    params: dict[str, Any]
    institution: str | None = Field(description="Its owner; null for the province.")
    status: Status
    cached: bool = Field(description="Whether an identical job's computation answers it.")
    progress: Progress
    failures: list[Failure]
    retryable: bool
    schedule_id: str | None
    due_at: datetime | None
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None

    @model_validator(mode="before")
    @classmethod
    def _from_row(cls, row: dict[str, Any]) -> dict[str, Any]:
        retryable = row["status"] == "failed" and is_retryable(row["failures"])
        return {"progress": row, "retryable": retryable} | row


class JobFilter(Paging):
    status: Status | None = None
    kind: Name | None = None
    institution: Name | None = None
    schedule_id: Name | None = None


class UnitState(BaseModel):
    stage: str
    key: str
    institution: str | None
    status: UnitStatus
    attempts: int
    seconds: float | None
    problems: list[Fault] | None


class UnitFilter(Paging):
    status: UnitStatus | None = None
    institution: Name | None = None


class Tally(BaseModel):
    name: str
    done: int = Field(description="Units that are done or set aside.")
    total: int
    statuses: dict[str, int]


class Breakdown(BaseModel):
    stages: list[Tally]
    institutions: list[Tally]


def get_job(service: Service, caller: Caller, job_id: str) -> Job:
    row = caller.check(service.ledger.row(_JOBS.where(jobs.c.id == job_id)))
    return Job.model_validate(row._asdict())


def list_jobs(service: Service, caller: Caller, wanted: JobFilter) -> Page[Job]:
    return page_of(service.ledger, Job, _JOBS.where(caller.sees(jobs)), jobs, wanted)


def list_units(
    service: Service, caller: Caller, job_id: str, wanted: UnitFilter
) -> Page[UnitState]:
    run_id = caller.find(service.ledger, jobs, job_id).run_id
    shown = units.c["number", "key", "institution", "status", "attempts", "seconds", "problems"]
    query = select(units.c.stage_name.label("stage"), *shown).where(
        units.c.run_id == run_id, units.c.position != PLANNING
    )
    return page_of(service.ledger, UnitState, query, units, wanted, newest_first=False)


def break_down(service: Service, caller: Caller, job_id: str) -> Breakdown:
    """A job's progress by stage, and by university."""
    run_id = caller.find(service.ledger, jobs, job_id).run_id
    groups = (units.c.stage, units.c.stage_name, units.c.institution, units.c.status)
    query = select(*groups, func.count()).where(
        units.c.run_id == run_id, units.c.position != PLANNING
    )
    stages: dict[str, Counter[str]] = defaultdict(Counter)
    institutions: dict[str, Counter[str]] = defaultdict(Counter)
    for row in service.ledger.rows(query.group_by(*groups).order_by(*groups)):
        stages[row.stage_name][row.status] += row[-1]
        if row.institution is not None:
            institutions[row.institution][row.status] += row[-1]
    return Breakdown(stages=_tallies(stages), institutions=_tallies(institutions))


def _tallies(counts: dict[str, Counter[str]]) -> list[Tally]:
    return [
        Tally(name=name, done=by["done"] + by["set_aside"], total=by.total(), statuses=by)
        for name, by in counts.items()
    ]


def cancel_job(service: Service, caller: Caller, job_id: str) -> Job:
    """Its units stop, unless an identical job still waits for them."""
    with service.dispatching() as db:
        job = caller.find(db, jobs, job_id)
        if job.status in ACTIVE:
            ended = {"status": "cancelled", "ended_at": time.time()}
            db.execute(update(jobs).where(jobs.c.id == job_id).values(ended))
            cancel_if_unwanted(db, job.run_id)
            record(db, caller, "job.cancel", job_id)
        elif job.status != "cancelled":
            raise Conflict(_("This job has already ended."))
    return get_job(service, caller, job_id)


def retry_job(service: Service, caller: Caller, job_id: str) -> Job:
    """Run the lost units again, and keep the work of the others."""
    with service.dispatching() as db:
        row = caller.check(db.execute(_JOBS.where(jobs.c.id == job_id)).first())
        if not Job.model_validate(row._asdict()).retryable:
            raise Conflict(_why_no_retry(row.status))
        check_room(db, service.limits, row.institution)
        reopen(db, row.run_id)
        record(db, caller, "job.retry", job_id)
    return get_job(service, caller, job_id)


def _why_no_retry(status: Status) -> str:
    if status in ACTIVE:
        return _("This job has not ended. Wait for it, or cancel it.")
    if status == "succeeded":
        return _("This job succeeded, and has nothing to run again.")
    if status == "cancelled":
        return _("A cancelled job keeps no work. Submit it again.")
    return _(
        "Only a job that failed by losing units can be retried. "
        "Otherwise, correct the data and submit a new job."
    )
