"""Answers on a scale, from numbers or labels. Each distinct cell of a column is read once."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from entreval.arrays import Floats, Integers, Mask
from entreval.errors import Problems
from entreval.language import _
from entreval.surveys import labels as words
from entreval.surveys.exports import quotable
from entreval.tables.numbers import SPREADSHEET_ERROR, Mark, parse_numbers, spreadsheet_error
from entreval.tables.table import Table, number_text
from entreval.tables.text import listed, tidy_cell

SKIP_CODES = (-1, -2, -3, -7, -8, -9, -77, -88, -97, -98, -99, -999, 97, 98, 99, 999)
_FAULTS_LISTED = 200
# Rarer than this, a 0, a 6 or a 7 is a slip of the hand, and must not rescale everyone's answers.
_STRAY = 0.02
_NUMBER_FIRST = re.compile(r"\(?(\d{1,2})(?:分|[ .、=:)\-–—(]+|(?=[一-鿿]))([^\d]*?)\)?")
# A number set off from its words is the code even if the words are unknown; `3 days` is not.
_NUMBERED = re.compile(r"\(?\d+ ?[.、=:)\-–—] ?[^\W\d]")
_NUMBER_LAST = re.compile(r"([^\d]+?) ?[(=] ?(\d{1,2})分?\)?")


@dataclass(frozen=True)
class Scale:
    """How one column was read. A saved model keeps these, to read later files alike."""

    points: int = 5
    first: int = 1
    """The lowest code: 1, or 0."""
    descending: bool = False
    """Whether the file's own value labels put the best answer at the lowest code."""
    labels: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Answers:
    """`values` has a column for each item, from 1 (worst) to its points; NaN is no answer."""

    items: tuple[str, ...]
    values: Floats
    scales: tuple[Scale, ...]
    notes: tuple[str, ...]
    """How labels, codes and scales were read, in words."""

    @property
    def points(self) -> Integers:
        return np.array([scale.points for scale in self.scales])

    @property
    def shares(self) -> Floats:
        """The answers from 0 (worst) to 1 (best), whatever their scales."""
        return np.asarray((self.values - 1) / (self.points - 1))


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

    def count(self, *codes: float) -> int:
        return int(self.counts[np.isin(self.numbers, codes)].sum())

    def share(self, *codes: float) -> float:
        answered = self.counts[~np.isnan(self.numbers)].sum()
        return self.count(*codes) / max(int(answered), 1)

    def senses(self) -> Counter[str]:
        found: Counter[str] = Counter()
        for at, word in self.worded.items():
            if sense := words.sense_of(word):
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
        text = unicodedata.normalize("NFKC", texts[at])
        first = _NUMBER_FIRST.fullmatch(text)
        if first and (not first[2] or words.sense_of(first[2]) or _NUMBERED.match(text)):
            numbers[at], named[float(first[1])] = float(first[1]), first[2]
        elif (last := _NUMBER_LAST.fullmatch(text)) and words.sense_of(last[1]):
            numbers[at], named[float(last[2])] = float(last[2]), last[1]
        else:
            numbers[at], worded[at] = np.nan, stored.get(texts[at], texts[at])
    named = {code: label for code, label in named.items() if label}
    unasked = [*skip, *(code for code, label in named.items() if words.sense_of(label) == "skip")]
    skipped = np.flatnonzero(np.isin(numbers, unasked)).tolist()
    skipped += [at for at, word in worded.items() if words.sense_of(word) == "skip"]
    numbers[skipped] = np.nan
    return Cells(
        index,
        texts,
        np.bincount(index, minlength=len(texts)),
        numbers,
        {at: word for at, word in worded.items() if at not in skipped},
        skipped,
        {code: label for code, label in named.items() if code not in unasked},
    )


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return number_text(cell)
    return "" if pd.isna(cell) else tidy_cell(str(cell))


def read_answers(
    table: Table,
    columns: Sequence[str],
    problems: Problems,
    *,
    points: int | None = None,
    reverse: Collection[str] = (),
    skip: Collection[float] = (),
    labels: Mapping[str, int] | None = None,
    scales: Sequence[Scale] | None = None,
    means: bool = False,
    advice: str = "",
) -> Answers:
    """Read these columns of one questionnaire. Each cell that is no answer goes to `problems`.

    Scales have 5 or 7 points, told from the answers, unless `points` or earlier `scales` say.
    `skip` adds to `SKIP_CODES`, and `labels` to the known labels. Columns in `reverse` are turned
    round. With `means`, a column of mean scores may hold values between the points. `advice`
    ends each fault's message.
    """
    cells = {c: distinct_cells(table, c, (*SKIP_CODES, *skip)) for c in columns}
    given = dict(zip(columns, scales, strict=True)) if scales else {}
    own = {words.label_key(label): value for label, value in (labels or {}).items()}
    known = {c: given[c].points if given else points for c in columns}
    senses = {c: found for c in columns if (found := cells[c].senses())}
    ladders = words.choose_ladders(senses, known)
    coded = _coded_scales(cells, points)
    values, read = np.empty((len(table), len(columns)), order="F"), []
    for at, column in enumerate(columns):
        ladder, scale = ladders.get(column, {}), given.get(column, coded[column])
        names = {words.label_key(label): value for label, value in scale.labels.items()} | own
        size = known[column] or max(scale.points, *ladder.values(), *own.values(), 0)
        if ladder and not known[column] and coded[column].points > words.points_of(ladder):
            ladder = words.choose_ladders({column: senses[column]}, {column: size})[column]
        descending = _descending(cells[column]) if cells[column].named else scale.descending
        scale = Scale(size, scale.first, descending, _labelled(cells[column], ladder, names))
        answers = _on_scale(table, column, cells[column], scale, problems, means, advice)
        values[:, at] = (size + 1 - answers if column in reverse else answers)[cells[column].index]
        read.append(scale)
    return Answers(tuple(columns), values, tuple(read), _notes(cells, read, reverse))


def read_grades(table: Table, column: str, problems: Problems) -> Floats:
    """Reviewers' grades, from 1 (very poor) to 5 (very good); NaN if blank.

    Unlike a survey's labels, a grade has the same value whatever else is in the column.
    """
    cells = distinct_cells(table, column, skip=())
    scale = Scale(descending=_descending(cells), labels=_labelled(cells, words.GRADES, {}))
    return _on_scale(table, column, cells, scale, problems, means=False)[cells.index]


def _labelled(cells: Cells, ladder: words.Ladder, own: Mapping[str, int]) -> dict[str, int]:
    found = {
        word: own.get(words.label_key(word), ladder.get(words.sense_of(word) or ""))
        for word in cells.worded.values()
    }
    return {word: value for word, value in found.items() if value is not None}


def _descending(cells: Cells) -> bool:
    senses = [words.sense_of(cells.named[code]) for code in sorted(cells.named)]
    heights = [words.height(sense) for sense in senses if sense]
    return len(heights) > 1 and heights[0] > heights[-1]


def _coded_scales(cells: Mapping[str, Cells], points: int | None) -> dict[str, Scale]:
    """The scale of each column's numbers."""

    def common(*codes: float) -> bool:
        shares = [c.share(*codes) for c in cells.values() if not np.isnan(c.numbers).all()]
        count = sum(c.count(*codes) for c in cells.values())
        return count > 1 and (sum(shares) / len(shares) >= _STRAY or max(shares) >= 10 * _STRAY)

    seen = {code for c in cells.values() for code in c.numbers.tolist()}
    size = points or (7 if common(6, 7) else 5)
    first = 0 if common(0) and size not in seen and (points or size - 1 in seen) else 1
    counts = [
        (c.count(*range(8)), c.count(4 + first), c.count(5 + first, 6 + first))
        for c in cells.values()
    ]
    answered, fives, above = np.reshape(counts, (-1, 3)).T
    stops = stops_at_five(answered, fives, above)
    # An item with too few fives to tell goes with most of those that can be told.
    if stops.sum() >= max((above > 0).sum(), 1):
        stops = above == 0
    scales = {}
    for (column, c), stopped in zip(cells.items(), stops, strict=True):
        codes = sorted(c.named)
        if not points and codes and codes[0] in (0, 1) and codes[-1] - codes[0] in (4, 6):
            scales[column] = Scale(int(codes[-1] - codes[0]) + 1, int(codes[0]))
            continue
        worded = bool(c.worded) and np.isnan(c.numbers).all()
        short = not points and (worded or stopped)
        scales[column] = Scale(5 if short else size, first)
    return scales


def stops_at_five(answers: ArrayLike, fives: ArrayLike, above: ArrayLike) -> Mask:
    """Whether so many answers are 5, with none above, that the scale must end there."""
    many = np.greater_equal(fives, np.maximum(20, np.multiply(answers, 0.05)))
    return np.asarray(many & np.equal(above, 0))


def _on_scale(
    table: Table,
    column: str,
    cells: Cells,
    scale: Scale,
    problems: Problems,
    means: bool,
    advice: str = "",
) -> Floats:
    """The value of each distinct cell."""
    values = cells.numbers + (1 - scale.first)
    if scale.descending:
        values = scale.points + 1 - values
    for at, word in cells.worded.items():
        values[at] = scale.labels.get(word, -1)
    between = values % 1 > 0
    if means and cells.counts[between].sum() > 0.1 * len(table):
        between[:] = False
    faulty = (values < 1) | (values > scale.points) | between
    for row in spread(np.flatnonzero(faulty[cells.index]) if faulty.any() else np.arange(0)):
        at = cells.index[row]
        unknown = at in cells.worded and cells.worded[at] not in scale.labels
        fault = _fault(quotable(cells.texts[at]), unknown, scale)
        problems.add(f"{fault} {advice}".strip(), table.place(row, column))
    values[faulty] = np.nan
    return values


def spread(rows: Integers) -> list[int]:
    """Enough faulty rows to list, from all over the table, so that most senders hear of theirs."""
    return [int(row) for row in rows[:: len(rows) // _FAULTS_LISTED + 1]]


def _fault(cell: str, unknown: bool, scale: Scale) -> str:
    ends = {"low": scale.first, "high": scale.first + scale.points - 1}
    if re.match(SPREADSHEET_ERROR, cell):
        return spreadsheet_error(cell)
    if unknown:
        return _(
            "“{value}” is not a known answer on this scale. Write a number from {low} to {high}, "
            "or a usual label such as “agree” or “good”.",
            value=cell,
            **ends,
        )
    return _(
        "“{value}” is not on the scale of whole numbers from {low} to {high}. Correct it, or leave "
        "the cell empty if it stands for no answer.",
        value=cell,
        **ends,
    )


def label_note(scales: Iterable[Scale]) -> str:
    """Which point each label was given; "" if there were none."""
    pairs = sorted({(value, label) for scale in scales for label, value in scale.labels.items()})
    reading = ", ".join(f"{label} = {value}" for value, label in pairs)
    return reading and _("Labels were read as: {reading}.", reading=reading)


def _notes(
    cells: Mapping[str, Cells], scales: Sequence[Scale], reverse: Collection[str]
) -> tuple[str, ...]:
    by_column = dict(zip(cells, scales, strict=True))
    notes = []
    for first, points in sorted({(scale.first, scale.points) for scale in scales}):
        alike = {c: s for c, s in by_column.items() if (s.first, s.points) == (first, points)}
        notes.append(
            _(
                "Read on a scale from {low} to {high}: {items}.",
                low=first,
                high=first + points - 1,
                items=listed(list(alike)),
            )
        )
        top = first + points - 1
        reached = [sum(cells[c].count(code) for c in alike) for code in (top - 1, top)]
        if reached[0] >= 50 and not reached[1]:
            text = _("No answer is above {value}. If the scale ends there, give its points.")
            notes.append(text.format(value=top - 1))
        if reading := label_note(alike.values()):
            notes.append(reading)
    if down := [column for column, scale in by_column.items() if scale.descending]:
        text = _("Turned round, as the file codes the best answer lowest: {items}.")
        notes.append(text.format(items=listed(down)))
    if turned := [column for column in cells if column in reverse]:
        notes.append(_("Reversed on request: {items}.", items=listed(turned)))
    if skips := sorted({c.texts[at] for c in cells.values() for at in c.skipped}):
        notes.append(_("Read as no answer: {codes}.", codes=listed(skips)))
    return tuple(notes)
