"""The outcome that a model predicts: yes or no, or a scale cut in two."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from entreval.arrays import Floats, Mask
from entreval.errors import InputError, Problem, Problems
from entreval.language import _
from entreval.surveys.answers import label_note, read_answers
from entreval.surveys.cells import SKIP_CODES, Cells, distinct_cells, rows_to_list
from entreval.surveys.exports import quotable
from entreval.surveys.labels import label_key, sense_of
from entreval.surveys.patterns import answered_mean
from entreval.tables.table import Table
from entreval.tables.text import listed

_YES = ("yes", "y", "true", "t", "是", "是的", "有", "会", "对", "√", "✓")
_NO = ("no", "n", "false", "f", "否", "不是", "不", "无", "没有", "不会", "错", "×")
TRUTH = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)
_NEARLY_ALL = 0.95


@dataclass(frozen=True)
class Outcome:
    """`yes` is 1, 0 or NaN. `values` is the column before any cut. `rule` says how it was read."""

    values: Floats
    yes: Floats
    rule: str


def read_outcome(
    table: Table,
    column: str,
    answers: Floats,
    problems: Problems,
    *,
    positive: Collection[str] = (),
    cut: float | None = None,
    skip: Collection[float] = (),
) -> Outcome:
    """`positive` names the values that are yes; from `cut` up, a scale is.

    The same rows' `answers` decide between two codes that say nothing themselves, such as 1 and 2.
    """
    cells = _cells(table, column, skip)
    skipped = set(cells.skipped)
    named = [
        cells.named.get(cells.numbers[at], text) if at not in skipped else ""
        for at, text in enumerate(cells.texts)
    ]
    truth = np.array([TRUTH.get(label_key(name), np.nan) for name in named])
    given = ~np.isnan(cells.numbers) | ~np.isnan(truth)
    given[list(cells.worded)] = True
    if not given.any():
        raise InputError(
            Problem(_("The outcome is blank in every row."), table.place(column=column))
        )
    if positive:
        wanted = {label_key(value) for value in positive}
        both = zip(named, cells.texts, strict=True)
        yes = np.array([bool({label_key(a), label_key(b)} & wanted) for a, b in both], float)
        yes[np.isin(cells.numbers, pd.to_numeric(list(positive), errors="coerce")) & given] = 1
        if not yes.any():
            raise _unclear(table, column, cells, given)
        return _two_valued(column, cells, named, np.where(given, yes, np.nan))
    truth = np.where(np.isin(cells.numbers, (0, 1)) & np.isnan(truth), cells.numbers, truth)
    coded = cells.counts[~np.isnan(truth)].sum() >= _NEARLY_ALL * cells.counts[given].sum()
    if cut is None and coded:
        _refuse(table, column, cells, given & np.isnan(truth), problems, _("yes or no, or 1 or 0"))
        return _two_valued(column, cells, named, truth)
    readable = cells.senses().total() + cells.counts[~np.isnan(cells.numbers)].sum()
    if readable < cells.counts[given].sum() / 2:
        raise _unclear(table, column, cells, given)
    if cells.senses() or any(map(sense_of, cells.named.values())):
        read = read_answers(table, [column], problems, skip=skip, ordinal=True)
        found = cut_scale(column, read.values[:, 0], cut)
        return replace(found, rule=f"{found.rule} {label_note(read.scales)}".strip())
    values = _numbers(table, column, cells, given, problems)
    if cut is None and len(codes := np.unique(values[~np.isnan(values)])) == 2:
        return _oriented(column, values, codes, answers)
    return cut_scale(column, values, cut)


def _cells(table: Table, column: str, skip: Collection[float]) -> Cells:
    """98 and -1 are skip codes beside a short scale, but real values of a score or of ±1."""
    cells = distinct_cells(table, column, (*SKIP_CODES, *skip))
    real = (cells.numbers > 10) | (cells.numbers < 0)
    lone = len(set(cells.numbers[~np.isnan(cells.numbers)])) == 1 and "-1" in cells.texts
    if lone or cells.counts[real].sum() > (1 - _NEARLY_ALL) * len(table):
        return distinct_cells(table, column, (-99, -999, *skip))
    return cells


def _numbers(table: Table, column: str, cells: Cells, given: Mask, problems: Problems) -> Floats:
    faulty = given & np.isnan(cells.numbers)
    short = (cells.numbers >= 0) & (cells.numbers <= 10) & (cells.numbers % 1 == 0)
    if cells.counts[short].sum() >= 0.99 * cells.counts[given].sum():
        faulty |= (cells.numbers < 0) | (cells.numbers > 10)
    _refuse(table, column, cells, faulty, problems, _("a number on the column's scale"))
    return cells.numbers[cells.index]


def _refuse(
    table: Table, column: str, cells: Cells, faulty: Mask, problems: Problems, right: str
) -> None:
    for row in rows_to_list(faulty[cells.index]):
        value = quotable(cells.texts[cells.index[row]])
        message = _("“{value}” is not an outcome. Write {right}.", value=value, right=right)
        problems.add(message, table.place(row, column))


def _unclear(table: Table, column: str, cells: Cells, given: Mask) -> InputError:
    message = _(
        "The outcome's values are {values}. Name those that count as yes with --positive.",
        values=listed(sorted({quotable(cells.texts[at]) for at in np.flatnonzero(given)})),
    )
    return InputError(Problem(message, table.place(column=column)))


def _two_valued(column: str, cells: Cells, named: list[str], truth: Floats) -> Outcome:
    sides = (sorted({named[at] for at in np.flatnonzero(truth == value)}) for value in (1, 0))
    yes, no = (listed(side) or "–" for side in sides)
    rule = _("In {column}, {yes} counts as yes and {no} as no.", column=column, yes=yes, no=no)
    return Outcome(truth[cells.index], truth[cells.index], rule)


def _oriented(column: str, values: Floats, codes: Floats, answers: Floats) -> Outcome:
    """Surveys number yes and no in either order, and a wrong guess would invert the ranking."""
    level = answered_mean(answers, 1)
    low, high = (answered_mean(level[values == code], 0) for code in codes)
    no, yes = codes[::-1] if low > high else codes
    rule = _(
        "In {column}, {yes:g} counts as yes and {no:g} as no, because those who gave {yes:g} "
        "answered the items more favourably. --positive overrides this.",
        column=column,
        yes=yes,
        no=no,
    )
    return Outcome(values, np.where(np.isnan(values), np.nan, values == yes), rule)


def cut_scale(name: str, values: Floats, cut: float | None = None) -> Outcome:
    """Cut at `cut`, else at the median. Those on the median join the smaller side."""
    known = values[~np.isnan(values)]
    if cut is not None or not len(known):
        cut = cut or 0
        rule = _("In {column}, {cut:g} or more counts as yes.", column=name, cut=cut)
    else:
        median = float(np.median(known))
        above, below = known[known > median], known[known < median]
        cut = float(above.min()) if len(above) and len(above) >= len(below) else median
        rule = _(
            "{column} was cut at its median, {median:.4g}: {cut:.4g} or more counts as yes.",
            column=name,
            median=median,
            cut=cut,
        )
    return Outcome(values, np.where(np.isnan(values), np.nan, values >= cut), rule)
