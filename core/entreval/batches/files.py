"""A table on disk, read a batch at a time."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from entreval.batches.chunks import CHUNK_CHARACTERS, read_chunks
from entreval.batches.conversion import LAYOUT, ROW_NUMBER, convert_text, write_table
from entreval.batches.engine import Engine
from entreval.batches.source import Batch, Source, batch_rows, batches_in_part
from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.tables import limits, typed, workbooks
from entreval.tables.reading import open_table
from entreval.tables.table import Table

_PARQUET = (".parquet", ".pq")
# Peak memory of reading a table whole and working on it, for each Parquet cell or byte of text.
_WORKING_BYTES = 16


@dataclass(frozen=True)
class LargeTable:
    """A Parquet file. `layout` has no rows: it finds columns, names places, and holds notices."""

    path: Path
    layout: Table
    fields: dict[str, str]
    """Each column's name in the Parquet file."""
    groups: Sequence[int]
    """The rows in each row group."""
    whole: Collection[str] = ()
    numbered: bool = False

    def __len__(self) -> int:
        return sum(self.groups)

    def source(
        self, engine: Engine, columns: Sequence[str] | None = None, *, rows: int | None = None
    ) -> Source[Table]:
        """The `columns`, in batches of at most `rows`, as typed tables that know their places."""
        columns = self.layout.columns if columns is None else list(columns)
        rows = rows or batch_rows(len(columns))
        wanted = rows * batches_in_part(len(self) // rows)
        read = partial(replace(self, groups=())._read, columns, rows)
        parts, first, start, held = [], 0, 0, 0
        for at, size in enumerate(self.groups, 1):
            held += size
            if held >= wanted or (held and at == len(self.groups)):
                parts.append(partial(read, range(first, at), start))
                first, start, held = at, start + held, 0
        empty = [Batch(0, 0, replace(self.layout, cells=self.layout.cells[columns]))]
        return Source(parts or [empty.__iter__], len(self), engine)

    def _read(
        self, columns: list[str], rows: int, groups: range, start: int
    ) -> Iterator[Batch[Table]]:
        fields = [self.fields[name] for name in columns] + [ROW_NUMBER] * self.numbered
        with _opened(self.path, self.layout.origin) as file:
            for batch in file.iter_batches(rows, groups, fields, use_threads=False):
                numbers = pd.RangeIndex(start + 1, start + len(batch) + 1)
                if self.numbered:
                    numbers = pd.Index(batch[ROW_NUMBER].to_numpy())
                cells = _frame(batch.select(fields[: len(columns)])).set_axis(columns, axis=1)
                whole = {name: "int64" for name in columns if name in self.whole}
                cells = (cells.astype(whole) if whole else cells).set_axis(numbers)
                yield Batch(start, len(batch), replace(self.layout, cells=cells))
                start += len(batch)


def open_large(
    path: Path,
    converted: Path,
    *,
    columns: Collection[str] | None = None,
    text: Collection[str] = (),
    expect: Collection[str] = (),
    strict: bool = False,
) -> LargeTable:
    """Any table that `read_table` reads. Parquet is read in place; others go to `converted` first.

    `columns`, `text` and `strict` are as in `Table.frame`, and `expect` as in `open_table`. They
    apply to the conversion alone.
    """
    if _is_parquet(path):
        return open_parquet(path)
    if _streams(path):
        origin = Place(path.name)
        convert_text(
            path, converted, origin, columns=columns, text=text, expect=expect, strict=strict
        )
    else:
        table = open_table(path, expect=expect)
        wanted = None if columns is None else [table.need(name) for name in columns]
        write_table(table, table.frame(wanted, text=text, strict=strict), converted)
    return open_parquet(converted)


def first_rows(path: Path, expect: Collection[str] = ()) -> Table:
    """The top of a table of any size, to choose columns by before it is converted."""
    if _is_parquet(path):
        table = open_parquet(path)
        read = table._read(table.layout.columns, 10_000, range(len(table.groups)), 0)
        return next((batch.rows for batch in read), table.layout)
    if _streams(path):
        return next(read_chunks(path, Place(path.name), expect))
    return open_table(path, expect=expect)


def open_parquet(path: Path) -> LargeTable:
    """A user's Parquet file, or one that `open_large` converted."""
    origin = Place(path.name)
    with _opened(path, origin) as file:
        about, schema = file.metadata, file.schema_arrow
    groups = [about.row_group(at).num_rows for at in range(about.num_row_groups)]
    indexes = [
        n for n in (schema.pandas_metadata or {}).get("index_columns", ()) if n in schema.names
    ]
    # A DataFrame's index is stored last, but comes first if it has a name.
    ordered = dict.fromkeys([*indexes, *schema.names])
    fields = [n for n in ordered if n != ROW_NUMBER and not n.startswith("__index_level_")]
    layout = typed.table_of(_frame(schema.empty_table().select(fields)), origin)
    table = LargeTable(
        path.resolve(), layout, dict(zip(layout.columns, fields, strict=True)), groups
    )
    if LAYOUT not in (about.metadata or {}):
        return table
    saved = json.loads(about.metadata[LAYOUT])
    origin = Place(**saved["origin"])
    layout = replace(
        layout,
        cells=layout.cells.astype(dict.fromkeys(saved["whole"], "int64")),
        origin=origin,
        headers=saved["headers"],
        positions=saved["positions"],
        notices=tuple(Problem(why, replace(origin, row=row)) for why, row in saved["notices"]),
    )
    return replace(table, layout=layout, whole=frozenset(saved["whole"]), numbered=True)


def reads_whole(path: Path, memory: int) -> bool:
    """Whether the table fits in `memory` and in `read_table`'s limits, or cannot be streamed."""
    if _is_parquet(path):
        try:
            table = open_parquet(path)
        except InputError:
            return True  # for the reader to refuse
        size = len(table) * len(table.fields)
    elif _streams(path):
        size = path.stat().st_size
    else:
        return True
    allowed = size <= limits.TABLE_CELLS and path.stat().st_size <= limits.FILE_BYTES
    return allowed and size * _WORKING_BYTES <= memory


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in _PARQUET and path.is_file()


def _streams(path: Path) -> bool:
    """Whether this is a text file of more than one chunk. No other format can be read in pieces."""
    return (
        path.is_file()
        and path.stat().st_size > 2 * CHUNK_CHARACTERS
        and path.suffix.lower() not in typed.READERS
        and not workbooks.is_workbook(path)
    )


def _frame(rows: pa.Table | pa.RecordBatch) -> pd.DataFrame:
    frame = rows.to_pandas(ignore_metadata=True, split_blocks=True, use_threads=False)
    mixed = {name: "str" for name, kind in frame.dtypes.items() if kind == "object"}
    return frame.astype(mixed) if mixed else frame


@contextmanager
def _opened(path: Path, origin: Place) -> Iterator[parquet.ParquetFile]:
    try:
        # With a buffer, a row group of any size is read a page at a time.
        with parquet.ParquetFile(path, buffer_size=2**18, pre_buffer=False) as file:
            yield file
    except (OSError, pa.ArrowException) as error:
        reason = str(error).replace(str(path), origin.file)
        message = _("It cannot be read: {reason}", reason=reason)
        raise InputError(Problem(message, origin)) from error
