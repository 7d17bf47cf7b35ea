"""Backups. A backup is an embedded server's data folder, whichever database it came from."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, delete, func, insert, select

from entreval.errors import InputError, Place, Problem
from entreval.hashes import file_hash
from entreval.language import _
from entreval_jobs.ledger import schema
from entreval_jobs.ledger.database import Ledger, sqlite_url
from entreval_jobs.service.context import Service
from entreval_jobs.service.store import Store

LEDGER_FILE = "ledger.sqlite"
MANIFEST_FILE = "backup.json"
_PASSING = (schema.workers, schema.sessions, schema.failed_sign_ins)
_COPIED = [table for table in schema.metadata.sorted_tables if table not in _PASSING]


class Manifest(BaseModel):
    """Each file's SHA-256 as it was backed up. Backups travel, and may arrive incomplete."""

    format: int = 1
    files: dict[str, str]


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
        store.make_durable([store.marker, _write_manifest(store.root)])
        store.root.rename(out)


def _write_manifest(root: Path) -> Path:
    paths = (path for path in sorted(root.rglob("*")) if path.is_file())
    hashes = {path.relative_to(root).as_posix(): file_hash(path) for path in paths}
    manifest = root / MANIFEST_FILE
    manifest.write_text(Manifest(files=hashes).model_dump_json(indent=1), encoding="utf-8")
    return manifest


def _check_whole(backup: Path) -> None:
    manifest = backup / MANIFEST_FILE
    if not manifest.is_file():
        message = _("This folder holds no backup: it has no {name}.", name=MANIFEST_FILE)
        raise InputError(Problem(message, Place(str(backup))))
    message = _("This file is missing, or has changed since the backup. Nothing was restored.")
    try:
        hashes = Manifest.model_validate_json(manifest.read_bytes()).files
    except ValidationError as error:
        raise InputError(Problem(message, Place(str(manifest)))) from error
    damaged = [
        Problem(message, Place(str(path)))
        for name, expected in hashes.items()
        if not (path := backup / name).is_file() or file_hash(path) != expected
    ]
    if damaged:
        raise InputError(*damaged)


def restore(service: Service, backup: Path) -> None:
    """Fill a new installation, embedded or cluster, from a backup. The backup stays as it is."""
    used = (schema.tokens, schema.datasets, schema.jobs)
    if any(service.ledger.row(select(table).limit(1)) for table in used):
        message = _(
            "This installation already has a token, a data set or a job. Restore into a new one, "
            "before its first start makes a token."
        )
        raise InputError(message)
    _check_whole(backup)
    with tempfile.TemporaryDirectory(dir=service.store.incoming) as folder:
        shutil.copyfile(backup / LEDGER_FILE, Path(folder, LEDGER_FILE))
        with closing(Ledger(sqlite_url(Path(folder, LEDGER_FILE)))) as ledger:
            ledger.migrate()
            with ledger.snapshot() as source:
                _copy_files(source, Store(backup), service.store)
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
        (target.root / location).unlink(missing_ok=True)  # an interrupted restore's, read-only
        shutil.copyfile(source.root / location, target.root / location)
    target.make_durable(target.root / location for location in locations)
    # Editions stay read-only. This comes last, since Windows cannot sync a read-only file.
    for location in locations:
        if location.startswith("editions/"):
            shutil.copymode(source.root / location, target.root / location)
