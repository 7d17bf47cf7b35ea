"""A column of answers as its distinct cells, each of which is parsed once."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from entreval.arrays import Floats, Integers, Mask
from entreval.surveys.labels import sense_of
from entreval.tables.numbers import Mark, parse_numbers
from entreval.tables.table import Table, number_text
from entreval.tables.text import tidy_cell

SKIP_CODES = (-1, -2, -3, -7, -8, -9, -77, -88, -97, -98, -99, -999, 97, 98, 99, 999)
_FAULTS_LISTED = 200
_LONGEST_LABEL = 200
_NUMBER_FIRST = re.compile(r"\(?(\d{1,2})(?:分|[ .、=:)\-–—(]+|(?=[一-鿿]))([^\d]*?)\)?")
# A number set off from its words is the code even if the words are unknown; `3 days` is not.
_NUMBERED = re.compile(r"\(?\d+ ?[.、=:)\-–—] ?[^\W\d]")
_NUMBER_LAST = re.compile(r"([^\d]+?) ?[(=] ?(\d{1,2})分?\)?")


@dataclass(frozen=True)
class Cells:
    """A column's distinct cells. Each is a number, a word, or no answer."""

    index: Integers
    texts: list[str]
    counts: Integers
    numbers: Floats
    worded: dict[int, str]
    skipped: list[int]
    named: dict[float, str]
    """The file's own names for its codes: SPSS value labels, or cells such as `5 - Agree`."""

    @property
    def all_words(self) -> bool:
        return bool(self.worded and np.isnan(self.numbers).all())

    def count(self, *codes: float) -> int:
        return int(self.counts[np.isin(self.numbers, codes)].sum())

    def share(self, *codes: float) -> float:
        answered = self.counts[~np.isnan(self.numbers)].sum()
        return self.count(*codes) / max(int(answered), 1)

    def senses(self) -> Counter[str]:
        found: Counter[str] = Counter()
        for at, word in self.worded.items():
            if sense := sense_of(word):
                found[sense] += int(self.counts[at])
        return found


def distinct_cells(table: Table, column: str, skip: Collection[float] = SKIP_CODES) -> Cells:
    index, distinct = pd.factorize(table.cells[column], use_na_sentinel=False)
    texts = [_text(cell) for cell in distinct.tolist()]
    parsed = parse_numbers(pa.array(texts, pa.large_string()), lambda: Mark.DOT)
    numbers, worded = parsed.values, {}
    stored = table.cells.attrs.get("value_labels", {}).get(column, {})
    named = {code: label for code, label in stored.items() if not isinstance(code, str)}
    for at in (*parsed.faults, *np.flatnonzero(parsed.percent).tolist()):
        text = unicodedata.normalize("NFKC", texts[at][:_LONGEST_LABEL])
        first = _NUMBER_FIRST.fullmatch(text)
        if first and (not first[2] or sense_of(first[2]) or _NUMBERED.match(text)):
            numbers[at], named[float(first[1])] = float(first[1]), first[2]
        elif (last := _NUMBER_LAST.fullmatch(text)) and sense_of(last[1]):
            numbers[at], named[float(last[2])] = float(last[2]), last[1]
        else:
            numbers[at], worded[at] = np.nan, stored.get(texts[at], texts[at])
    named = {code: label for code, label in named.items() if label}
    unasked = [*skip, *(code for code, label in named.items() if sense_of(label) == "skip")]
    skipped = np.flatnonzero(np.isin(numbers, unasked)).tolist()
    skipped += [at for at, word in worded.items() if sense_of(word) == "skip"]
    numbers[skipped] = np.nan
    return Cells(
        index,
        texts,
        np.bincount(index, minlength=len(texts)),
        numbers,
        {at: word for at, word in worded.items() if sense_of(word) != "skip"},
        skipped,
        {code: label for code, label in named.items() if code not in unasked},
    )


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return number_text(cell)
    return "" if pd.isna(cell) else tidy_cell(str(cell))


def rows_to_list(faulty: Mask) -> list[int]:
    """Enough faulty rows to list, from all over the table, so that most senders hear of theirs."""
    rows = np.flatnonzero(faulty)
    return [int(row) for row in rows[:: len(rows) // _FAULTS_LISTED + 1]]
