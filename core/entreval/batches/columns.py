"""Typing a text file's columns chunk by chunk, as `Table.frame` would type them whole."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from entreval.errors import Problems
from entreval.tables.headers import IDENTIFIERS
from entreval.tables.numbers import Mark, decimal_marks, parse_numbers
from entreval.tables.table import NUMBER_AS_IDENTIFIER, WORD, Table, mostly_numbers
from entreval.tables.text import key


@dataclass(frozen=True)
class Evidence:
    """What some of a column's cells say about how to read the others."""

    filled: int = 0
    numbers: int = 0
    faults: int = 0
    words: bool = False
    identifiers: bool = False
    percent: bool = False
    marks: Mark = Mark.NONE

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(
            self.filled + other.filled,
            self.numbers + other.numbers,
            self.faults + other.faults,
            self.words or other.words,
            self.identifiers or other.identifiers,
            self.percent or other.percent,
            self.marks | other.marks,
        )

    def numeric(self, strict: bool) -> bool:
        mostly = not self.filled or mostly_numbers(self.numbers, self.faults)
        return mostly and not self.identifiers and (strict or not self.words)

    def witnesses(self, strict: bool) -> list[str]:
        """Cells that, added to any chunk, make it read as the whole column does."""
        return [
            "1.5" if Mark.DOT in self.marks else "",
            "1,5" if Mark.COMMA in self.marks else "",
            "1%" if self.percent else "",
            "" if self.numeric(strict) else "00",
        ]


def evidence_of(cells: pa.Array) -> Evidence:
    tally = pc.value_counts(cells)
    distinct, counts = tally.field("values"), tally.field("counts").to_numpy()
    filled = int(counts[pc.not_equal(distinct, "").to_numpy(zero_copy_only=False)].sum())
    marks = decimal_marks(distinct)
    if pc.any(pc.match_substring_regex(distinct, NUMBER_AS_IDENTIFIER)).as_py():
        return Evidence(filled, identifiers=True, marks=marks)
    numbers = parse_numbers(distinct, lambda: Mark.DOT)
    faulty = np.fromiter(numbers.faults, np.int64)
    return Evidence(
        filled,
        numbers=int(counts[np.isfinite(numbers.values)].sum()),
        faults=int(counts[faulty].sum()),
        words=any(re.search(WORD, cell) for cell in distinct.take(faulty).to_pylist()),
        percent=bool(numbers.percent.any()),
        marks=marks,
    )


def survey(chunk: Table, text: Collection[str]) -> dict[str, Evidence]:
    """The evidence in each of the chunk's columns. Those in `text` are identifiers."""
    found = {}
    for column in chunk.columns:
        cells = pa.chunked_array(pa.array(chunk.cells[column])).combine_chunks()
        named = column in text or key(column) in IDENTIFIERS
        found[column] = (
            Evidence(identifiers=True, marks=decimal_marks(cells)) if named else evidence_of(cells)
        )
    return found


def typed_chunk(
    chunk: Table,
    evidence: Mapping[str, Evidence],
    columns: Collection[str],
    *,
    text: Collection[str],
    strict: bool,
) -> tuple[pd.DataFrame, Problems]:
    """The chunk's `columns` as floats or text, and its cells that are at fault."""
    witnesses = pd.DataFrame({name: e.witnesses(strict) for name, e in evidence.items()})
    cells = chunk.cells.reindex(columns=witnesses.columns, fill_value="").astype("str")
    table = replace(chunk, cells=pd.concat([cells, witnesses]))
    problems, typed = Problems(), {}
    for column in columns:
        if evidence[column].numeric(strict):
            typed[column] = table.numbers(column, problems).values
        else:
            with problems.gathering():
                typed[column] = table.frame([column], text={column} & {*text})[column]
    return pd.DataFrame(typed).iloc[: len(chunk)], problems
