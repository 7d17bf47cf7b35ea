"""The column that tells answers given before a course from those given after it."""

import numpy as np
import pandas as pd

from entreval.arrays import Mask
from entreval.errors import InputError, Problem, Problems
from entreval.language import _
from entreval.surveys.cells import rows_to_list
from entreval.surveys.exports import quotable
from entreval.tables.table import Table
from entreval.tables.text import key, listed

_HEADERS = ("wave", "phase", "time", "timepoint", "阶段", "批次", "前后测")
_BEFORE = ("before", "pre", "pretest", "baseline", "start", "前", "前测", "课前", "培训前")
_AFTER = ("after", "post", "posttest", "followup", "end", "后", "后测", "课后", "培训后")
_IS_AFTER = dict.fromkeys(_BEFORE, 0.0) | dict.fromkeys(_AFTER, 1.0)


def _worded(texts: list[str]) -> list[float]:
    return [_IS_AFTER.get(key(text).replace("-", ""), np.nan) for text in texts]


def _numbered(texts: pd.Index) -> pd.Index:
    return texts.str.extract(r"^\D{0,5}([0-9]+)\D{0,2}$", expand=False).astype(float)


def find_wave(table: Table) -> str | None:
    """A column with a usual header that says before and after, or a `wave` of two numbers."""
    for column in filter(None, map(table.find, _HEADERS)):
        if {0, 1} <= set(_worded(table.texts(column).unique().tolist()[:100])):
            return column
    # A `time` or a `phase` of 1 and 2 may mean anything.
    wave = table.find("wave", "前后测")
    if wave and _numbered(pd.Index(table.texts(wave).unique())).nunique() == 2:
        return wave
    return None


def read_wave(table: Table, column: str, problems: Problems) -> Mask:
    """Which rows are from after. Of two numbers, or two codes such as T1 and T2, the higher is."""
    index, distinct = pd.factorize(table.texts(column))
    labels = table.cells.attrs.get("value_labels", {}).get(column, {})
    names = {f"{code:g}": name for code, name in labels.items() if not isinstance(code, str)}
    after = np.array(_worded([names.get(text, text) for text in distinct]))
    if np.isnan(after).all():
        numbers = _numbered(distinct)
        if numbers.nunique() != 2:
            message = _(
                "This column should say before or after. It holds: {values}.",
                values=listed([quotable(text) for text in distinct[:9]]),
            )
            raise InputError(Problem(message, table.place(column=column)))
        after = np.where(numbers.isna(), np.nan, numbers == numbers.max())
    for row in rows_to_list(np.isnan(after)[index]):
        message = _("“{value}” should be before or after.", value=quotable(distinct[index[row]]))
        problems.add(message, table.place(row, column))
    return np.asarray(after[index] == 1)
