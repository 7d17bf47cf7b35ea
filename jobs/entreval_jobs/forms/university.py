"""A university's return: a row for each figure, with its name, unit and definition."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from entreval.errors import InputError
from entreval.language import _
from entreval.study.model import Study, Year
from entreval.study.scheme import Node
from entreval.study.years import year_of
from entreval_jobs.reports.document import text_width
from entreval_jobs.reports.palette import MUTED, WARN_WASH
from entreval_jobs.reports.xlsx import HEADER_ROW, Book, new_book

_VALUE, _DEFINITION_WIDTH = 4, 56


class FormYear:
    """The year that forms are for. It may be one for which the study has no figures yet."""

    def __init__(self, study: Study, wanted: str | None) -> None:
        wanted = wanted or study.settings.year or study.years[-1].label
        number = year_of(wanted) or 0
        if wanted and not number:
            raise InputError(_("“{value}” is not a year, such as 2024 or 2023/24.", value=wanted))
        numbers = [(year_of(year.label) or 0, year) for year in study.years]
        self.current = next((year for n, year in numbers if n == number), None)
        self.before = next((year for n, year in reversed(numbers) if n < number), None)
        self.label = self.current.label if self.current else wanted
        years = [year for year in (self.before, self.current) if year] or study.years
        self.institutions = {
            institution: year.roster.called(at)
            for year in years
            for at, institution in enumerate(year.roster.ids)
        }


def _asked_for(study: Study) -> Iterator[Node]:
    """What the measured leaves are divided by, and then the leaves."""
    scheme, per = study.scheme, study.scheme.divisors
    codes = [scheme.leaves[at].code for at in scheme.written_leaves if study.measured[at]]
    asked = dict.fromkeys([*(per[code] for code in codes if code in per), *codes])
    return (scheme.quantities[code] for code in asked)


def _given(year: Year | None, institution: str, node: Node) -> tuple[float | str | None, str]:
    """The figure as it was sent, with the number format that shows it so."""
    if not (year and institution in year.roster.index and node.code in year.figures.index):
        return None, "General"
    at = year.roster.index[institution], year.figures.index[node.code]
    value = year.figures.values[at]
    if np.isnan(value):
        return "n/a" if year.figures.not_applicable[at] else None, "General"
    # A return may not give a percentage under 1 without its sign.
    if year.figures.percent[at] or (node.is_percentage and not node.per and 0 < value < 1):
        return value / 100, "0.0#%"
    return value, "General"


def write_return_form(study: Study, year: FormYear, institution: str, path: Path) -> None:
    """Figures already sent for the year are filled in, so that a correction changes one cell."""
    widths = {
        _("Indicator code"): 11,
        _("Indicator"): 36,
        _("Unit"): 13,
        _("The year before"): 13,
        _("Value"): 15,
        _("Definition"): _DEFINITION_WIDTH,
        _("Institution code"): max(12, text_width(institution) + 2),
        _("Year"): 9,
    }
    title = " · ".join(filter(None, (year.institutions[institution], year.label)))
    line = _(
        "Fill in the shaded cells with figures alone. Write 35 for 35%, but keep the sign below "
        "1%, as in 0.8%. A blank scores 0."
    )
    with new_book(path, synthetic=study.settings.synthetic) as book:
        sheet = book.sheet(_("Return"), title, line, widths)
        text, quiet = book.cell(text_wrap=True, indent=1), book.cell(font_color=MUTED, indent=1)
        for row, node in enumerate(_asked_for(study), HEADER_ROW + 1):
            definition = _definition(study, node)
            lines = max(
                text_width(definition) // (_DEFINITION_WIDTH - 6), text_width(node.name) // 32
            )
            sheet.set_row(row, 20 + 13 * lines)
            for column, cell in (
                (0, node.code),
                (1, node.name),
                (2, node.worded("unit")),
                (5, definition),
            ):
                sheet.write_string(row, column, cell, text)
            sheet.write_string(row, 6, institution, quiet)
            sheet.write_string(row, 7, year.label, quiet)
            before, shown = _given(year.before, institution, node)
            sheet.write(
                row, 3, before, book.cell(font_color=MUTED, num_format=shown, align="right")
            )
            _value_cell(book, sheet, row, node, *_given(year.current, institution, node))
        sheet.protect(options={"format_columns": True, "format_rows": True})


def _definition(study: Study, node: Node) -> str:
    parts = [node.worded("definition")]
    if node.code not in study.scheme.leaf_index:
        parts.append(_("Other figures are divided by this one."))
    if node.allow_na:
        parts.append(_("Write n/a if it does not apply."))
    return " ".join(filter(None, parts))


def _value_cell(
    book: Book, sheet: Any, row: int, node: Node, value: float | str | None, shown: str
) -> None:
    style = book.cell(bg_color=WARN_WASH, locked=False, num_format=shown, align="right")
    sheet.write(row, _VALUE, value, style)
    cell = f"E{row + 1}"
    rules, message, firmness = [f"ISNUMBER({cell})"], _("Enter a number."), "stop"
    if not (node.worst < 0 or node.best < 0):
        # A negative figure, or one past 100%, is unusual but may be true: the form only asks.
        rules, message, firmness = [*rules, f"{cell}>=0"], _("Enter a number from 0 up."), "warning"
        if node.is_percentage:
            rules, message = [*rules, f"{cell}<=100"], _("Enter a percentage from 0 to 100.")
    if node.is_plain_percentage:
        # A spreadsheet stores 0.8% as 0.008, so the rule cannot see the sign, and may only ask.
        rules, firmness = [*rules, f"OR({cell}<=0,{cell}>=1)"], "warning"
        message += " " + _(
            "Write 80 for 80%, not 0.8. Below 1%, type the sign, as in 0.8%. If you typed the "
            "sign, continue."
        )
    rule = f"AND({','.join(rules)})"
    validation = {
        "validate": "custom",
        "value": f'=OR({cell}="n/a",{rule})' if node.allow_na else f"={rule}",
        "error_type": firmness,
        "error_message": message,
    }
    sheet.data_validation(row, _VALUE, row, _VALUE, validation)
