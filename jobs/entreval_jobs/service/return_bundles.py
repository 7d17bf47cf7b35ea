"""Handing a job the returns that its study has had, as an input of their own.

So a new return makes a new run, and a schedule always scores the newest.
"""

from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import PurePosixPath

from sqlalchemy import Connection, delete, func, insert, select

from entreval.tables.limits import FILE_BYTES
from entreval_jobs.ledger.database import Row
from entreval_jobs.ledger.schema import bundled_returns, collections, job_inputs, returns
from entreval_jobs.service.access import Caller
from entreval_jobs.service.context import Service
from entreval_jobs.service.datasets import add_if_changed
from entreval_jobs.service.inspection import Contents
from entreval_jobs.service.parameters import Checked
from entreval_jobs.service.returns import is_form_name
from entreval_jobs.unit import file_stem

PARAMETER = "returns"


def with_returns(service: Service, db: Connection, caller: Caller, checked: Checked) -> Checked:
    """The job, with each sender's newest return; unless it names a bundle of returns itself."""
    study = checked.inputs.get("study")
    takes_them = PARAMETER in checked.values and PARAMETER not in checked.inputs
    if not takes_them or not study or study.institution or not (rows := _newest(db, study.label)):
        return checked
    store, label = service.store, f"{study.label} (returns)"
    members = ((_member(row), BytesIO((store.root / row.location).read_bytes())) for row in rows)
    with (
        store.zipping(members) as packed,
        store.receiving("returns.zip", packed, FILE_BYTES) as got,
    ):
        bundle = add_if_changed(service, db, caller, got, Contents("table"), label)
    db.execute(delete(bundled_returns).where(bundled_returns.c.dataset_id == bundle.id))
    held = [
        {"collection_id": r.collection_id, "sha256": r.sha256, "sender": r.sender} for r in rows
    ]
    db.execute(insert(bundled_returns).values(dataset_id=bundle.id), held)
    return replace(checked, inputs=checked.inputs | {PARAMETER: bundle})


def changed_since(db: Connection, job_id: str, label: str, year: str) -> list[str]:
    """The senders whose return for this year is no longer the one that the job read."""
    read = (
        select(bundled_returns.c.sender, bundled_returns.c.sha256)
        .join(collections, collections.c.id == bundled_returns.c.collection_id)
        .join(job_inputs, job_inputs.c.dataset_id == bundled_returns.c.dataset_id)
        .where(job_inputs.c.job_id == job_id, collections.c.year == year)
    )
    then = {(row.sender, row.sha256) for row in db.execute(read)}
    now = {(row.sender, row.sha256) for row in _newest(db, label) if row.year == year}
    return sorted({sender for sender, _sha256 in then ^ now})


def _newest(db: Connection, label: str) -> Sequence[Row]:
    newest = (
        select(func.max(returns.c.number))
        .join(collections)
        .where(collections.c.label == label)
        .group_by(*returns.c["collection_id", "institution", "expert"])
    )
    sender = func.coalesce(returns.c.institution, returns.c.expert).label("sender")
    query = select(returns, collections.c.year, sender).join(collections)
    return db.execute(query.where(returns.c.number.in_(newest)).order_by(returns.c.number)).all()


def _member(row: Row) -> str:
    """The return's name in the bundle, which results quote as the source of its figures."""
    folders = (row.year.replace("/", "-"), row.expert and "experts", row.sender)
    # 0.1.0 kept returns under names that a job would pass over. The reader goes by the content.
    name = row.name if is_form_name(row.name) else f"{row.name}.xlsx"
    return str(PurePosixPath(*(file_stem(folder) for folder in folders if folder), name))
