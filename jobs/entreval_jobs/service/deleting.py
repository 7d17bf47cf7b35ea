"""Deleting jobs, data sets and collections, each with all that came from it. Editions stay."""

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, delete, exists, insert, select

from entreval.language import _
from entreval_jobs.ledger.database import Select
from entreval_jobs.ledger.schema import (
    bundled_returns,
    collections,
    datasets,
    deleted_versions,
    job_inputs,
    jobs,
    returns,
    runs,
)
from entreval_jobs.runner.removals import carry_out_removals, plan_removal
from entreval_jobs.runner.runs import cancel_if_unwanted
from entreval_jobs.service.access import Caller
from entreval_jobs.service.audit import record
from entreval_jobs.service.context import Service
from entreval_jobs.service.pages import Request
from entreval_jobs.service.refusals import Conflict

_BUNDLES = select(bundled_returns.c.dataset_id)


class Consent(Request):
    delete_jobs: bool = Field(
        default=False, description="Also delete the jobs that read its returns, of whatever year."
    )


def delete_job(service: Service, caller: Caller, job_id: str) -> None:
    """Its units stop and its files go, unless an identical job still has a claim to them."""
    with service.dispatching() as db:
        job = caller.find(db, jobs, job_id)
        _remove_jobs(db, jobs.c.id == job_id)
        _remove_unread_bundles(db)
        record(db, caller, "job.delete", job_id, job.kind)
    carry_out_removals(service, patience=5)


def delete_dataset(service: Service, caller: Caller, dataset_id: str) -> None:
    with service.dispatching() as db:
        dataset = caller.find(db, datasets, dataset_id)
        count = _remove_datasets(db, datasets.c.id == dataset_id)
        _remove_unread_bundles(db)
        record(db, caller, "dataset.delete", dataset_id, f"{dataset.label}; jobs: {count}")
    carry_out_removals(service, patience=5)


def readers_of(service: Service, caller: Caller, collection_id: str) -> list[str]:
    """The jobs that would go with a collection, the newest first."""
    caller.require("admin", "analyst")
    return [row.id for row in service.ledger.rows(_readers(collection_id))]


def _copies(collection_id: str) -> Select:
    return _BUNDLES.where(bundled_returns.c.collection_id == collection_id)


def _readers(collection_id: str) -> Select:
    read = select(job_inputs.c.job_id).where(job_inputs.c.dataset_id.in_(_copies(collection_id)))
    return select(jobs.c.id).where(jobs.c.id.in_(read)).order_by(jobs.c.number.desc())


def delete_collection(
    service: Service, caller: Caller, collection_id: str, consent: Consent
) -> None:
    """Remove a closed collection's returns, and their copies with the jobs that read them."""
    caller.require("admin", "analyst")
    with service.dispatching() as db:
        if caller.find(db, collections, collection_id).open:
            raise Conflict(_("Close the collection first. Deleting it deletes every return in it."))
        if not consent.delete_jobs and (readers := db.scalars(_readers(collection_id)).all()):
            message = _(
                "These jobs hold a copy of its returns, whichever year they grade, and would be "
                "deleted too: {jobs}. To delete them, give delete_jobs=true."
            )
            raise Conflict(message.format(jobs=", ".join(readers)))
        count = _remove_datasets(db, datasets.c.id.in_(_copies(collection_id)))
        removal = delete(returns).where(returns.c.collection_id == collection_id)
        for location in set(db.scalars(removal.returning(returns.c.location))):
            plan_removal(db, "upload", location)
        db.execute(delete(collections).where(collections.c.id == collection_id))
        record(db, caller, "collection.delete", collection_id, f"jobs: {count}")
    carry_out_removals(service, patience=5)


def _remove_jobs(db: Connection, which: ColumnElement[bool]) -> int:
    run_ids = db.scalars(delete(jobs).where(which).returning(jobs.c.run_id)).all()
    for run_id in set(run_ids):
        if db.scalar(select(exists().where(jobs.c.run_id == run_id))):
            cancel_if_unwanted(db, run_id)
        else:
            db.execute(delete(runs).where(runs.c.id == run_id))
            plan_removal(db, "run", run_id)
            plan_removal(db, "cache", run_id)
    return len(run_ids)


def _remove_datasets(db: Connection, which: ColumnElement[bool]) -> int:
    """Gives the number of jobs that had read them, and have gone too."""
    count = 0
    for row in db.execute(select(*datasets.c["id", "location"]).where(which)).all():
        readers = select(job_inputs.c.job_id).where(job_inputs.c.dataset_id == row.id)
        count += _remove_jobs(db, jobs.c.id.in_(readers))
        removal = delete(datasets).where(datasets.c.id == row.id)
        version = db.execute(removal.returning(*datasets.c["label", "institution", "version"]))
        db.execute(insert(deleted_versions), version.one()._asdict())
        plan_removal(db, "upload", row.location)
    return count


def _remove_unread_bundles(db: Connection) -> None:
    read = exists().where(job_inputs.c.dataset_id == datasets.c.id)
    _remove_datasets(db, datasets.c.id.in_(_BUNDLES) & ~read)
