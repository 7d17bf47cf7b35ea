"""The ledger's database, SQLite or PostgreSQL, behind one way to read and one way to write."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

import sqlalchemy as sql
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from entreval.errors import EntrevalError
from entreval.language import _

Row: TypeAlias = sql.Row[*tuple[Any, ...]]
Select: TypeAlias = sql.Select[*tuple[Any, ...]]
UNAVAILABLE = (OperationalError, InterfaceError, PoolTimeoutError)
"""What is raised while the database is away, or its disk is full."""

_BEGIN_WRITING = {
    "sqlite": "BEGIN IMMEDIATE",
    "postgresql": "BEGIN; SELECT pg_advisory_xact_lock(7306916075)",
}
_BEGIN_SNAPSHOT = {"sqlite": "BEGIN", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ"}
_CONNECTING: dict[str, dict[str, Any]] = {
    "sqlite": {"timeout": 60},
    # A machine that dies while it writes must not keep the others from writing.
    "postgresql": {"connect_timeout": 5, "options": "-c idle_in_transaction_session_timeout=60s"},
}


def sqlite_url(path: Path) -> sql.URL:
    return sql.URL.create("sqlite", database=str(path))


class Ledger:
    def __init__(self, url: sql.URL) -> None:
        self.backend = url.get_backend_name()
        self.engine = sql.create_engine(
            url,
            isolation_level="AUTOCOMMIT",
            connect_args=_CONNECTING[self.backend],
            pool_size=10,
            hide_parameters=True,
        )
        if self.backend == "sqlite":
            sql.event.listen(self.engine, "connect", _configure_sqlite)

    def rows(self, query: sql.Executable, **values: Any) -> Sequence[Row]:
        """Read, without waiting for any writer."""
        try:
            return self._rows(query, values)
        except DBAPIError as error:
            if not error.connection_invalidated:
                raise
            # The database has restarted, and the pool has now dropped its old connections.
            return self._rows(query, values)

    def row(self, query: sql.Executable, **values: Any) -> Row | None:
        return next(iter(self.rows(query, **values)), None)

    def write(self) -> AbstractContextManager[sql.Connection]:
        """A transaction. Writers go one at a time, so what one has read stays true until it ends.

        Keep it short: compute, hash and publish outside it.
        """
        return self._transaction(_BEGIN_WRITING[self.backend])

    def snapshot(self) -> AbstractContextManager[sql.Connection]:
        """Several reads of one moment's ledger."""
        return self._transaction(_BEGIN_SNAPSHOT[self.backend])

    def migrate(self) -> None:
        """Bring the tables up to this release's. Any number of processes may try at once."""
        from alembic import command, config, util

        if self.backend == "sqlite":
            # The folder may be one that others can read. SQLite's side files take this mode too.
            with suppress(FileExistsError):
                Path(str(self.engine.url.database)).touch(mode=0o600, exist_ok=False)
        settings = config.Config()
        folder = Path(__file__).with_name("migrations")
        settings.set_main_option("script_location", str(folder).replace("%", "%%"))
        with self.write() as db:
            settings.attributes["connection"] = db
            try:
                command.upgrade(settings, "head")
            except util.CommandError as error:
                message = _("A newer entreval wrote this ledger. Upgrade to open it.")
                raise EntrevalError(message) from error

    def close(self) -> None:
        self.engine.dispose()

    def _rows(self, query: sql.Executable, values: dict[str, Any]) -> Sequence[Row]:
        with self.engine.connect() as db:
            return db.execute(query, values).all()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sql.Connection]:
        with self.engine.connect() as db:
            db.exec_driver_sql(begin)
            yield db
            db.commit()


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
