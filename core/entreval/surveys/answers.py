"""Answers on a scale, from numbers or labels."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from entreval.arrays import Floats, Integers
from entreval.errors import MOST_PROBLEMS_SHOWN, Problems
from entreval.language import _
from entreval.surveys.cells import SKIP_CODES, Cells, distinct_cells, rows_to_list
from entreval.surveys.exports import quotable
from entreval.surveys.labels import GRADES, label_key
from entreval.surveys.scales import Scale, carry_scales, early_ends, find_scales, labelled
from entreval.tables.numbers import SPREADSHEET_ERROR, spreadsheet_error
from entreval.tables.table import Table
from entreval.tables.text import listed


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
    ordinal: bool = False,
    advice: str = "",
    senders: pd.Series | None = None,
) -> Answers:
    """Read these columns of one questionnaire. Each cell that is no answer goes to `problems`.

    Scales are told from the answers, unless `points` or earlier `scales` say. Numbers that seem to
    be from a shorter scale than 5 or 7 are refused, unless only their order matters (`ordinal`).
    `skip` adds to `SKIP_CODES`, and `labels` to the known labels. Columns in `reverse` are turned
    round. With `means`, a column of mean scores may hold values between the points. `advice`
    ends each fault's message. An unknown label is reported once, or once for each of the rows'
    `senders` if it is only a few senders' fault.
    """
    cells = {c: distinct_cells(table, c, (*SKIP_CODES, *skip)) for c in columns}
    own = {label_key(label): value for label, value in (labels or {}).items()}
    read = carry_scales(cells, scales, own) if scales else find_scales(cells, points, own, ordinal)
    values, faults = np.empty((len(table), len(columns)), order="F"), len(problems.errors)
    unknown = {c: {} if ordinal else _unknown_labels(cells[c], read[c]) for c in columns}
    _report_labels(table, cells, unknown, senders, problems)
    for at, column in enumerate(columns):
        answers = _on_scale(
            table, column, cells[column], read[column], problems, means, advice, unknown[column]
        )
        turned = read[column].points + 1 - answers if column in reverse else answers
        values[:, at] = turned[cells[column].index]
    notes = _notes(cells, read, reverse)
    if not (points or scales or ordinal or len(problems.errors) > faults):
        for (code, shorter), short in early_ends(cells, read).items():
            if not shorter:
                notes += (low_answers_note(listed(short), code),)
                continue
            message = _(
                "In {items}, many answers are {value} and hardly any is higher, so the scale may "
                "end there. Say how many points it has, with --points or a study's survey_points.",
                items=listed(short),
                value=code,
            )
            problems.add(f"{message} {advice}".strip(), table.origin)
    found = tuple(read[column] for column in columns)
    return Answers(tuple(columns), values, found, notes)


def low_answers_note(where: str, end: int) -> str:
    return _(
        "In {where}, the answers stop at {end}, but do not pile up there. They were read as low "
        "answers on the usual scale. If theirs was shorter, they score too low.",
        where=where,
        end=end,
    )


def _unknown_labels(cells: Cells, scale: Scale) -> dict[int, str]:
    return {
        at: quotable(word)
        for at, word in cells.worded.items()
        if word not in scale.labels and not re.match(SPREADSHEET_ERROR, word)
    }


def _report_labels(
    table: Table,
    cells: Mapping[str, Cells],
    unknown: Mapping[str, Mapping[int, str]],
    senders: pd.Series | None,
    problems: Problems,
) -> None:
    parts = [
        pd.DataFrame({"label": pd.Series(cells[c].index).map(labels).dropna(), "column": c})
        for c, labels in unknown.items()
        if labels
    ]
    if not parts:
        return
    found = pd.concat(parts).sort_index(kind="stable").reset_index(names="row")
    owners = np.zeros(len(table), np.intp) if senders is None else pd.factorize(senders)[0]
    found["sender"] = owners[found["row"]]
    # A label that most senders use is the questionnaire's, and its fault is in nobody's row.
    users = found.groupby("label")["sender"].transform("nunique")
    found.loc[users > max((owners.max() + 1) / 2, 1), "sender"] = -1
    alike = found.groupby(["label", "sender"], sort=False)
    firsts = found.assign(cells=alike["row"].transform("size"))[alike.cumcount() == 0]
    for first in firsts.groupby("sender").head(MOST_PROBLEMS_SHOWN).to_dict("records"):
        message = _(
            "“{value}” is not a known answer on this scale. Cells that hold it: {count:,}. Correct "
            'them, or give its point N with --label "{value}=N" or under a study\'s [labels].',
            value=first["label"],
            count=first["cells"],
        )
        place = table.place(first["row"], first["column"])
        if first["sender"] < 0:
            problems.add(f"{place}: {message}")
        else:
            problems.add(message, place)


def read_grades(table: Table, column: str, problems: Problems) -> Floats:
    """Reviewers' grades, from 1 (very poor) to 5 (very good); NaN if blank.

    Unlike a survey's labels, a grade has the same value whatever else is in the column.
    """
    cells = distinct_cells(table, column, skip=())
    scale = labelled(cells, Scale(), GRADES, {})
    return _on_scale(table, column, cells, scale, problems, means=False)[cells.index]


def _on_scale(
    table: Table,
    column: str,
    cells: Cells,
    scale: Scale,
    problems: Problems,
    means: bool,
    advice: str = "",
    reported: Collection[int] = (),
) -> Floats:
    """The value of each distinct cell. Those `reported` are known to have none."""
    values = cells.numbers + (1 - scale.first)
    if scale.descending:
        values = scale.points + 1 - values
    for at, word in cells.worded.items():
        values[at] = np.nan if at in reported else scale.labels.get(word, -1)
    between = values % 1 > 0
    if means and cells.counts[between].sum() > 0.1 * len(table):
        between[:] = False
    faulty = (values < 1) | (values > scale.points) | between
    for row in rows_to_list(faulty[cells.index]):
        at = cells.index[row]
        unknown = at in cells.worded and cells.worded[at] not in scale.labels
        fault = _fault(quotable(cells.texts[at]), unknown, scale)
        problems.add(f"{fault} {advice}".strip(), table.place(row, column))
    values[faulty] = np.nan
    return values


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
    cells: Mapping[str, Cells], scales: Mapping[str, Scale], reverse: Collection[str]
) -> tuple[str, ...]:
    notes = []
    for first, points in sorted({(scale.first, scale.points) for scale in scales.values()}):
        alike = {c: s for c, s in scales.items() if (s.first, s.points) == (first, points)}
        notes.append(
            _(
                "Read on a scale from {low} to {high}: {items}.",
                low=first,
                high=first + points - 1,
                items=listed(list(alike)),
            )
        )
        if reading := label_note(alike.values()):
            notes.append(reading)
    if down := [column for column, scale in scales.items() if scale.descending]:
        text = _("Turned round, as the file codes the best answer lowest: {items}.")
        notes.append(text.format(items=listed(down)))
    if turned := [column for column in cells if column in reverse]:
        notes.append(_("Reversed on request: {items}.", items=listed(turned)))
    if skips := sorted({c.texts[at] for c in cells.values() for at in c.skipped}):
        notes.append(_("Read as no answer: {codes}.", codes=listed(skips)))
    return tuple(notes)
