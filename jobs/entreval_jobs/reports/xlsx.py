"""Workbooks in the reports' visual language, in which no text ever becomes a formula or a link."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter

from entreval.language import _, current_language
from entreval_jobs.reports.document import text_width
from entreval_jobs.reports.palette import DEEP, INK, MUTED, RULE, WARN, WHITE

HEADER_ROW = 3
_SHEET_ROWS = 1_048_576


class Book:
    """A workbook whose sheets each have a title, a line below it, and then a table."""

    def __init__(self, workbook: Any, synthetic: bool) -> None:
        self.workbook, self.synthetic = workbook, synthetic
        self.style = cache(self._style)

    def _style(self, **properties: Any) -> Any:
        font = {"en": "Arial", "zh": "Microsoft YaHei"}[current_language()]
        plain = {"font_name": font, "font_size": 10, "font_color": INK, "valign": "vcenter"}
        return self.workbook.add_format(plain | properties)

    def cell(self, **properties: Any) -> Any:
        return self.style(bottom=1, bottom_color=RULE, **properties)

    def sheet(self, name: str, title: str, line: str, widths: Mapping[str, float]) -> Any:
        """A sheet with its table's header, which stays in view and is printed on every page."""
        sheet = self.workbook.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.set_row(0, 28)
        sheet.write_string(0, 0, title, self.style(font_size=15, bold=True, font_color=DEEP))
        sheet.write_string(1, 0, line, self.style(font_color=MUTED))
        if self.synthetic:
            text = _("Synthetic data: these institutions and students do not exist.")
            sheet.write_string(2, 0, text, self.style(font_color=WARN, bold=True))
        header = self.style(
            bold=True, font_color=WHITE, bg_color=DEEP, text_wrap=True, align="center"
        )
        sheet.set_row(
            HEADER_ROW, 44 if any(text_width(h) > 2 * w - 6 for h, w in widths.items()) else 30
        )
        for at, (heading, width) in enumerate(widths.items()):
            sheet.set_column(at, at, width)
            sheet.write_string(HEADER_ROW, at, heading, header)
        sheet.freeze_panes(HEADER_ROW + 1, 0)
        sheet.repeat_rows(HEADER_ROW)
        sheet.set_landscape()
        sheet.set_paper(9)
        sheet.fit_to_pages(1, 0)
        return sheet

    def table(
        self, name: str, title: str, line: str, frame: pd.DataFrame, formats: Sequence[str]
    ) -> Any:
        """A sheet that holds `frame`, with a number format for each column; the last repeats."""
        if len(frame) > _SHEET_ROWS - HEADER_ROW - 1:
            line, frame = _("Too many rows for a sheet: see the CSV file."), frame[:0]
        widths = {}
        for heading in frame.columns:
            texts = [cell for cell in frame[heading].head(500) if isinstance(cell, str)]
            words = [min(text_width(word), 16) for word in heading.split()]
            widths[heading] = min(max([9, *words, *map(text_width, texts)]) + 3, 70)
        sheet = self.sheet(name, title, line, widths)
        formats = [*formats, *[formats[-1]] * frame.shape[1]]
        for at, heading in enumerate(frame.columns):
            cells = frame[heading].astype(object).where(frame[heading].notna(), None).tolist()
            style = self.cell(num_format=formats[at], indent=int(formats[at] == "@"))
            sheet.write_column(HEADER_ROW + 1, at, cells, style)
        sheet.fit_to_pages(1 + int(sum(widths.values()) // 170), 0)
        sheet.repeat_columns(0)
        sheet.autofilter(HEADER_ROW, 0, HEADER_ROW + len(frame), frame.shape[1] - 1)
        return sheet


@contextmanager
def new_book(path: Path, *, synthetic: bool) -> Iterator[Book]:
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with path.open("wb") as file, xlsxwriter.Workbook(file, options) as workbook:
        yield Book(workbook, synthetic)
