"""XLSX, XLS and ODS workbooks, as a page of cells for each sheet."""

import datetime
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from entreval.errors import Place
from entreval.language import _
from entreval.tables import limits
from entreval.tables.damage import refusing_damage
from entreval.tables.layout import Page
from entreval.tables.markup import read_markup, xls_markup
from entreval.tables.table import number_text

SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods", ".et"})
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DAMAGE = (CalamineError, ParseError, LookupError, StopIteration, OverflowError)


def is_workbook(path: Path) -> bool:
    """By its first bytes: many systems export text under the name `.xls`."""
    with path.open("rb") as file:
        return file.read(4) in _SIGNATURES


class Workbook:
    """A workbook's sheets, each read when it is asked for."""

    def __init__(self, path: Path, name: str = "") -> None:
        self.path, self.name = path, name or path.name
        self._ods = False
        with self._reading():
            self._zipped = zipfile.is_zipfile(path)
            if self._zipped:
                with zipfile.ZipFile(path) as archive:
                    limits.check_archive(archive, limits.WORKBOOK_BYTES, Place(self.name))
                    self._ods = "content.xml" in archive.namelist()
                    if self._ods:
                        read_markup(archive, Place(self.name))
            with path.open("rb") as file:
                self._book = CalamineWorkbook.from_filelike(file)
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets]
        self.visible = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]

    @property
    def saved(self) -> datetime.datetime | None:
        with self._reading():
            return self._book.workbook_properties.modified

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with refusing_damage(_damaged, Place(self.name), *_DAMAGE):
            try:
                yield
            except BaseException as error:
                # A panic in calamine is no Exception, and its class cannot be imported.
                if type(error).__name__ == "PanicException":
                    raise ValueError(error) from error
                raise

    def page(self, name: str) -> Page:
        origin = Place(self.name, name)
        with self._reading():
            if self._zipped:
                with zipfile.ZipFile(self.path) as archive:
                    markup = read_markup(archive, origin)
            else:
                markup = xls_markup(self.path, name)
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=not self._ods)
            merged = markup.merged if self._ods else sheet.merged_cell_ranges
            rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        height, width = len(rows), len(rows[0]) if rows else 0
        for row, column in markup.percentages:
            if row < height and column < width and type(share := rows[row][column]) in (int, float):
                rows[row][column] = f"{100 * share:.15g}%"
        for row, column in markup.uncalculated:
            if row < height and column < width:
                rows[row][column] = "#UNCALCULATED!"
        for (top, left), (bottom, _right) in merged:
            for row in range(top + 1, min(bottom + 1, height) if left < width else 0):
                rows[row][left] = rows[top][left]
        return Page([_texts(cells) for cells in zip(*rows, strict=True)], origin)


def _damaged(error: Exception) -> str:
    if isinstance(error, PasswordError):
        return _("The workbook has a password. Save a copy without one.")
    return _("The workbook is damaged, or is not one: {reason}", reason=error)


def _texts(cells: tuple[object, ...]) -> pa.Array:
    # Each distinct value is worded once, unless TRUE is among them, which Python takes for 1.
    plain = {float, str}.issuperset(map(type, cells))
    text = {cell: _text(cell) for cell in set(cells)}.__getitem__ if plain else _text
    return pa.array(list(map(text, cells)), pa.large_string())


def _text(cell: object) -> str:
    if type(cell) is float:
        return number_text(cell)
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
