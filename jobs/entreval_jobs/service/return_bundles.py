"""Handing a job the returns that its study has had, as an input of their own.

So a new return makes a new run, and a schedule always scores the newest.
"""

import tempfile
import zipfile
from dataclasses import replace

from sqlalchemy import Connection, func, select

from entreval.tables.limits import FILE_BYTES
from entreval_jobs.ledger.schema import collections, returns
from entreval_jobs.service.access import Caller
from entreval_jobs.service.context import Service
from entreval_jobs.service.datasets import add_dataset, newest_version
from entreval_jobs.service.inspection import Contents
from entreval_jobs.service.parameters import Checked

PARAMETER = "returns"


def with_returns(service: Service, db: Connection, caller: Caller, checked: Checked) -> Checked:
    """The job, with each sender's newest return; unless it names a bundle of returns itself."""
    study = checked.inputs.get("study")
    if (
        PARAMETER not in checked.values
        or PARAMETER in checked.inputs
        or not study
        or study.institution
    ):
        return checked
    newest = (
        select(func.max(returns.c.number))
        .join(collections, collections.c.id == returns.c.collection_id)
        .where(collections.c.label == study.label)
        .group_by(*returns.c["collection_id", "institution", "expert"])
    )
    rows = db.execute(
        select(returns).where(returns.c.number.in_(newest)).order_by(returns.c.number)
    ).all()
    if not rows:
        return checked
    label = f"{study.label} (returns)"
    with tempfile.TemporaryFile(dir=service.store.incoming) as packed:
        with zipfile.ZipFile(packed, "w") as zipped:
            for row in rows:
                # An entry with no date makes the same returns give the same zip, and a cached job.
                entry = zipfile.ZipInfo(f"{row.number:08}/{row.name}")
                zipped.writestr(entry, (service.store.root / row.location).read_bytes())
        packed.seek(0)
        with service.store.receiving("returns.zip", packed, FILE_BYTES) as received:
            dataset = newest_version(db, None, label)
            if dataset is None or dataset.sha256 != received.sha256:
                dataset = add_dataset(service, db, caller, received, Contents("table"), label)
    return replace(checked, inputs=checked.inputs | {PARAMETER: dataset})
