"""Data sets: uploaded studies and tables. Those that share a label are versions of one another."""

import time
from datetime import datetime
from typing import IO, Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, delete, exists, func, insert, select

from entreval.tables.limits import MEGABYTE
from entreval_jobs.ledger.database import Row
from entreval_jobs.ledger.schema import datasets, job_inputs, jobs, new_id, runs
from entreval_jobs.runner.removals import carry_out_removals, plan_removal
from entreval_jobs.runner.runs import cancel_if_unwanted
from entreval_jobs.service.access import Caller
from entreval_jobs.service.audit import record
from entreval_jobs.service.context import Service
from entreval_jobs.service.inspection import Contents, inspect
from entreval_jobs.service.pages import Name, Page, Paging, page_of
from entreval_jobs.service.refusals import Fault, faults_of, refusing
from entreval_jobs.service.store import Received


class Dataset(BaseModel):
    id: str
    label: str
    version: int
    name: str = Field(description="The file's name.")
    institution: str | None = Field(description="Its owner; null for the province.")
    holds: Literal["study", "table"]
    sha256: str
    size: int
    columns: list[str]
    rows: int | None
    notices: list[Fault] = Field(description="What is doubtful, but stops nothing.")
    created_at: datetime


class DatasetFilter(Paging):
    label: Name | None = None
    holds: Literal["study", "table"] | None = None
    institution: Name | None = None


def upload_dataset(
    service: Service, caller: Caller, name: str, stream: IO[bytes], label: str | None = None
) -> Dataset:
    """Store a file that passes its check. Its label is its name, unless one is given."""
    limit = service.limits.upload_megabytes * MEGABYTE
    with service.store.receiving(name, stream, limit) as received:
        with refusing("file"):
            contents = inspect(received.path)
        with service.ledger.write() as db:
            row = add_dataset(service, db, caller, received, contents, label or received.path.name)
    return Dataset.model_validate(row._asdict())


def add_dataset(
    service: Service,
    db: Connection,
    caller: Caller,
    received: Received,
    contents: Contents,
    label: str,
) -> Row:
    service.store.keep(received)
    earlier = newest_version(db, caller.institution, label)
    values = {
        "id": new_id(),
        "institution": caller.institution,
        "label": label,
        "version": earlier.version + 1 if earlier else 1,
        "name": received.path.name,
        "sha256": received.sha256,
        "size": received.size,
        "location": received.location,
        "holds": contents.holds,
        "columns": contents.columns,
        "rows": contents.rows,
        "notices": [fault.model_dump() for fault in faults_of(contents.notices)],
        "created_at": time.time(),
    }
    row = db.execute(insert(datasets).returning(datasets), values).one()
    record(db, caller, "dataset.upload", row.id, f"{label} {received.sha256}")
    return row


def newest_version(db: Connection, institution: str | None, label: str) -> Row | None:
    """Among the owner's own, so that nobody can slip a file under another's label."""
    same = (datasets.c.institution == institution, datasets.c.label == label)
    newest = select(func.max(datasets.c.number)).where(*same).scalar_subquery()
    return db.execute(select(datasets).where(datasets.c.number == newest)).first()


def get_dataset(service: Service, caller: Caller, dataset_id: str) -> Dataset:
    return Dataset.model_validate(caller.find(service.ledger, datasets, dataset_id)._asdict())


def list_datasets(service: Service, caller: Caller, wanted: DatasetFilter) -> Page[Dataset]:
    query = select(datasets).where(caller.sees(datasets))
    return page_of(service.ledger, Dataset, query, datasets, wanted)


def delete_dataset(service: Service, caller: Caller, dataset_id: str) -> None:
    """Remove a data set, with every job that read it, their files and their cache entries."""
    with service.dispatching() as db:
        dataset = caller.find(db, datasets, dataset_id)
        readers = select(job_inputs.c.job_id).where(job_inputs.c.dataset_id == dataset_id)
        removal = delete(jobs).where(jobs.c.id.in_(readers)).returning(jobs.c.run_id)
        run_ids = db.scalars(removal).all()
        for run_id in set(run_ids):
            if db.scalar(select(exists().where(jobs.c.run_id == run_id))):
                # A job on another upload of the same file still has a claim to this run.
                cancel_if_unwanted(db, run_id)
            else:
                db.execute(delete(runs).where(runs.c.id == run_id))
                plan_removal(db, "run", run_id)
                plan_removal(db, "cache", run_id)
        db.execute(delete(datasets).where(datasets.c.id == dataset_id))
        plan_removal(db, "upload", dataset.location)
        record(db, caller, "dataset.delete", dataset_id, f"{dataset.label}; jobs: {len(run_ids)}")
    carry_out_removals(service, patience=5)
