"""Turning any table into Parquet, once, with a record of where each cell stood."""

import json
import tempfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from entreval.batches.chunks import read_chunks
from entreval.batches.columns import Evidence, survey, typed_chunk
from entreval.batches.source import batch_rows
from entreval.errors import MOST_PROBLEMS_SHOWN, Place, Problems
from entreval.tables.table import Table
from entreval.threads import side_by_side

ROW_NUMBER = "\0row"
LAYOUT = b"entreval.layout"


def write_table(table: Table, frame: pd.DataFrame, target: Path) -> None:
    """Write a table that was read whole; `frame` is its typed columns."""
    rows = pa.Table.from_pandas(frame.assign(**{ROW_NUMBER: table.cells.index}), None, False)
    with parquet.ParquetWriter(target, rows.schema) as writer:
        writer.write_table(rows, batch_rows(frame.shape[1]))
        writer.add_key_value_metadata({LAYOUT: _layout(table, whole=())})


def convert_text(
    path: Path,
    target: Path,
    origin: Place,
    *,
    columns: Collection[str] | None,
    text: Collection[str],
    expect: Collection[str],
    strict: bool,
) -> None:
    """Read a text file once, to learn its columns' types, and type it from a copy of its cells."""
    chunks = read_chunks(path, origin, expect)
    first = next(chunks)
    text = {first.need(name) for name in text}
    asked = None if columns is None else [first.need(name) for name in columns]
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        layout, evidence, files = _spool(chain([first], chunks), text, Path(folder))
        wanted = list(evidence) if asked is None else asked
        numeric = {name for name in wanted if evidence[name].numeric(strict)}
        fields = [(name, pa.float64() if name in numeric else pa.string()) for name in wanted]
        schema = pa.schema([*fields, (ROW_NUMBER, pa.int64())])
        problems, whole = Problems(), set(numeric)

        def typed(file: Path) -> tuple[pd.DataFrame, Problems]:
            chunk = replace(layout, cells=pd.read_feather(file).set_index(ROW_NUMBER))
            frame, faults = typed_chunk(chunk, evidence, wanted, text=text, strict=strict)
            return frame.assign(**{ROW_NUMBER: chunk.cells.index}), faults

        def sound() -> Iterator[pa.Table]:
            for frame, faults in side_by_side(typed, files):
                problems.errors += faults.errors
                if len(problems.errors) > 10 * MOST_PROBLEMS_SHOWN:
                    break
                if not problems.errors:
                    whole.intersection_update([n for n in whole if _whole(frame[n].to_numpy())])
                    yield pa.Table.from_pandas(frame, schema, preserve_index=False)

        with parquet.ParquetWriter(target, schema) as writer:
            for group in _regrouped(sound(), batch_rows(len(wanted))):
                writer.write_table(group)
            writer.add_key_value_metadata({LAYOUT: _layout(layout, whole)})
        problems.raise_any()


def _spool(
    chunks: Iterable[Table], text: Collection[str], folder: Path
) -> tuple[Table, dict[str, Evidence], list[Path]]:
    """Save the chunks' cells. A column with no header shows only in the chunks that fill it."""

    def save(numbered: tuple[int, Table]) -> tuple[Table, dict[str, Evidence], Path]:
        at, chunk = numbered
        file = folder / f"{at}.arrow"
        chunk.cells.reset_index(names=ROW_NUMBER).to_feather(file)
        return replace(chunk, cells=pd.DataFrame()), survey(chunk, text), file

    layout, files = Table(pd.DataFrame()), []
    evidence: dict[str, Evidence] = {}
    for chunk, found, file in side_by_side(save, enumerate(chunks)):
        layout = replace(
            chunk,
            headers=layout.headers | chunk.headers,
            positions=layout.positions | chunk.positions,
            notices=(*layout.notices, *chunk.notices)[:MOST_PROBLEMS_SHOWN],
        )
        evidence |= {name: evidence.get(name, Evidence()) + more for name, more in found.items()}
        files.append(file)
    order = sorted(evidence, key=layout.positions.__getitem__)
    return layout, {name: evidence[name] for name in order}, files


def _whole(values: np.ndarray) -> bool:
    return bool(((np.abs(values) < 2**53) & (values == np.rint(values))).all())


def _regrouped(tables: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    held: list[pa.Table] = []
    for table in tables:
        held = [pa.concat_tables([*held, table])]
        while len(held[0]) >= rows:
            yield held[0][:rows]
            held = [held[0][rows:]]
    yield from filter(len, held)


def _layout(table: Table, whole: Collection[str]) -> str:
    return json.dumps(
        {
            "origin": asdict(table.origin),
            "headers": table.headers,
            "positions": table.positions,
            "notices": [[notice.message, notice.place.row] for notice in table.notices],
            "whole": sorted(whole),
        }
    )
