"""Checking an upload at once, so that its sender hears what is wrong while they can still act."""

import multiprocessing
import threading
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal

from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import Language, _, current_language, speaking

HEAVY_WORK = threading.Semaphore(2)
"""A request that holds a table in memory holds this, once. It admits two, so that one large file
cannot stop all others."""
# Below this, starting another process would take longer than the check.
_SMALL_BYTES = 32 * 2**20


@dataclass(frozen=True)
class Contents:
    holds: Literal["study", "table"]
    columns: list[str] = field(default_factory=list)
    rows: int | None = None
    notices: tuple[Problem, ...] = ()


def inspect(path: Path) -> Contents:
    """What the file holds. Raises `InputError` if no job could read it."""
    with HEAVY_WORK:
        footer = _parquet_footer(path)
        # A small Parquet file can hold a vast table. As text, each cell would take two bytes.
        as_text = 2 * len(footer.columns) * (footer.rows or 0) if footer else _inflated_size(path)
        if max(path.stat().st_size, as_text) <= _SMALL_BYTES:
            return _read(path)
        return footer or _read_apart(path)


def _inflated_size(path: Path) -> int:
    try:
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return 0


def _read(path: Path) -> Contents:
    from entreval.study.loading import load_study
    from entreval.study.source import is_study

    if not is_study(path):
        return _table(path)
    try:
        return Contents("study", notices=tuple(load_study(path).notices))
    except InputError:
        if _holds_returns(path):
            return Contents("table")
        raise


def _holds_returns(path: Path) -> bool:
    """Whether it is a zip of filled forms, for a job's `returns`. The job checks their figures."""
    from entreval.study.returns import FORM_HEADERS, senders_of
    from entreval.study.source import Source
    from entreval.study.unpacking import unpacked

    if path.suffix.lower() != ".zip":
        return False
    try:
        with unpacked(path, nested=True) as files:
            source = Source({}, Place(path.name), files)
            tables = (source.read(form, FORM_HEADERS) for form in source.returns())
            return {len(senders_of(table)) for table in tables} == {1}
    except InputError:
        return False


def _read_apart(path: Path) -> Contents:
    """In another process, so that running out of memory does not take the server down."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_answer, args=(path, current_language(), theirs), daemon=True)
    with theirs:
        process.start()
    try:
        answer: Contents | InputError = ours.recv()
    except EOFError:
        message = _("The server could not read so large a file. Save a large table as Parquet.")
        answer = InputError(Problem(message, Place(path.name)))
    finally:
        ours.close()
        process.join()
    if isinstance(answer, InputError):
        raise answer
    return answer


def _answer(
    path: Path, language: Language, pipe: "Connection[Contents | InputError, None]"
) -> None:
    with speaking(language), suppress(MemoryError):  # the server takes silence to mean that
        try:
            pipe.send(_read(path))
        except InputError as error:
            pipe.send(error)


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


def _parquet_footer(path: Path) -> Contents | None:
    """Jobs stream a large Parquet table, which may not fit in memory; its footer says enough."""
    if path.suffix.lower() != ".parquet":
        return None
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        footer = pq.read_metadata(path)
        return Contents("table", footer.schema.to_arrow_schema().names, footer.num_rows)
    except (pa.ArrowException, OSError, ValueError):
        return None  # the table reader words the refusal
