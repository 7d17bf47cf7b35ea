"""Backups. A backup is an embedded server's data folder, whichever database it came from."""

import shutil
import tempfile
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, delete, func, insert, select

from entreval.errors import InputError, Place, Problem
from entreval.hashes import file_hash
from entreval.language import _
from entreval_jobs.folders import FolderFiles
from entreval_jobs.ledger import schema
from entreval_jobs.ledger.database import Ledger, sqlite_url
from entreval_jobs.service.context import Service
from entreval_jobs.service.store import Store

LEDGER_FILE = "ledger.sqlite"
MANIFEST_FILE = "backup.json"
BACKUP_FORMAT = 1
_PASSING = (schema.workers, schema.sessions, schema.failed_sign_ins)
_COPIED = [table for table in schema.metadata.sorted_tables if table not in _PASSING]


class Manifest(BaseModel):
    """Each file's SHA-256 as it was backed up. Backups travel, and may arrive incomplete."""

    format: int = BACKUP_FORMAT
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
                _copy_files(_locations(db, service.store), service.store, store)
        shutil.copy(service.store.marker, store.marker)
        store.make_durable([store.marker, _write_manifest(store.root)])
        store.root.rename(out)


def _write_manifest(root: Path) -> Path:
    hashes = {name: file_hash(path) for name, path in FolderFiles(root).items()}
    manifest = root / MANIFEST_FILE
    manifest.write_text(Manifest(files=hashes).model_dump_json(indent=1), encoding="utf-8")
    return manifest


def _check_whole(backup: Path) -> set[str]:
    """The names of the backup's files."""
    place = Place(str(backup / MANIFEST_FILE))
    if not (backup / MANIFEST_FILE).is_file():
        message = _("This folder holds no backup: it has no {name}.", name=MANIFEST_FILE)
        raise InputError(Problem(message, Place(str(backup))))
    try:
        manifest = Manifest.model_validate_json((backup / MANIFEST_FILE).read_bytes())
    except ValidationError as error:
        raise _damaged(backup, [MANIFEST_FILE]) from error
    if manifest.format > BACKUP_FORMAT:
        raise InputError(Problem(_("A newer entreval wrote this file. Upgrade to open it."), place))
    present = FolderFiles(backup)
    names = set(present)
    hashes = {LEDGER_FILE: ""} | manifest.files
    if changed := [n for n in hashes if n not in names or file_hash(present[n]) != hashes[n]]:
        raise _damaged(backup, changed)
    return set(hashes)


def _damaged(backup: Path, names: Iterable[str]) -> InputError:
    message = _("This file is missing, or has changed since the backup. Nothing was restored.")
    return InputError(*(Problem(message, Place(str(backup / name))) for name in names))


def restore(service: Service, backup: Path) -> None:
    """Fill a new installation, embedded or cluster, from a backup. The backup stays as it is."""
    used = (schema.tokens, schema.datasets, schema.jobs)
    if any(service.ledger.row(select(table).limit(1)) for table in used):
        message = _(
            "This installation already has a token, a data set or a job. Restore into a new one, "
            "before its first start makes a token."
        )
        raise InputError(message)
    checked = _check_whole(backup)
    with tempfile.TemporaryDirectory(dir=service.store.incoming) as folder:
        shutil.copyfile(backup / LEDGER_FILE, Path(folder, LEDGER_FILE))
        with closing(Ledger(sqlite_url(Path(folder, LEDGER_FILE)))) as ledger:
            ledger.migrate()
            with ledger.snapshot() as source:
                locations = _locations(source, Store(backup))
                if unchecked := locations - checked:
                    raise _damaged(backup, sorted(unchecked))
                _copy_files(locations, Store(backup), service.store)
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


def _copy_files(locations: set[str], source: Store, target: Store) -> None:
    for location in locations:
        (target.root / location).parent.mkdir(parents=True, exist_ok=True)
        (target.root / location).unlink(missing_ok=True)  # an interrupted restore's, read-only
        shutil.copyfile(source.root / location, target.root / location)
    target.make_durable(target.root / location for location in locations)
    # Editions stay read-only. This comes last, since Windows cannot sync a read-only file.
    for location in locations:
        if location.startswith("editions/"):
            shutil.copymode(source.root / location, target.root / location)
