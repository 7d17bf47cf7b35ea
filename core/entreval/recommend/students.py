"""The student list: registration attributes, and who has opted out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from entreval.clusters.attributes import Encoder, summarise
from entreval.errors import Problems
from entreval.language import _
from entreval.privacy import is_personal
from entreval.recommend.columns import STUDENT, coded, flags, keyed
from entreval.recommend.ratings import Array
from entreval.tables.table import Table
from entreval.tables.typed import table_of

OPT_OUT = (
    "opt_out", "opted_out", "opt-out", "opted-out", "opt out?", "opted out?",
    "退出个性化", "是否退出个性化", "不参与个性化",
)  # fmt: skip
_FEW_VALUES = 12


@dataclass(frozen=True)
class Roll:
    """A row of `table` for each of `students`, who are in order."""

    students: pd.Index
    table: Table
    column: str
    opted_out: Array

    def encoder(self, attributes: Sequence[str] = ()) -> Encoder:
        """An encoder of the named columns, or else of all that describe a student."""
        table, no_attributes = self.table, (self.column, self.table.find(*OPT_OUT))
        columns = [table.need(name) for name in attributes] or [
            column for column in table.columns if column not in no_attributes
        ]
        if not columns:
            return Encoder([])
        personal = list(filter(is_personal, columns))
        # A word among a few numbers is one more category, as in 1, 2, 3, postgraduate.
        many = {column for column in columns if table.cells[column].nunique() > _FEW_VALUES}
        frames = [table.frame([c], text=personal, strict=c in many) for c in columns]
        typed = table_of(pd.concat(frames, axis=1), table.origin)
        return Encoder.from_summaries(summarise(typed, typed.columns), table)

    def of(self, students: pd.Index, encoder: Encoder) -> tuple[Array, Array]:
        """These students' encoded attributes, NaN for the unlisted; and whether they opted out."""
        at = self.students.get_indexer(students)
        attributes = encoder.encode(self.table.take(at))
        attributes[at < 0] = np.nan
        return attributes, (at >= 0) & self.opted_out[at]


def read_roll(table: Table, column: str | None, problems: Problems) -> Roll:
    """Of a student's repeated rows the last counts, but opting out on any of them holds."""
    column = keyed(table, column, STUDENT)
    codes, students = coded(table, column, problems)
    last, opted_out = np.zeros(len(students), np.intp), np.zeros(len(students), bool)
    last[codes] = np.arange(len(codes))
    opted_out[codes[flags(table, table.find(*OPT_OUT), problems)]] = True
    if repeats := len(codes) - len(students):
        message = _("{count:,} rows repeat a student. The last row counts.", count=repeats)
        problems.notice(message, table.origin)
    return Roll(students, table.take(last), column, opted_out)
