"""Numbers as people write them: `1,234`, `12,5`, `35%`, `１２`, `¥1 200`."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Flag, auto

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from entreval.language import _

SPREADSHEET_ERROR = r"^#(?:[A-Z][A-Z0-9/_]*[!?]|N/A)$"
NOT_APPLICABLE = frozenset({"n/a", "na", "n.a.", "not applicable", "不适用"})
BLANK = frozenset({"", "-", "--", "–", "—", "——", "/", "?", ".", "nan", "null", "none", "无", "缺"})

_PLAIN = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
# One mark before exactly three digits may be a decimal mark or may group thousands.
_EITHER = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_BY_DOT = re.compile(rf"{_PLAIN}|[+-]?[1-9]\d{{0,2}}(?:[, ']\d{{3}}|,\d\d(?=,))+(?:\.\d*)?")
_SWAP_MARKS = str.maketrans(".,", ",.")
_SPELLINGS = str.maketrans({"−": "-", "–": "-", "’": "'", "。": "."})


class Mark(Flag):
    """The decimal marks that some cells leave no doubt about."""

    NONE = 0
    DOT = auto()
    COMMA = auto()


@dataclass(frozen=True)
class Numbers:
    """A column of numbers. `values` is NaN where a cell is blank, `n/a` or in `faults`."""

    values: NDArray[np.float64]
    not_applicable: NDArray[np.bool_]
    percent: NDArray[np.bool_]
    faults: dict[int, str] = field(default_factory=dict)

    def take(self, rows: NDArray[np.intp]) -> "Numbers":
        faulty = np.flatnonzero(np.isnan(self.values[rows])).tolist()
        faults = {at: self.faults[rows[at]] for at in faulty if rows[at] in self.faults}
        return Numbers(self.values[rows], self.not_applicable[rows], self.percent[rows], faults)

    def as_percentages(self) -> "Numbers":
        """These numbers, known to be percentages: a bare `0.4` among them is a fault."""
        doubtful = ~self.percent & (self.values > 0) & (self.values < 1)
        message = _(
            "{value:g} stands among percentages, so it may mean {value:g}% or {share:g}%. "
            "Write it with a percent sign."
        )
        faults = {
            row: message.format(value=self.values[row], share=100 * self.values[row])
            for row in np.flatnonzero(doubtful).tolist()
        }
        return replace(
            self, values=np.where(doubtful, np.nan, self.values), faults=self.faults | faults
        )


def _bare(cell: str) -> str:
    """The cell without its currency or percent sign, and with an accountant's minus as a sign."""
    text = unicodedata.normalize("NFKC", cell).translate(_SPELLINGS).lstrip("'")
    text = re.sub(r"^([+-]?) ?[$€£¥₹] ?| ?[%$€£¥]$", r"\1", text)
    return re.sub(r"^\((.+)\)$", r"-\1", text).strip()


def _read(text: str, mark: Mark) -> float | None:
    if mark is Mark.COMMA:
        text = text.translate(_SWAP_MARKS)
    if not _BY_DOT.fullmatch(text):
        return None
    value = float(re.sub("[, ']", "", text))
    return value if np.isfinite(value) else None


def decimal_marks(cells: pa.Array) -> Mark:
    """The decimal marks that these cells certainly use."""
    distinct = pc.unique(cells)
    marked = distinct.filter(pc.match_substring_regex(distinct, r"^[^\pL]*[.,，．][^\pL]*$"))
    plain = pc.match_substring_regex(marked, f"^{_PLAIN}$")
    certain = pc.and_not(plain, pc.match_substring_regex(marked, f"^{_EITHER}$"))
    found = Mark.DOT if pc.any(certain).as_py() else Mark.NONE
    for cell in marked.filter(pc.invert(plain)).to_pylist():
        text = _bare(cell)
        readings = [mark for mark in Mark if _read(text, mark) is not None]
        if len(readings) == 1:
            found |= readings[0]
    return found


def _number(cell: str, mark: Callable[[], Mark], fractions: bool) -> float | str:
    """The cell's value, or what is wrong with it."""
    text = _bare(cell)
    by_dot, by_comma = _read(text, Mark.DOT), _read(text, Mark.COMMA)
    if by_dot is not None and by_comma is not None and by_dot != by_comma:
        doubt = _(
            "“{value}” may mean {one:g} or {other:g}. Write it without a thousands separator, "
            "and use one decimal mark throughout.",
            value=cell,
            one=by_dot,
            other=by_comma,
        )
        return {Mark.DOT: by_dot, Mark.COMMA: by_comma}.get(mark(), doubt)
    if (value := by_comma if by_dot is None else by_dot) is not None:
        return value
    if fractions and (ratio := re.fullmatch(r"(\d+(?:\.\d+)?) ?[/⁄] ?(0*[1-9][0-9]*)", text)):
        return float(ratio[1]) / float(ratio[2])
    if re.match(SPREADSHEET_ERROR, cell):
        return spreadsheet_error(cell)
    return _("“{value}” is not a number. Write the figure alone, such as 30.", value=cell)


def spreadsheet_error(cell: str) -> str:
    return _(
        "The cell holds the spreadsheet error {value}. Mend its formula, recalculate and save.",
        value=cell,
    )


def parse_numbers(cells: pa.Array, mark: Callable[[], Mark], *, fractions: bool = False) -> Numbers:
    """Read tidy text. `mark` is asked for the decimal mark only if a cell can be read both ways."""
    encoded = pc.dictionary_encode(cells)
    distinct, index = encoded.dictionary, encoded.indices.to_numpy()
    plain = pc.match_substring_regex(distinct, f"^{_PLAIN}$")
    either = pc.match_substring_regex(distinct, f"^{_EITHER}$")
    if pc.any(either).as_py() and mark() is not Mark.DOT:
        plain = pc.and_not(plain, either)
    unsigned = pc.utf8_ltrim(pc.if_else(plain, distinct, "nan"), "+")
    values = pc.cast(unsigned, pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    not_applicable, percent = np.zeros((2, len(distinct)), bool)
    faults: dict[int, str] = {}
    others = np.flatnonzero(~np.isfinite(values))
    values[others] = np.nan
    for at, cell in zip(others.tolist(), distinct.take(others).to_pylist(), strict=True):
        word = unicodedata.normalize("NFKC", cell).casefold()
        not_applicable[at], percent[at] = word in NOT_APPLICABLE, word.endswith("%")
        if word not in BLANK and word not in NOT_APPLICABLE:
            number = _number(cell, mark, fractions)
            if isinstance(number, str):
                faults[at] = number
            else:
                values[at] = number
    faulty = np.flatnonzero(np.isin(index, list(faults))).tolist() if faults else []
    return Numbers(
        values[index], not_applicable[index], percent[index], {i: faults[index[i]] for i in faulty}
    )
