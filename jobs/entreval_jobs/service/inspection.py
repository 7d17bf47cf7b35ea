"""Checking an upload at once, so that its sender hears what is wrong while they can still act."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from entreval.errors import InputError, Problem, Problems

# A check holds a table in memory, so a crowd of uploads must wait its turn.
_CHECKS = threading.Semaphore(2)
_PARQUET_READ_WHOLE = 32 * 2**20


@dataclass(frozen=True)
class Contents:
    holds: Literal["study", "table"]
    columns: list[str] = field(default_factory=list)
    rows: int | None = None
    notices: tuple[Problem, ...] = ()


def inspect(path: Path) -> Contents:
    """What the file holds. Raises `InputError` if no job could read it."""
    from entreval.study.loading import load_study
    from entreval.study.source import is_study

    with _CHECKS:
        if is_study(path):
            return Contents("study", notices=tuple(load_study(path).notices))
        return _large_parquet(path) or _table(path)


def _table(path: Path) -> Contents:
    from entreval.tables.reading import open_table
    from entreval.tables.workbooks import Workbook, is_workbook

    try:
        table = open_table(path)
    except InputError:
        # Of several sheets, a job takes the one with the headers that it expects.
        if not is_workbook(path):
            raise
        columns: list[str] = []
        for sheet in Workbook(path, path.name).visible:
            with Problems().gathering():
                columns += open_table(path, sheet).columns
        if not columns:
            raise
        return Contents("table", list(dict.fromkeys(columns)))
    return Contents("table", table.columns, len(table), table.notices)


def _large_parquet(path: Path) -> Contents | None:
    """Jobs stream such a table, which may not fit in memory; its footer says enough."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    if path.suffix.lower() != ".parquet" or path.stat().st_size <= _PARQUET_READ_WHOLE:
        return None
    try:
        footer = pq.read_metadata(path)
    except (pa.ArrowException, OSError):
        return None  # the table reader words the refusal
    return Contents("table", footer.schema.to_arrow_schema().names, footer.num_rows)
