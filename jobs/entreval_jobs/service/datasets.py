"""Data sets: uploaded studies and tables. Those that share a label are versions of one another."""

import time
from dataclasses import asdict
from datetime import datetime
from typing import IO, Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, func, insert, select

from entreval.language import _
from entreval.tables.limits import MEGABYTE
from entreval_jobs.ledger.database import Row
from entreval_jobs.ledger.schema import datasets, deleted_versions, new_id
from entreval_jobs.service.access import Caller
from entreval_jobs.service.audit import record
from entreval_jobs.service.context import Service
from entreval_jobs.service.inspection import Contents, inspect
from entreval_jobs.service.pages import Name, Page, Paging, page_of
from entreval_jobs.service.refusals import Fault, faults_of, invalid, refusing
from entreval_jobs.service.store import Received
from entreval_jobs.unit import file_stem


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
            label = label or _usual_label(db, caller, received)
            newest = newest_version(db, caller.institution, label)
            if newest and (newest.holds, contents.holds) == ("study", "table"):
                # Its collections and schedules would be left with no study.
                message = _("“{label}” is a study. Send all of its files, or give another label.")
                raise invalid("label", message.format(label=label))
            row = _add(service, db, caller, received, contents, label)
    return Dataset.model_validate(row._asdict())


def _usual_label(db: Connection, caller: Caller, received: Received) -> str:
    """A collection or a schedule may follow the plainer name that 0.1.0 gave such a file."""
    plainer = file_stem(received.path.stem) + received.path.suffix
    return plainer if newest_version(db, caller.institution, plainer) else received.path.name


def add_if_changed(
    service: Service,
    db: Connection,
    caller: Caller,
    received: Received,
    contents: Contents,
    label: str,
) -> Row:
    """For an input that the service makes itself: the label's newest version, holding this file."""
    newest = newest_version(db, caller.institution, label)
    if newest and newest.sha256 == received.sha256:
        return newest
    return _add(service, db, caller, received, contents, label)


def _add(
    service: Service,
    db: Connection,
    caller: Caller,
    received: Received,
    contents: Contents,
    label: str,
) -> Row:
    service.store.keep(received)
    taken = (
        select(func.max(table.c.version)).filter_by(institution=caller.institution, label=label)
        for table in (datasets, deleted_versions)
    )
    values = {
        "id": new_id(),
        "institution": caller.institution,
        "label": label,
        "version": 1 + max(db.scalar(highest) or 0 for highest in taken),
        "name": received.path.name,
        "sha256": received.sha256,
        "size": received.size,
        "location": received.location,
        "holds": contents.holds,
        "columns": contents.columns,
        "rows": contents.rows,
        "notices": [asdict(fault) for fault in faults_of(contents.notices)],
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
