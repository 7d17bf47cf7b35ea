"""CSV and its relatives, as a page of cells."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.tables import limits
from entreval.tables.layout import TOP_ROWS, Page

_SEPARATORS = "\t;,|"
_HEAD = 1_000_000


def separator_and_width(head: str) -> tuple[str, int]:
    """The separator that splits most of the first rows alike, and the fields that it gives."""
    declared = re.match(r'"?sep=([\t;,|])"?\s', head)
    best = (0, 1, ",")
    for separator in declared[1] if declared else _SEPARATORS:
        rows = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
        widths: Counter[int] = Counter()
        with suppress(csv.Error):  # at a very long cell, the rows above it decide
            widths.update(len(row) for row in islice(rows, 3 * TOP_ROWS) if row)
        split = [(count, width) for width, count in widths.items() if width > 1]
        if split and max(split)[0] > best[0]:
            best = (*max(split), separator)
    return best[2], best[1]


def read_page(text: str, origin: Place) -> Page:
    separator, width = separator_and_width(text[:_HEAD])
    limits.check_extent(text.count("\n"), width, limits.TABLE_CELLS, origin)
    if '"' in text:
        text = _plainly_quoted(text, separator, origin)
    try:
        columns = _columns(text, separator, width, origin)
    except (csv.Error, pa.ArrowInvalid) as error:
        message = _("A row is too long to read. Look for a cell that holds a whole document.")
        raise InputError(Problem(message, origin)) from error
    return Page(columns, origin, separator)


def _columns(text: str, separator: str, width: int, origin: Place) -> list[pa.Array]:
    lines: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        lines[row.number - 1] = row.text
        return "skip"

    names = [str(index) for index in range(width)]
    even = arrow_csv.read_csv(
        pa.BufferReader((text or "\n").encode()),
        # Arrow numbers the ragged rows only when it reads on one thread.
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=16 * 2**20),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    columns = [column.combine_chunks() for column in even.columns]
    ragged = {at: next(csv.reader([line], delimiter=separator)) for at, line in lines.items()}
    return _with_ragged(columns, ragged, origin) if ragged else columns


def _plainly_quoted(text: str, separator: str, origin: Place) -> str:
    """The text without spaces around its quoted cells. A quote left open is an error."""
    gap, edge = "[ ]*", f"[{re.escape(separator)}\r\n]"
    cell = re.compile(rf'(?<![^{edge[1:]}){gap}("(?:[^"]++|"")*+")?(?(1){gap}(?={edge}|\Z)|(?="))')

    def unpadded(match: re.Match[str]) -> str:
        if match[1] is None:
            line = len(re.findall("\r\n?|\n", text[: match.start()])) + 1
            message = _(
                'A cell opens with a quote (") that does not close at its end. '
                "Remove the quote, or save the file again from a spreadsheet."
            )
            raise InputError(Problem(message, replace(origin, row=line)))
        return match[1]

    well_formed = rf'(?:(?:"(?:[^"]++|"")*+"|(?! *")[^{edge[1:]}*+)(?:{edge}|\Z))*+'
    return text if re.fullmatch(well_formed, text) else cell.sub(unpadded, text)


def _with_ragged(
    columns: list[pa.Array], ragged: dict[int, list[str]], origin: Place
) -> list[pa.Array]:
    """Put the rows with more or fewer fields than usual back in their places."""
    even, usual = len(columns[0]), len(columns)
    for cells in ragged.values():
        while cells and not cells[-1].strip():
            cells.pop()
    width = max(usual, *map(len, ragged.values()))
    limits.check_extent(even + len(ragged), width, limits.TABLE_CELLS, origin)
    order = np.full(even + len(ragged), -1)
    order[list(ragged)] = even + np.arange(len(ragged))
    order[order < 0] = np.arange(even)
    columns += [pa.nulls(even, pa.large_string())] * (width - usual)
    odd = (
        pa.array([row[at] if at < len(row) else "" for row in ragged.values()], pa.large_string())
        for at in range(width)
    )
    return [pa.concat_arrays(pair).take(order) for pair in zip(columns, odd, strict=True)]
