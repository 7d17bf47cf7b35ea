"""A run's files by name. Each stays in the folder where its unit wrote it."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from sqlalchemy import bindparam, select

from entreval_jobs.ledger.database import Row
from entreval_jobs.ledger.schema import files
from entreval_jobs.service.context import Service

_EVERY_STAGE = 2**31 - 1
# Of two files with one name, the later stage's counts, and within a stage the first unit's.
_ALL = (
    select(*files.c["name", "folder", "owner", "size"])
    .where(files.c.run_id == bindparam("run_id"), files.c.stage < bindparam("before"))
    .order_by(files.c.name, files.c.stage.desc(), files.c.position)
)
_ONE = _ALL.where(files.c.name == bindparam("name"))


class RunFiles(Mapping[str, Path]):
    """The files of the stages before `stage`. Asking for one costs the same however many exist."""

    def __init__(self, service: Service, run_id: str, stage: int = _EVERY_STAGE) -> None:
        self.run_id = run_id
        self._service = service
        self._scope = {"run_id": run_id, "before": stage}
        self._found: dict[str, Row | None] = {}

    def __getitem__(self, name: str) -> Path:
        if (row := self.entry(name)) is None:
            raise KeyError(name)
        return self.path_of(row)

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries())

    def __len__(self) -> int:
        return len(self.entries())

    def entry(self, name: str) -> Row | None:
        if name not in self._found:
            self._found[name] = self._service.ledger.row(_ONE, name=name, **self._scope)
        return self._found[name]

    def entries(self) -> dict[str, Row]:
        rows = self._service.ledger.rows(_ALL, **self._scope)
        return dict(sorted({row.name: row for row in reversed(rows)}.items()))

    def path_of(self, row: Row) -> Path:
        return Path(self._service.store.run_folder(self.run_id), row.folder, row.name)
