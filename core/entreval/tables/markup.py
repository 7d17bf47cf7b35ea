"""What calamine does not tell of a sheet, read from the XML of XLSX and ODS, or by xlrd.

calamine lays a sheet out densely, so its extent is checked here first. It also hands over 35% as
0.35, a formula that was never calculated as a blank, and no merged cells for ODS.
"""

import io
import posixpath
import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from xml.etree import ElementTree

from entreval.errors import Place
from entreval.tables import limits

Cell = tuple[int, int]

_XLSX_ROWS = 1_048_576
_BUILT_IN_PERCENTS = {"9", "10"}
_NAMESPACE = "urn:oasis:names:tc:opendocument:xmlns:{}:1.0"
_TABLE = f"{{{_NAMESPACE.format('table')}}}"
_VALUE_TYPE = f"{{{_NAMESPACE.format('office')}}}value-type"


@dataclass
class Markup:
    """Cells are (row, column), counted from 0."""

    percentages: list[Cell] = field(default_factory=list)
    uncalculated: list[Cell] = field(default_factory=list)
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)


def read_markup(archive: zipfile.ZipFile, origin: Place) -> Markup:
    parts = archive.namelist()
    if "content.xml" in parts:
        return _ods_markup(archive, origin)
    return _xlsx_markup(archive, origin) if "xl/workbook.xml" in parts else Markup()


def xls_markup(path: Path, name: str) -> Markup:
    import xlrd

    try:
        book = xlrd.open_workbook(
            path,
            io.StringIO(),
            use_mmap=False,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
        )
        formats = (book.format_map[style.format_key].format_str for style in book.xf_list)
        styles = {at for at, code in enumerate(formats) if _shows_percent(code or "")}
        rows = book.sheet_by_name(name).get_rows()
        cells = (((r, c), cell) for r, row in enumerate(rows) for c, cell in enumerate(row))
        return Markup([at for at, cell in cells if cell.xf_index in styles])
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError, struct.error) as error:
        raise ValueError(str(error)) from error


def _shows_percent(number_format: str) -> bool:
    """A percent sign that is quoted or escaped is only a label, and scales nothing."""
    return "%" in re.sub(r'"[^"]*"|[\\_].', "", number_format)


def _column(letters: bytes) -> int:
    return reduce(lambda total, letter: total * 26 + letter - 64, letters, 0) - 1


def _xlsx_markup(archive: zipfile.ZipFile, origin: Place) -> Markup:
    xml = archive.read(_sheet_part(archive, origin.sheet))
    filled = rb"[\"'][^<>]*(?<!/)>"
    wide = set(re.findall(rb"r=[\"']([A-Z]{2,})\d+" + filled, xml))
    width = max(map(_column, wide), default=25) + 1
    digits = 4 if width * _XLSX_ROWS > limits.SHEET_CELLS else 7
    far = re.finditer(rb"r=[\"'][A-Z]+(\d{%d,18})" % digits + filled, xml)
    limits.check_extent(max((int(m[1]) for m in far), default=0), width, limits.SHEET_CELLS, origin)

    def cells(condition: bytes) -> list[Cell]:
        pattern = rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]+)(\d+)")' + condition
        return [(int(row) - 1, _column(letters)) for letters, row in re.findall(pattern, xml)]

    markup = Markup()
    if styles := "|".join(_percent_styles(archive)):
        markup.percentages = cells(rb'[^>]*?\bs="(?:%s)"' % styles.encode())
    if b"</f>" in xml:
        markup.uncalculated = cells(
            rb'(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
        )
    return markup


def _sheet_part(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    link = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _percent_styles(archive: zipfile.ZipFile) -> Iterator[str]:
    if "xl/styles.xml" not in archive.namelist():
        return
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    percents = _BUILT_IN_PERCENTS | {
        style.get("numFmtId", "")
        for style in styles.iterfind("{*}numFmts/{*}numFmt")
        if _shows_percent(style.get("formatCode", ""))
    }
    for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        if style.get("numFmtId") in percents:
            yield str(index)


def _ods_markup(archive: zipfile.ZipFile, origin: Place) -> Markup:
    """calamine reads every sheet of an ODS file on opening it, so every sheet is measured."""
    markup = Markup()
    row = width = 0
    wanted = False
    with archive.open("content.xml") as content:
        for event, element in ElementTree.iterparse(content, ("start-ns", "start", "end")):
            if event == "start-ns":
                _check_namespace(*element)
            elif event == "start" and element.tag == f"{_TABLE}table":
                row = width = 0
                wanted = element.get(f"{_TABLE}name") == origin.sheet
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                rows = range(row, row + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
                for columns, cell in _ods_cells(element):
                    width = max(width, columns.stop)
                    limits.check_extent(rows.stop, width, limits.SHEET_CELLS, origin)
                    if wanted and cell.get(_VALUE_TYPE) == "percentage":
                        markup.percentages += [(r, c) for r in rows for c in columns]
                    if wanted and (span := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                        markup.merged.append(((row, columns[0]), (row + span - 1, columns[0])))
                row = rows.stop
                element.clear()
    return markup


def _check_namespace(prefix: str, name: str) -> None:
    """calamine goes by the prefix, so under another name it would read cells never measured."""
    if prefix in ("office", "table") and name != _NAMESPACE.format(prefix):
        raise ValueError(name)


def _ods_cells(row: ElementTree.Element) -> Iterator[tuple[range, ElementTree.Element]]:
    """The row's filled cells, each with the columns that it repeats over."""
    columns = range(0)
    for cell in row:
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        columns = range(columns.stop, columns.stop + repeats)
        if cell.get(_VALUE_TYPE):
            yield columns, cell
