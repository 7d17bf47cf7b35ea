"""Removing files and cache entries, once the ledger has committed to it."""

from __future__ import annotations

import logging
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from filelock import Timeout
from sqlalchemy import Connection, delete, exists, insert, or_, select

from entreval_jobs.ledger.schema import datasets, files, removals, returns
from entreval_jobs.service.cache import CacheAway
from entreval_jobs.service.store import remove_tree
from entreval_jobs.unit import SCRATCH

if TYPE_CHECKING:
    from entreval_jobs.service.context import Service

log = logging.getLogger(__name__)
_ABANDONED_SECONDS = 24 * 3600


def plan_removal(
    db: Connection, what: Literal["run", "scratch", "cache", "upload"], subject: str
) -> None:
    db.execute(insert(removals), {"what": what, "subject": subject})


def carry_out_removals(service: Service, patience: float = 0) -> None:
    """What cannot be removed now stays listed, for the next sweep."""
    pending = select(removals).order_by(removals.c.number)
    if service.ledger.row(pending.limit(1)) is None:
        return
    with suppress(Timeout), service.store.removal_lock().acquire(timeout=patience):
        for removal in service.ledger.rows(pending):
            try:
                _REMOVERS[removal.what](service, removal.subject)
            except CacheAway:
                continue
            except OSError as error:
                log.warning("Could not remove %s yet: %s", removal.subject, error.strerror)
                continue
            with service.ledger.write() as db:
                db.execute(delete(removals).where(removals.c.number == removal.number))


def remove_abandoned_uploads(service: Service) -> None:
    """A server that dies during an upload leaves its part behind."""
    for folder in service.store.incoming.iterdir():
        with suppress(FileNotFoundError):
            if folder.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                remove_tree(folder)


def _remove_run(service: Service, run_id: str) -> None:
    remove_tree(service.store.run_folder(run_id))


def _remove_scratch(service: Service, run_id: str) -> None:
    """Scratch files, and whatever lost attempts left."""
    rows = service.ledger.rows(select(files.c.folder).where(files.c.run_id == run_id).distinct())
    kept = {row.folder for row in rows}
    for folder in service.store.run_folder(run_id).glob("*"):
        remove_tree(folder / SCRATCH if folder.name in kept else folder)


def _remove_upload(service: Service, location: str) -> None:
    # In a transaction, so that nobody uploads the same file between the check and the removal.
    with service.ledger.write() as db:
        claims = (exists().where(table.c.location == location) for table in (datasets, returns))
        if not db.scalar(select(or_(*claims))):
            remove_tree((service.store.root / location).parent)


def _remove_cached(service: Service, run_id: str) -> None:
    service.cache.forget(run_id)


_REMOVERS = {
    "run": _remove_run,
    "scratch": _remove_scratch,
    "upload": _remove_upload,
    "cache": _remove_cached,
}
