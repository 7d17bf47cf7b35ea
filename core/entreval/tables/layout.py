"""Finding the table on a page: below its title, above its totals and footnotes."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.tables.headers import spellings
from entreval.tables.table import Table, distinct_names
from entreval.tables.text import column_letter, key, tidy

TOP_ROWS = 60
SUMMARY = re.compile(
    r"(?i)((.*[ -])?((sub)?totals?|average)|sum|mean|全[省市区国]|"
    r".*(合 *计|总 *计|小 *计|平均[值数分]?|均值))"
    r" ?([(（].*[)）])?[:：]?"
)
_FOOTNOTE = re.compile(
    r"```|[#*]\s|(notes?|sources?|备?注|说明|(数据|资料)?来源|[填制]表人|审核人)\d* ?[:：]",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[(\[（【]\D*[)\]）】]|[%$€£¥\-–—]")
_FIGURE = re.compile(r"[-+]?[\d.,]+%?")


@dataclass(frozen=True)
class Page:
    """Every cell of a sheet or a text file, as columns of text, from cell A1 on."""

    columns: Sequence[pa.Array]
    origin: Place
    separator: str = ""


def header_row(rows: Sequence[Sequence[str]], expect: Collection[str] = ()) -> int:
    """Which of a page's first rows names the columns.

    It is the one with the most `expect`ed headers, unless they may be data there. Failing that it
    is the first that is about as wide as the table, where a title is narrow and a row of group
    names has gaps.
    """
    wanted = {spelling for name in expect for spelling in spellings(name)}
    keys = [tuple(map(key, row)) for row in rows] if wanted else []
    matches = [len(wanted.intersection(row)) for row in keys]
    for at in sorted(range(len(keys)), key=lambda at: -matches[at]):
        if matches[at] > 1 and not _may_be_data(keys, at, wanted):
            return at
    widths = [sum(map(bool, row)) for row in rows]
    usual = float(np.median([width for width in widths if width][-TOP_ROWS // 2 :]))
    for at, width in enumerate(widths[:-1]):
        below = [cell for cell in rows[at + 1] if cell]
        names_below = len(below) > width + 1 and not any(map(_FIGURE.fullmatch, below))
        if width > usual / 2 and not names_below and not _is_preamble(rows[at], widths[at:]):
            return at
    return widths.index(max(widths))


def _may_be_data(rows: Sequence[tuple[str, ...]], at: int, wanted: set[str]) -> bool:
    """Whether the `wanted` cells of a row may be values under a header further up.

    They may, unless two of them are plainly names. A number never is, nor a word that other rows
    hold too, and a letter is only above figures.
    """
    found = {column: cell for column, cell in enumerate(rows[at]) if cell in wanted}
    header = next((up for up in range(at) if all(rows[up][column] for column in found)), None)
    if header is None:
        return False
    uses = Counter(cell for row in set(rows[header + 1 :]) for cell in row)
    names = [
        cell
        for column, cell in found.items()
        if uses[cell] == 1
        and not _FIGURE.fullmatch(cell)
        and (len(cell) > 1 or any(_FIGURE.fullmatch(row[column]) for row in rows[at + 1 :]))
    ]
    return len(names) < 2


def _is_preamble(row: Sequence[str], widths: list[int]) -> bool:
    """Whether a row gives details of an export. `widths` run from its own row down."""
    gap = widths.index(0) if 0 in widths else len(widths)
    after_gap = next(filter(None, widths[gap:]), 0)
    labelled = next(filter(None, row)).endswith((":", "："))
    return max(widths[:gap]) < after_gap or (labelled and widths[0] < max(widths))


def find_table(page: Page, expect: Collection[str] = ()) -> Table:
    """The table on `page`, with a notice for each row that was left out as no part of it."""
    columns = [tidy(column) for column in page.columns]
    marks = [pc.not_equal(column, "").to_numpy(zero_copy_only=False) for column in columns]
    widths = sum(marks, np.zeros(len(columns[0]) if columns else 0, np.int32))
    if not widths.any():
        raise InputError(Problem(_("It is empty."), page.origin))
    start = int(np.argmax(widths > 0))
    top = list(zip(*(c[start : start + TOP_ROWS].to_pylist() for c in columns), strict=True))
    at = header_row(top, expect)
    header, first = top[at], start + at + 1

    positions = [i for i, name in enumerate(header) if name or marks[i][first:].any()]
    # Under a two-row header, a name may stand in the upper row alone.
    above = top[at - 1] if at and sum(map(bool, top[at - 1])) > 1 else header
    headers = [header[i] or above[i] or f"({column_letter(i)})" for i in positions]
    names = distinct_names(headers)
    cells = pd.DataFrame(
        {n: pd.array(columns[i][first:], "str") for n, i in zip(names, positions, strict=True)},
        pd.RangeIndex(first + 1, len(widths) + 1),
    )
    asides = _asides(cells, widths[first:], [header[i] for i in positions])
    keep = widths[first:] > 0
    keep[list(asides)] = False
    table = Table(
        cells if keep.all() else cells[keep],
        page.origin,
        dict(zip(names, headers, strict=True)),
        dict(zip(names, positions, strict=True)),
        page.separator,
        notices=tuple(
            Problem(why, Place(page.origin.file, page.origin.sheet, first + 1 + row))
            for row, why in sorted(asides.items())
        ),
    )
    if page.separator:
        _refuse_spill(table, last_named=max(i for i, name in enumerate(header) if name))
    return table


def _refuse_spill(table: Table, last_named: int) -> None:
    """Cells past the last header mean that a separator inside a value shifted the row."""
    beyond = [name for name, at in table.positions.items() if at > last_named]
    spilled = np.flatnonzero((table.cells[beyond] != "").any(axis=1)).tolist()
    if spilled:
        message = _(
            "This row has more cells than the header. Put quotes around any value that holds "
            "“{separator}”, or give the last column a header.",
            separator=table.separator,
        )
        raise InputError(*(Problem(message, table.place(row)) for row in spilled[:TOP_ROWS]))


def _asides(cells: pd.DataFrame, widths: NDArray[np.int32], header: list[str]) -> dict[int, str]:
    """The rows that hold no data, by position, each with the reason."""
    asides: dict[int, str] = {}
    filled = np.flatnonzero(widths)
    if not len(filled):
        return asides

    def words(row: int) -> list[str]:
        return [cell for cell in cells.iloc[row].tolist() if cell]

    if len(header) > 1:
        for row in np.flatnonzero(cells.iloc[:, 0] == header[0])[:1000].tolist():
            if cells.iloc[row].tolist() == header:
                asides[row] = _("This row repeats the header, and was left out.")
        if all(map(_UNIT.fullmatch, words(filled[0]))):
            asides[int(filled[0])] = _("This row gives units, and was left out.")
    for row in filled[:0:-1][:TOP_ROWS].tolist():
        found = words(row)
        labels = [word for word in found if not _FIGURE.fullmatch(word)]
        lone = len(found) == 1 < len(header)
        # A lone sentence below a gap is a footnote; a lone code there is a row left blank.
        sentence = widths[row - 1] == 0 and len(found[0]) > 50
        totals = len(found) > len(labels) and all(map(SUMMARY.fullmatch, [found[0], *labels]))
        # A word that other rows have too is a value, such as the grade `average`.
        if totals and (cells == found[0]).to_numpy().sum() == found.count(found[0]):
            asides[row] = _("This row sums up the others, and was left out.")
        elif _FOOTNOTE.match(found[0]) or (lone and sentence):
            asides[row] = _("This row is a footnote, and was left out.")
        else:
            break
    return asides
