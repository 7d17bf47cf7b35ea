"""The student list: registration attributes, and who has opted out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from entreval.clusters.attributes import Encoder, Quantity
from entreval.errors import Problems
from entreval.language import _
from entreval.recommend.columns import STUDENT, coded, flags, keyed
from entreval.recommend.ratings import Array
from entreval.tables.table import Table
from entreval.tables.text import key
from entreval.tables.typed import table_of

OPT_OUT = ("opt_out", "opted_out", "opt-out", "opted-out", "退出个性化", "不参与个性化")


@dataclass(frozen=True)
class Roll:
    """A row of `table` for each of `students`, who are in order."""

    students: pd.Index
    table: Table
    column: str
    opted_out: Array

    def encoder(self, attributes: Sequence[str] = ()) -> Encoder:
        """An encoder of the named columns, or else of all that describe a student."""
        table = self.table
        columns = [table.need(name) for name in attributes] or [
            column
            for column in table.columns
            if column != self.column and key(column) not in map(key, OPT_OUT)
        ]
        if not columns:
            return Encoder([])
        return Encoder.fit(table_of(table.frame(columns), table.origin))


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


def encoded(encoder: Encoder, table: Table) -> Array:
    """The table's attributes as numbers, with NaN for each that is blank, absent or unheard of."""
    x = encoder.transform(table)
    for attribute, span in zip(encoder.attributes, encoder.spans.values(), strict=True):
        if not isinstance(attribute, Quantity):
            x[x[:, span].max(axis=1, initial=0) < 1, span] = np.nan
        elif column := table.find(attribute.name):
            x[np.isnan(table.parse(column).values), span] = np.nan
        else:
            x[:, span] = np.nan
    return x


def centred(encoder: Encoder, attributes: Array) -> Array:
    """Encoded attributes about their means, so that what is unknown is 0."""
    means = [value for attribute in encoder.attributes for value in attribute.unknown]
    return np.asarray(np.nan_to_num(attributes - np.array(means, np.float32), copy=False))
