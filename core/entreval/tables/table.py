"""A table as it was sent: its cells, and where each one stands in its file."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import _
from entreval.tables.headers import IDENTIFIERS, offered, spellings
from entreval.tables.numbers import (
    SPREADSHEET_ERROR,
    Mark,
    Numbers,
    decimal_marks,
    parse_numbers,
    spreadsheet_error,
)
from entreval.tables.text import column_letter, key, listed, suggestion, tidy, unbracketed

NUMBER_AS_IDENTIFIER = r"^0[0-9]+$|^[0-9]{16,}$"
_ROUNDED_IDENTIFIER = r"^[0-9](\.[0-9]+)?[eE]\+[0-9]{2}$"
WORD = r"[^\W\d]"
_SAMPLE = 2000


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of cells.

    `cells` is indexed by row number in the file. Cells from text and workbooks are tidy text,
    empty where blank; cells from a typed format (Parquet, ARFF, SPSS) keep their type.
    Methods that take a `row` want its position in the table, counted from 0.
    """

    cells: pd.DataFrame
    origin: Place = field(default_factory=Place)
    headers: dict[str, str] = field(default_factory=dict)
    """Each column's header as written, which may repeat. Column names never do."""
    positions: dict[str, int] = field(default_factory=dict)
    separator: str = ""
    typed: bool = False
    notices: tuple[Problem, ...] = ()

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    def take(self, rows: Sequence[int] | NDArray[Any]) -> "Table":
        """The table cut down to these rows (positions or a mask), which keep their places."""
        return replace(self, cells=self.cells.iloc[rows])

    def place(self, row: int | None = None, column: str = "") -> Place:
        at = self.positions.get(column)
        return replace(
            self.origin,
            row=None if row is None else int(self.cells.index[row]),
            column=column,
            letter="" if at is None else column_letter(at),
        )

    def _by(self, spelling: Callable[[str], str]) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for column in self.columns:
            columns.setdefault(spelling(self.headers.get(column, column)), []).append(column)
        return columns

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        return self._by(key)

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        return self._by(unbracketed)

    def find(self, *names: str) -> str | None:
        """The column headed by the first of `names` that heads one, however it is spelled."""
        for spelling in (spelling for name in names for spelling in spellings(name)):
            found = self._by_key.get(spelling, [])
            if len(found) > 1:
                message = _(
                    "{count} columns are headed “{name}”. Keep one, or rename the others.",
                    count=len(found),
                    name=found[0],
                )
                raise InputError(Problem(message, self.origin))
            if found:
                return found[0]
        for spelling in (spelling for name in names for spelling in spellings(name)):
            if len(found := self._by_stem.get(spelling, [])) == 1:
                return found[0]
        return next((name for name in names if name in self.cells.columns), None)

    def note_unused(self, used: Collection[str | None], problems: Problems) -> None:
        """Name the filled columns that nothing reads, in case one is meant to count."""
        unused = [c for c in self.columns if c not in used and (self.texts(c) != "").any()]
        if unused:
            message = _("Nothing reads these columns: {names}.", names=listed(unused))
            problems.notice(message, self.origin)

    def need(self, *names: str) -> str:
        """As `find`, but the lack of the column is an error that offers the nearest header."""
        if (column := self.find(*names)) is None:
            message = _("No column is headed “{name}”.", name=offered(names))
            hint = suggestion(names[0], self.columns) or " " + _(
                "The headers are: {headers}.", headers=", ".join(self.columns[:12])
            )
            raise InputError(Problem(message + hint, self.origin))
        return column

    def _text(self, column: str) -> pa.Array:
        cells = pa.array(self.cells[column])
        cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        if pa.types.is_floating(cells.type):
            shown = [number_text(value) for value in self.cells[column].astype(float).tolist()]
            return pa.array(shown, pa.large_string())
        return tidy(cells.cast(pa.large_string())) if self.typed else cells

    def texts(self, column: str) -> pd.Series:
        """The column as text, empty where blank."""
        return pd.Series(self._text(column), self.cells.index, "str", column)

    def identifiers(self, column: str, problems: Problems, *, required: bool = True) -> pd.Series:
        """The column as identifiers: text, in which `12.0` is `12`, and `007` stays `007`."""
        encoded = pc.dictionary_encode(self._text(column))
        distinct = pc.utf8_normalize(encoded.dictionary, "NFKC")
        # Only letters and digits change width: full-width brackets belong to Chinese names.
        distinct = pc.if_else(pc.string_is_ascii(distinct), distinct, encoded.dictionary)
        distinct = pc.replace_substring_regex(distinct, r"^'?([0-9]+)(\.0+)?$", r"\1")
        unusable = f"{SPREADSHEET_ERROR}|{_ROUNDED_IDENTIFIER}" + ("|^$" if required else "")
        cells = distinct.take(encoded.indices)
        faulty = pc.match_substring_regex(distinct, unusable).take(encoded.indices)
        for row in pc.indices_nonzero(faulty).to_pylist()[:_SAMPLE]:
            problems.add(_identifier_fault(cells[row].as_py()), self.place(row, column))
        return pd.Series(cells, self.cells.index, "str", column)

    @cached_property
    def _marks(self) -> Mark:
        found = Mark.NONE
        for column in self.columns:
            if pd.api.types.is_string_dtype(self.cells[column]):
                found |= decimal_marks(self._text(column))
        return found

    def _decimal_mark(self, column: str) -> Mark:
        """The mark to read `1.234` and `1,234` by: the column's own, else the table's."""
        marks = decimal_marks(self._text(column)) or self._marks
        if self.separator == ";":
            return marks
        if marks is Mark.COMMA and self.separator != "\t":
            return Mark.NONE  # a stray `12,5` says too little about a file that is not European
        if not marks and self.origin.sheet:
            # A number cell keeps no trailing zero, so `20.000` beside `36` was typed as text.
            texts = self.texts(column).str
            if texts.fullmatch(r"[1-9]\d{0,2}\.\d\d0").any() and texts.fullmatch(r"\d+").any():
                return Mark.NONE
        return marks or Mark.DOT

    def parse(self, column: str, *, fractions: bool = False, one_unit: bool = True) -> Numbers:
        """The column as numbers, with its faults listed rather than raised. `35%` is 35."""
        cells = self.cells[column]
        if pd.api.types.is_numeric_dtype(cells) and not np.isinf(cells.astype(float)).any():
            values = cells.to_numpy(float, na_value=np.nan, copy=True)
            return Numbers(values, np.zeros(len(self), bool), np.zeros(len(self), bool))
        mark = cache(lambda: self._decimal_mark(column))
        numbers = parse_numbers(self._text(column), mark, fractions=fractions)
        return numbers.as_percentages() if one_unit and numbers.percent.any() else numbers

    def numbers(self, column: str, problems: Problems, **options: bool) -> Numbers:
        """The column as numbers; each cell that is not one goes to `problems`."""
        numbers = self.parse(column, **options)
        for row, fault in islice(numbers.faults.items(), _SAMPLE):
            problems.add(fault, self.place(row, column))
        return numbers

    def frame(
        self,
        columns: Iterable[str] | None = None,
        *,
        text: Collection[str] = (),
        strict: bool = False,
    ) -> pd.DataFrame:
        """A DataFrame in which columns of numbers are numbers and the others text, NaN if blank.

        Identifiers stay text, and so do the columns named in `text`. With `strict`, a word among
        numbers is an error rather than the mark of a text column.
        """
        problems = Problems()
        as_text = {self.need(name) for name in text}
        typed = {}
        for column in self.columns if columns is None else columns:
            cells = self.cells[column]
            if column in as_text or (not self.typed and key(column) in IDENTIFIERS):
                cells = self.identifiers(column, problems, required=False)
                cells = cells.mask(cells == "")
            elif not self.typed:
                cells = self._inferred(column, problems, strict)
            typed[column] = cells
        problems.raise_any()
        return pd.DataFrame(typed, self.cells.index).reset_index(drop=True)

    def _inferred(self, column: str, problems: Problems, strict: bool) -> pd.Series:
        distinct = pc.unique(self._text(column))
        if self._holds_numbers(column, distinct):
            numbers = self.parse(column)
            values = numbers.values
            words = any(re.search(WORD, str(self.cells[column].iat[r])) for r in numbers.faults)
            if strict or not words:
                for row, fault in islice(numbers.faults.items(), _SAMPLE):
                    problems.add(fault, self.place(row, column))
                whole = (np.abs(values) < 2**53).all() and (values % 1 == 0).all()
                return pd.Series(values.astype(np.int64) if whole else values, self.cells.index)
        cells = self.cells[column]
        if pc.any(pc.match_substring_regex(distinct, SPREADSHEET_ERROR)).as_py():
            for row in np.flatnonzero(cells.str.match(SPREADSHEET_ERROR))[:_SAMPLE].tolist():
                problems.add(spreadsheet_error(cells.iat[row]), self.place(row, column))
        return cells.mask(cells == "")

    def _holds_numbers(self, column: str, distinct: pa.Array) -> bool:
        """Whether a sample of the column is mostly numbers, and none is an identifier."""
        if pc.any(pc.match_substring_regex(distinct, NUMBER_AS_IDENTIFIER)).as_py():
            return False
        cells = self._text(column)
        filled = cells.filter(pc.not_equal(cells, ""))
        sample = filled.take(np.arange(0, len(filled), len(filled) // _SAMPLE + 1))
        numbers = parse_numbers(sample, lambda: Mark.DOT)
        found = int(np.isfinite(numbers.values).sum())
        return not len(filled) or mostly_numbers(found, len(numbers.faults))


def mostly_numbers(numbers: int, others: int) -> bool:
    return numbers > 0 and numbers >= 4 * others


def number_text(value: float) -> str:
    """A stored number as it was typed: a whole one has no `.0`, and NaN is blank."""
    if value != value:
        return ""
    if abs(value) < 1e15:
        return str(int(value)) if value.is_integer() else repr(value)
    return np.format_float_scientific(value, trim="-")


def distinct_names(headers: Sequence[str]) -> list[str]:
    """Column names for these headers: a repeat gets a number, as in `score (2)`."""
    seen: Counter[str] = Counter()
    taken, names = set(headers), []
    for header in headers:
        seen[header] += 1
        name = header
        while seen[header] > 1 and name in taken:
            name = f"{header} ({seen[header]})"
            seen[header] += name in taken
        taken.add(name)
        names.append(name)
    return names


def _identifier_fault(cell: str) -> str:
    if not cell:
        return _("The cell is empty, but every row needs one.")
    if cell.startswith("#"):
        return spreadsheet_error(cell)
    return _(
        "“{value}” is an identifier that a spreadsheet rounded. Format the column as text, "
        "and enter it again.",
        value=cell,
    )
