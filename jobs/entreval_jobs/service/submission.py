"""Accepting a job: from the cache if it can be, and otherwise as a new run."""

import hashlib
import json
import time
from typing import Any

from pydantic import Field
from sqlalchemy import Connection, func, insert, select

import entreval
from entreval.language import _
from entreval_jobs.ledger.database import Row
from entreval_jobs.ledger.schema import (
    ACTIVE,
    WITH_RESULT,
    datasets,
    job_inputs,
    jobs,
    new_id,
    runs,
)
from entreval_jobs.runner.runs import start_run
from entreval_jobs.service.access import Caller
from entreval_jobs.service.audit import record
from entreval_jobs.service.context import Limits, Service
from entreval_jobs.service.pages import Name, Request
from entreval_jobs.service.parameters import Checked, check_parameters, model_of
from entreval_jobs.service.refusals import Busy, invalid
from entreval_jobs.service.return_bundles import with_returns
from entreval_jobs.service.student_choices import with_choices

_LONGEST_KEY = 200


class NewJob(Request):
    kind: Name
    params: dict[str, Any] = Field(default={}, description="An input is a data set's id.")


def submit_job(
    service: Service, caller: Caller, wanted: NewJob, idempotency_key: str | None = None
) -> str:
    """The job's id. A caller who repeats a key gets the job that it first made."""
    if idempotency_key and len(idempotency_key) > _LONGEST_KEY:
        message = _("It may hold at most {count} characters.", count=_LONGEST_KEY)
        raise invalid("Idempotency-Key", message)
    model_of(wanted.kind)  # a kind's first import is slow, and must not hold up other writers
    with service.dispatching() as db:

        def find(dataset_id: str) -> Row | None:
            query = select(datasets).where(datasets.c.id == dataset_id, caller.sees(datasets))
            return db.execute(query).first()

        absent = _("No such data set. Give the id that its upload returned.")
        checked = check_parameters(wanted.kind, wanted.params, find, absent)
        if idempotency_key and (earlier := _repeated(db, caller, checked, idempotency_key)):
            return earlier
        try:
            return accept(service, db, caller, checked, idempotency_key=idempotency_key or None)
        except Busy as error:
            # Raised after the commit, so that the ledger names any input that `accept` has stored.
            refusal = error
    raise refusal


def _repeated(db: Connection, caller: Caller, checked: Checked, key: str) -> str | None:
    same = (jobs.c.created_by == caller.id, jobs.c.idempotency_key == key)
    job = db.execute(select(jobs).where(*same)).first()
    if job and (job.kind, job.params) != (checked.kind, checked.naming_inputs_by("id")):
        raise invalid("Idempotency-Key", _("This key was already used for a different job."))
    return job.id if job else None


def accept(
    service: Service, db: Connection, caller: Caller, checked: Checked, **origin: Any
) -> str:
    """Add the job to the ledger. `origin` holds its idempotency key, or its schedule and time."""
    job_id, now = new_id(), time.time()
    asked = checked.naming_inputs_by("id")
    checked = with_choices(service, db, caller, checked)
    checked = with_returns(service, db, caller, checked)
    params = checked.naming_inputs_by("location")
    key = _cache_key(checked.kind, params, caller.institution)
    usable = (runs.c.key == key, runs.c.status.in_(ACTIVE + WITH_RESULT))
    run = db.execute(select(runs.c.id, runs.c.status).where(*usable).limit(1)).first()
    status = run.status if run else "queued"
    if status in ACTIVE:
        check_room(db, service.limits, caller.institution)
    if run is None:
        start_run(db, job_id, key, checked.kind, params, caller.institution)
    job = {
        "id": job_id,
        "run_id": run.id if run else job_id,
        "kind": checked.kind,
        "params": asked,
        "institution": caller.institution,
        "status": status,
        "cached": run is not None,
        "created_by": caller.id,
        "created_at": now,
        "started_at": None if status == "queued" else now,
        "ended_at": None if status in ACTIVE else now,
    }
    db.execute(insert(jobs), job | origin)
    for dataset_id in {dataset.id for dataset in checked.inputs.values()}:
        db.execute(insert(job_inputs), {"job_id": job_id, "dataset_id": dataset_id})
    record(db, caller, "job.submit", job_id, checked.kind)
    return job_id


def _cache_key(kind: str, params: dict[str, Any], institution: str | None) -> str:
    """An input's location holds its hash. The owner counts, since a hit would tell one
    university what another had sent."""
    content = json.dumps([entreval.__version__, kind, params, institution], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()


def check_room(db: Connection, limits: Limits, institution: str | None) -> None:
    counts = select(func.count(), func.count().filter(jobs.c.institution == institution))
    everyone, own = db.execute(counts.where(jobs.c.status.in_(ACTIVE))).one()
    for count, limit in ((own, limits.queued_jobs_each), (everyone, limits.queued_jobs)):
        if count >= limit:
            raise Busy(_("The queue is at its limit of {limit:,} jobs. Try later.", limit=limit))
