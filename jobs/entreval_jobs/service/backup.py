"""Backups. A backup is an embedded server's data folder, whichever database it came from."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, delete, func, insert, select

from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval_jobs.ledger import schema
from entreval_jobs.ledger.database import Ledger, sqlite_url
from entreval_jobs.service.context import Service
from entreval_jobs.service.store import Store

LEDGER_FILE = "ledger.sqlite"
_PASSING = (schema.workers, schema.sessions, schema.failed_sign_ins)
_COPIED = [table for table in schema.metadata.sorted_tables if table not in _PASSING]


def back_up(service: Service, out: Path) -> None:
    """Copy one moment's ledger and files, while the service runs. `out` appears only when whole."""
    if out.exists():
        raise InputError(Problem(_("This already exists. Name a new folder."), Place(str(out))))
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".entreval-", dir=out.parent) as folder:
        store = Store(Path(folder, "backup"))
        store.create()
        with closing(Ledger(sqlite_url(store.root / LEDGER_FILE))) as ledger:
            ledger.migrate()
            with service.store.removal_lock(), ledger.write() as db:
                with service.ledger.snapshot() as source:
                    _copy_rows(source, db)
                _copy_files(db, service.store, store)
        shutil.copy(service.store.marker, store.marker)
        store.make_durable([store.marker])
        store.root.rename(out)


def restore(service: Service, backup: Path) -> None:
    """Fill a new installation, embedded or cluster, from a backup. The backup stays as it is."""
    saved = Store(backup)
    if not (saved.marker.is_file() and (backup / LEDGER_FILE).is_file()):
        raise InputError(Problem(_("This folder holds no backup."), Place(str(backup))))
    used = (schema.tokens, schema.datasets, schema.jobs)
    if any(service.ledger.row(select(table).limit(1)) for table in used):
        raise InputError(_("This installation is in use. Restore into a new one."))
    with tempfile.TemporaryDirectory(dir=service.store.incoming) as folder:
        for path in backup.glob(f"{LEDGER_FILE}*"):
            shutil.copy(path, folder)
        with closing(Ledger(sqlite_url(Path(folder, LEDGER_FILE)))) as ledger:
            ledger.migrate()
            with ledger.snapshot() as source:
                _copy_files(source, saved, service.store)
                with service.ledger.write() as db:
                    own = db.scalar(select(schema.installation.c.id))
                    _copy_rows(source, db)
                    db.execute(schema.installation.update().values(id=own))


def _copy_rows(source: Connection, target: Connection) -> None:
    target.execute(delete(schema.installation))
    for table in _COPIED:
        for rows in source.execute(select(table)).mappings().partitions(5000):
            target.execute(insert(table), [dict(row) for row in rows])
        if target.dialect.name == "postgresql" and "number" in table.c:
            sequence = func.pg_get_serial_sequence(table.name, "number")
            target.execute(select(func.setval(sequence, func.max(table.c.number))))


def _locations(db: Connection, store: Store) -> set[str]:
    written = db.execute(select(*schema.files.c["run_id", "folder", "name"]))
    sent = select(schema.datasets.c.location).union(select(schema.returns.c.location))
    folders = map(store.edition_folder, db.scalars(select(schema.editions.c.id)).all())
    published = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {
        *("/".join(("runs", *row)) for row in written),
        *db.scalars(sent),
        *(path.relative_to(store.root).as_posix() for path in published),
    }


def _copy_files(db: Connection, source: Store, target: Store) -> None:
    locations = _locations(db, source)
    for location in locations:
        (target.root / location).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source.root / location, target.root / location)
    target.make_durable(target.root / location for location in locations)
