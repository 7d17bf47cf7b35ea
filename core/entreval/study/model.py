"""A study as typed values, in an order that no table's row order changes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from entreval.arrays import Floats, Integers, Mask
from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.study.scheme import Origin, Scheme
from entreval.study.settings import Settings
from entreval.study.years import year_of
from entreval.weights.panel import Panel


@dataclass(frozen=True)
class Roster:
    """The institutions of one year, in the order of their codes."""

    ids: Sequence[str]
    names: Sequence[str]
    groups: Sequence[str]

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def index(self) -> dict[str, int]:
        return {institution: at for at, institution in enumerate(self.ids)}

    @cached_property
    def peers(self) -> dict[str, Integers]:
        """Each peer group's members."""
        members: dict[str, list[int]] = {}
        for at, group in enumerate(self.groups):
            members.setdefault(group, []).append(at)
        return {group: np.array(members[group]) for group in sorted(members)}

    def positions(self, ids: Iterable[str]) -> Integers:
        """Where each of these institutions stands; -1 for one that is not here."""
        return np.array([self.index.get(institution, -1) for institution in ids], np.intp)

    def called(self, at: int) -> str:
        return self.names[at] or self.ids[at]


@dataclass(frozen=True)
class Figures:
    """What each institution (row) gave for each named quantity (column); NaN where blank.

    The quantities are the measured leaves, by code, and the columns that `per` names.
    """

    names: Sequence[str]
    values: Floats
    not_applicable: Mask
    percent: Mask
    cells: Integers
    """Along the last axis: which of `columns` a figure came from (-1 if none), and its row."""
    columns: Sequence[Place]

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.names)}

    def place(self, institution: int, name: str) -> Place:
        column, row = self.cells[institution, self.index[name]].tolist()
        if column < 0:
            return Place()
        origin = self.columns[column]
        return Place(origin.file, origin.sheet, row, origin.column, origin.letter)


@dataclass(frozen=True)
class Answers:
    """Reviewers' or students' answers, as scores from 0 to 100; NaN where one was not given.

    Institution i's respondents are rows `starts[i]` to `starts[i + 1]`. None can be identified.
    """

    origin: Origin
    leaves: Sequence[int]
    scores: Floats
    starts: Integers
    not_applicable: Mask
    place: Place

    def totals(self, values: Floats | Mask) -> Floats:
        """The sum of each institution's rows of `values`."""
        totals = np.zeros((len(self.starts) - 1, *values.shape[1:]))
        some = np.diff(self.starts) > 0
        if some.any():
            totals[some] = np.add.reduceat(values, self.starts[:-1][some], dtype=float)
        return totals

    @cached_property
    def counts(self) -> Floats:
        return self.totals(~np.isnan(self.scores))

    @cached_property
    def means(self) -> Floats:
        totals = self.totals(np.nan_to_num(self.scores))
        return np.where(self.counts > 0, totals / np.maximum(self.counts, 1), np.nan)


@dataclass(frozen=True)
class Year:
    """One year's data. `label` is empty in a study without years."""

    label: str
    roster: Roster
    figures: Figures
    answers: list[Answers] = field(default_factory=list)


@dataclass(frozen=True)
class Study:
    """`years` runs from the earliest. `origins` says how each of the scheme's leaves is scored."""

    settings: Settings
    scheme: Scheme
    panel: Panel
    origins: Sequence[Origin]
    years: Sequence[Year]
    notices: Sequence[Problem]
    hashes: dict[str, str]

    def year(self, wanted: str | int | None = None) -> Year:
        """The year asked for; else the one in the settings; else the latest."""
        wanted = self.settings.year if wanted is None else str(wanted)
        if wanted is None:
            return self._latest()
        for year in self.years:
            if year.label and year_of(year.label) == year_of(wanted):
                return year
        known = ", ".join(year.label for year in self.years) or _("none")
        message = _(
            "The study has no figures for {year}. Its years: {years}.", year=wanted, years=known
        )
        raise InputError(message)

    def _latest(self) -> Year:
        *earlier, latest = self.years
        if earlier and 2 * len(latest.roster) < len(earlier[-1].roster):
            message = _(
                "Only {count} institutions, such as {first}, have figures for {year}, against "
                "{before} for {earlier}. "
                "Mend the year if it is a slip; otherwise name the year to grade, with --year.",
                count=len(latest.roster),
                first=latest.roster.ids[0],
                year=latest.label,
                before=len(earlier[-1].roster),
                earlier=earlier[-1].label,
            )
            raise InputError(message)
        return latest

    def before(self, year: Year) -> Sequence[Year]:
        """The years before this one, from the earliest."""
        return self.years[: [each.label for each in self.years].index(year.label)]

    @cached_property
    def measured(self) -> Mask:
        return np.asarray(np.array(self.origins) == "measured")

    @cached_property
    def measured_columns(self) -> dict[int, str]:
        """The measured leaves that some table has a column for, each with its code."""
        leaves, given = self.scheme.leaves, self.years[0].figures.index
        return {at: n.code for at, n in enumerate(leaves) if self.measured[at] and n.code in given}
