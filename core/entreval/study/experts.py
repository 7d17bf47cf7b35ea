"""Reading a panel's answers: pairwise judgments, or ratings of importance."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from entreval.arrays import Integers
from entreval.errors import Place, Problems
from entreval.language import _
from entreval.study.scheme import Scheme
from entreval.study.settings import Settings
from entreval.tables.table import Table
from entreval.tables.text import suggestion

EXPERT_HEADERS = ("expert", "a", "b", "value", "code", "importance")
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = re.compile(rf"\d+[-/.]\d+[-/.]\d+|月|\d[-. ]*({_MONTHS})|({_MONTHS})[a-z]*[-. ]*\d", re.I)
# A form's list words each judgment, so that no spreadsheet takes it for a date: `1:3 B matters…`.
_RATIO = re.compile(r"([1-9]) ?[:：] ?([1-9])(?:\s.*)?")


@dataclass(frozen=True)
class Judgment:
    """Node `a` matters `value` times as much as node `b`; with no `b`, it is rated `value`."""

    expert: str
    a: int
    b: int | None
    value: float
    place: Place


def read_judgments(
    table: Table, scheme: Scheme, settings: Settings, problems: Problems
) -> list[Judgment]:
    """The rows that hold an answer. One with a blank value is a pair that was not compared."""
    experts = table.identifiers(settings.need(table, "expert"), problems).tolist()
    rated = settings.find(table, "importance")
    paired = settings.find(table, "a") or settings.find(table, "b")
    found: list[Judgment] = []
    if rated:
        found += _ratings(table, experts, rated, scheme, settings, problems)
    if paired or not rated:
        found += _comparisons(table, experts, scheme, settings, problems)
    return found


def find_nodes(
    table: Table, column: str, rows: Sequence[int] | Integers, scheme: Scheme, problems: Problems
) -> Integers:
    """The node that each of these rows names in `column`; 0, the whole, where it names none."""
    which, cells = pd.factorize(table.identifiers(column, problems, required=False).iloc[rows])
    nodes: Integers = np.array([scheme.find(cell) or 0 for cell in cells], np.intp)[which]
    for at in np.flatnonzero(nodes == 0)[:200].tolist():
        cell = cells[which[at]]
        message = _("“{value}” is not a code in the scheme.", value=cell)
        problems.add(message + suggestion(cell, scheme.index), table.place(rows[at], column))
    return nodes


def _ratings(
    table: Table,
    experts: list[str],
    column: str,
    scheme: Scheme,
    settings: Settings,
    problems: Problems,
) -> Iterator[Judgment]:
    values = table.numbers(column, problems).values
    rows = np.flatnonzero(~np.isnan(values)).tolist()
    nodes = find_nodes(table, settings.need(table, "code"), rows, scheme, problems)
    for row, node in zip(rows, nodes.tolist(), strict=True):
        if not 1 <= values[row] <= settings.importance_scale:
            message = _(
                "An importance runs from 1 to {top}, not {value:g}. For a longer scale, set "
                "importance_scale.",
                top=settings.importance_scale,
                value=values[row],
            )
            problems.add(message, table.place(row, column))
        elif node:
            yield Judgment(experts[row], node, None, values[row], table.place(row, column))


def _comparisons(
    table: Table, experts: list[str], scheme: Scheme, settings: Settings, problems: Problems
) -> Iterator[Judgment]:
    first, second, column = (settings.need(table, name) for name in ("a", "b", "value"))
    numbers = table.parse(column, fractions=True)
    values = {}
    for row, cell in enumerate(table.texts(column).tolist()):
        value = _judgment(cell, float(numbers.values[row]), numbers.faults.get(row))
        if isinstance(value, str):
            problems.add(value, table.place(row, column))
        elif not np.isnan(value):
            values[row] = value
    rows = list(values)
    pairs = (find_nodes(table, side, rows, scheme, problems).tolist() for side in (first, second))
    for row, a, b in zip(rows, *pairs, strict=True):
        if not a or not b or (a == b and values[row] == 1):
            continue
        if a == b or scheme.tree.parents[a] != scheme.tree.parents[b]:
            message = _(
                "{a} and {b} cannot be compared: they are not two children of one parent.",
                a=scheme.nodes[a].code,
                b=scheme.nodes[b].code,
            )
            problems.add(message, table.place(row))
        else:
            yield Judgment(experts[row], a, b, values[row], table.place(row, column))


def _judgment(cell: str, value: float, fault: str | None) -> float | str:
    """The judgment in a cell, or what is wrong with it."""
    if ratio := _RATIO.fullmatch(cell):
        return int(ratio[1]) / int(ratio[2])
    if (fault and _DATE.search(cell)) or 30_000 < value < 80_000:
        return _(
            "“{value}” is a date: a spreadsheet turns 1/3 into one. Format the column as text and "
            "type the fraction again, or write =1/3.",
            value=cell,
        )
    if value < 0.105 or value > 9 or (fault and cell[0].isalpha()):
        return _("A judgment runs from 1/9 to 9, not {value}.", value=cell)
    # 0.33 and 0.333 are 1/3 as a spreadsheet shows it, and saves it to CSV.
    digits = len(cell.replace(",", ".").partition(".")[2])
    if value < 1 and digits > 1 and abs(value - 1 / round(1 / value)) <= 0.51 * 10**-digits:
        return 1 / round(1 / value)
    return fault or value
