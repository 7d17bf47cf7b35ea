"""A text file of any size, as a run of tables that read as the whole file would.

Each chunk goes through the ordinary reader with the file's first rows before it, so that it finds
the same separator and header, and with some after it, so that only the file's true end is searched
for totals and footnotes. Those borrowed rows are then dropped.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.tables.delimited import read_page, separator_and_width
from entreval.tables.layout import TOP_ROWS, find_table
from entreval.tables.reading import refuse_document
from entreval.tables.table import Table
from entreval.tables.text import encoding_of, undecodable

CHUNK_CHARACTERS = 2**22
_SAMPLE_BYTES = 2**20


def read_chunks(path: Path, origin: Place, expect: Collection[str] = ()) -> Iterator[Table]:
    """The file's table in pieces, each with its rows' numbers in the file."""
    head = tail = ""
    head_rows = tail_rows = shift = 0
    for text, row, last in _texts(path, origin):
        before = head_rows
        try:
            if not head:
                top = _rows(row, text, 3 * TOP_ROWS)
                tail = _rows(row, text[len(top) :], 2 * TOP_ROWS)
                head_rows, tail_rows = (_count(row, rows) for rows in (top + tail, tail))
            page = read_page(head + text + ("" if last else tail), origin)
            table = find_table(page, expect)
        except InputError as error:
            raise InputError(*(_shifted(problem, shift) for problem in error.problems)) from error
        head = head or top + tail
        end = len(page.columns[0]) - (0 if last else tail_rows)
        cells = table.cells[(table.cells.index > before) & (table.cells.index <= end)]
        notices = [n for n in table.notices if before < (n.place.row or 0) <= end]
        yield replace(
            table,
            cells=cells.set_axis(cells.index + shift),
            notices=tuple(_shifted(notice, shift) for notice in notices),
        )
        shift += end - head_rows


def _shifted(problem: Problem, rows: int) -> Problem:
    place = problem.place
    return replace(problem, place=replace(place, row=place.row and place.row + rows))


def _row_pattern(separator: str) -> str:
    """One row with its line break. A quote counts only at the start of a cell."""
    mark = re.escape(separator)
    cell = rf'(?: *+"(?:[^"]++|"")*+"|(?! *"))[^{mark}\r\n]*+'
    return rf"{cell}(?:{mark}{cell})*+(?:\r?\n|\r(?=[^\n]))"


def _rows(row: str, text: str, most: int | None = None) -> str:
    """The whole rows that `text` starts with."""
    found = re.match(f"(?:{row}){{0,{most or ''}}}+", text)
    return found[0] if found else ""


def _count(row: str, text: str) -> int:
    return len(re.findall(row, text + " "))


def _texts(path: Path, origin: Place) -> Iterator[tuple[str, str, bool]]:
    """Runs of whole rows, each with the pattern of a row and whether it ends the file."""
    with path.open(encoding=_encoding(path), newline="") as file:
        try:
            text, ahead = file.read(CHUNK_CHARACTERS), file.read(CHUNK_CHARACTERS)
            refuse_document(text, origin)
            row = _row_pattern(separator_and_width(text[:_SAMPLE_BYTES])[0])
            # A short remainder joins the chunk before it, which keeps the footnotes together.
            while len(ahead) == CHUNK_CHARACTERS:
                end = ('"' not in text and text.rfind("\n") + 1) or len(_rows(row, text))
                # With no whole row in sight, the reader may find a quote that was left open.
                yield text[: end or None], row, not end
                if not end:
                    message = _(
                        "A row is too long to read. Look for a cell that holds a whole document."
                    )
                    raise InputError(Problem(message, origin))
                text, ahead = text[end:] + ahead, file.read(CHUNK_CHARACTERS)
        except UnicodeDecodeError as error:
            raise undecodable(origin) from error
        yield text + ahead, row, True


def _encoding(path: Path) -> str:
    """Judged by the first megabyte, and the first after it that is not plain ASCII."""
    with path.open("rb") as file:
        pieces = iter(lambda: file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES), b"")
        first = next(pieces, b"")
        return encoding_of(first + next((piece for piece in pieces if not piece.isascii()), b""))
