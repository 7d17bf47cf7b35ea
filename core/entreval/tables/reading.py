"""The one way that a file becomes a table."""

import os
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import _
from entreval.tables import delimited, limits, typed, workbooks
from entreval.tables.headers import spellings
from entreval.tables.layout import find_table
from entreval.tables.table import Table
from entreval.tables.text import decode, key, suggestion

SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".tab", *workbooks.SUFFIXES, *typed.READERS})
_RAR_AND_7Z = (b"Rar!\x1a\x07", b"7z\xbc\xaf\x27\x1c")


def read_table(
    path: str | os.PathLike[str], sheet: str | None = None, *, text: Collection[str] = ()
) -> pd.DataFrame:
    """Read a CSV, TSV, XLSX, XLS, ODS, Parquet, ARFF or SPSS file.

    Columns of numbers become numbers. Identifiers, and the columns named in `text`, stay text.
    Raises `InputError`, naming each cell at fault.
    """
    return open_table(Path(path), sheet).frame(text=text)


def open_table(
    path: Path, sheet: str | None = None, *, expect: Collection[str] = (), name: str = ""
) -> Table:
    """The file's table, with each cell's place.

    Headers that you `expect` help to find the table among titles and sheets. Messages call the
    file `name`, if one is given.
    """
    origin = Place(name or path.name)
    check_file(path, origin)
    if path.suffix.lower() in typed.READERS:
        return typed.read_typed(path, origin)
    if workbooks.is_workbook(path):
        return _from_workbook(workbooks.Workbook(path, origin.file), sheet, expect)
    content = decode(path.read_bytes(), origin)
    refuse_document(content, origin)
    return find_table(delimited.read_page(content, origin), expect)


def refuse_document(text: str, origin: Place) -> None:
    if text[:1000].lstrip()[:5].lower() in ("<html", "<!doc", "<?xml", "<tabl", "%pdf-"):
        message = _("This is a web page or a document, not a table. Save it as XLSX or CSV.")
        raise InputError(Problem(message, origin))


def check_file(path: Path, origin: Place) -> None:
    if not path.is_file():
        message = _("This is a folder, not a file.") if path.is_dir() else _("No such file.")
        raise InputError(Problem(message, origin))
    limits.check_bytes(path.stat().st_size, limits.FILE_BYTES, origin)
    with path.open("rb") as file:
        if file.read(6) in _RAR_AND_7Z:
            message = _("This is a RAR or 7z archive. Unpack it; a study may be packed as a .zip.")
            raise InputError(Problem(message, origin))


def _from_workbook(book: workbooks.Workbook, sheet: str | None, expect: Collection[str]) -> Table:
    """The named sheet; else the only one with the expected headers, or with more than notes."""
    if sheet is not None:
        named = [name for name in book.sheets if key(name) == key(sheet)]
        if not named:
            message = _("No sheet is named “{name}”.", name=sheet) + suggestion(sheet, book.sheets)
            raise InputError(Problem(message, Place(book.name)))
        return find_table(book.page(named[0]), expect)
    tables: list[Table] = []
    problems = Problems()
    for name in book.visible:
        page = book.page(name)
        with problems.gathering():
            tables.append(find_table(page, expect))
    if not tables:
        raise InputError(*problems.errors or [Problem(_("It is empty."), Place(book.name))])

    def fit(table: Table) -> tuple[int, bool, bool]:
        found = len(set(map(key, table.columns)) & {s for n in expect for s in spellings(n)})
        return min(found, 2), len(table.columns) > 1, len(table) > 0

    best = [table for table in tables if fit(table) == max(map(fit, tables))]
    if len(best) > 1:
        message = _(
            "Several sheets hold a table: {sheets}. Keep one, or save it as a file of its own.",
            sheets=", ".join(table.origin.sheet for table in best),
        )
        raise InputError(Problem(message, Place(book.name)))
    return best[0]
