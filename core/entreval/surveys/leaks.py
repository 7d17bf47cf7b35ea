"""Items that are the outcome in disguise. A model that had them would look perfect."""

from collections.abc import Mapping, Sequence

import numpy as np

from entreval.arrays import Floats, Mask
from entreval.errors import Problems
from entreval.language import _
from entreval.surveys.answers import Answers
from entreval.surveys.cells import distinct_cells
from entreval.surveys.metrics import auc
from entreval.surveys.outcome import Outcome
from entreval.surveys.patterns import answered_mean
from entreval.tables.table import Table
from entreval.tables.text import listed

_ROWS = 4000
_MOST_COLUMNS = 400
_SAME = 0.98
_SEPARATES = 0.998
# Of a composite's variance, what rounding it to one decimal may leave unexplained.
_LEFT_OVER = 0.004


def refuse_leaks(
    table: Table,
    target: str,
    outcome: Outcome,
    answers: Answers,
    topics: Mapping[str, Sequence[int]],
    problems: Problems,
) -> None:
    """Refuse items that copy the outcome, that it is computed from, or that are computed from it.

    The table's other columns are searched too, so that a few of a mean's items are caught as
    surely as all of them.
    """
    rows = np.flatnonzero(~np.isnan(outcome.yes))
    rows = rows[:: len(rows) // _ROWS + 1]
    yes = outcome.yes[rows] == 1
    if min(yes.sum(), (~yes).sum()) < 10:
        return
    columns = dict(zip(answers.items, answers.values[rows].T, strict=True))
    columns |= _other_numbers(table.take(rows), {target, *columns})
    stand_ins = [name for name, values in columns.items() if _separates(values, yes)]
    found = {name for name in columns if _copies(columns[name], outcome.values[rows])}
    columns[target] = outcome.values[rows]
    for name in [target, *stand_ins[:5]]:
        found |= {name, *_computed_with(name, columns)}
    for group in topics.values():
        if _separates(answered_mean(answers.values[rows][:, group], 1), yes):
            found |= {answers.items[at] for at in group}
    if leaked := [item for item in answers.items if item in found]:
        message = _(
            "The outcome is a copy of these items, is computed from them, or is a part of them: "
            "{items}. A model would only rediscover that. Take them out of the topics, or choose "
            "another outcome.",
            items=listed(leaked, 30),
        )
        problems.add(message, table.place(column=target))


def _other_numbers(table: Table, taken: set[str]) -> dict[str, Floats]:
    found = {}
    for column in [c for c in table.columns if c not in taken][:_MOST_COLUMNS]:
        cells = distinct_cells(table.take(np.arange(min(len(table), 20))), column)
        if not cells.worded:
            cells = distinct_cells(table, column)
            found[column] = cells.numbers[cells.index]
    return {name: values for name, values in found.items() if np.isnan(values).mean() < 0.5}


def _separates(values: Floats, yes: Mask) -> bool:
    known = ~np.isnan(values)
    if min((yes & known).sum(), (~yes & known).sum()) < 10:
        return False
    return abs(auc(yes[known], values[known]) - 0.5) >= _SEPARATES - 0.5


def _copies(values: Floats, outcome: Floats) -> bool:
    known = ~np.isnan(values)
    if known.sum() < 20 or not (np.ptp(values[known]) and np.ptp(outcome[known])):
        return False
    return bool(abs(np.corrcoef(values[known], outcome[known])[0, 1]) >= _SAME)


def _computed_with(name: str, columns: Mapping[str, Floats]) -> list[str]:
    """The parts of the column `name`, if it is a sum or a mean; else the sum that it is part of."""
    names = [name, *(other for other in columns if other != name)]
    values = np.column_stack([columns[each] for each in names])
    terms = _exact_terms(values)
    if not terms:
        return []
    # Put in standard units, the relation gives its greatest weight to the whole.
    whole = max(terms, key=lambda at: abs(terms[at]))
    return [names[at] for at in terms] if abs(terms[whole]) < 1 else [names[whole]]


def _exact_terms(values: Floats) -> dict[int, float]:
    """The few columns that add up to the first, with their standardised weights; else nothing."""
    centred = np.nan_to_num(values - answered_mean(values, 0))
    chosen = _forward_selection(centred, most=min(len(values) // 8, 60))
    # Gaps blur a relation, so it is judged on the rows that have none, as terms are dropped.
    while chosen:
        part = values[:, [0, *chosen]]
        part = part[~np.isnan(part).any(axis=1)]
        if len(part) < 3 * len(chosen) + 10 or not part.std(axis=0).all():
            chosen.pop()
            continue
        part = (part - part.mean(axis=0)) / part.std(axis=0)
        weights = np.linalg.lstsq(part[:, 1:], part[:, 0])[0]
        if np.mean((part[:, 1:] @ weights - part[:, 0]) ** 2) > _LEFT_OVER:
            return {}
        return {at: w for at, w in zip(chosen, weights, strict=True) if abs(w) > 0.015}
    return {}


def _forward_selection(centred: Floats, most: int) -> list[int]:
    """Columns in the order that explains most of the first, until little is left to explain."""
    covariance = centred.T @ centred
    whole, chosen = covariance.diagonal().copy(), list[int]()
    while len(chosen) < most:
        left = covariance.diagonal()
        gains = covariance[0] ** 2 / np.where(left > 1e-6 * whole, left, np.inf)
        gains[0] = 0
        if gains[best := int(gains.argmax())] <= max(1e-6 * whole[0], 8 * left[0] / len(centred)):
            break
        chosen.append(best)
        covariance = covariance - np.outer(covariance[best], covariance[best]) / left[best]
    return chosen
