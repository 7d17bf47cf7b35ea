"""Flags: figures that are missing, or that are legal but suspect. No flag changes a value."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from entreval.arrays import Floats, Mask
from entreval.errors import Place, Problem
from entreval.language import N_, _
from entreval.privacy import FEWEST_STUDENTS
from entreval.scoring import suspects
from entreval.scoring.leaves import Leaves, score_leaves
from entreval.study.model import Study, Year

Kind = Literal[
    "no return", "no answers", "blank", "n/a", "divisor", "few answers",
    "share", "unit", "outlier", "jump", "identical",
]  # fmt: skip
KIND_NAMES: dict[Kind, str] = {
    "no return": N_("No return"),
    "no answers": N_("No answers"),
    "blank": N_("Blank"),
    "n/a": N_("Not applicable"),
    "divisor": N_("No divisor"),
    "few answers": N_("Few answers"),
    "share": N_("Share or percentage"),
    "unit": N_("Slip of unit"),
    "outlier": N_("Outlier"),
    "jump": N_("Jump"),
    "identical": N_("Identical returns"),
}
# An institution's whole part of a table is missing, which stops an edition unless it is accepted.
OMISSIONS: frozenset[Kind] = frozenset({"no return", "no answers"})
# These are found by comparing with other universities, so they are for the analyst alone.
COMPARATIVE: frozenset[Kind] = frozenset({"share", "unit", "outlier", "identical"})


@dataclass(frozen=True)
class Flag:
    institution: str
    code: str
    kind: Kind
    message: str
    place: Place

    def __str__(self) -> str:
        subject = " ".join(filter(None, (self.institution, self.code)))
        return str(Problem(f"{subject}: {self.message}", self.place))


def unanswered(study: Study, year: Year) -> list[str]:
    """The institutions of this year or the last that have sent no figure for this one."""
    if not study.measured.any():
        return []
    figures = year.figures
    measured = [figures.index[code] for code in study.measured_columns.values()]
    given = (~np.isnan(figures.values) | figures.not_applicable)[:, measured].any(axis=1)
    answered = {year.roster.ids[at] for at in np.flatnonzero(given).tolist()}
    expected = {i for each in (*study.before(year)[-1:], year) for i in each.roster.ids}
    return sorted(expected - answered)


def awaited_leaves(study: Study, year: Year) -> list[str]:
    """The codes of the judged and surveyed leaves on which nobody has answered for this year."""
    given = study.measured.copy()
    for answers in year.answers:
        given[answers.leaves] = answers.counts.any(axis=0) | answers.not_applicable.all(axis=0)
    return [study.scheme.leaves[at].code for at in study.scheme.written_leaves if not given[at]]


def find_flags(study: Study, year: Year, leaves: Leaves) -> list[Flag]:
    silent = unanswered(study, year)
    flags = [
        Flag(
            institution,
            "",
            "no return",
            _("It has sent no figures, so every measured indicator scores 0.")
            if institution in year.roster.index
            else _("It took part the year before, but has no row for this one. It is not graded."),
            Place(),
        )
        for institution in silent
    ]
    answered = ~np.isin(year.roster.ids, silent)
    flags += _measured(study, year, leaves, answered)
    flags += _answered(study, year, leaves)
    flags += _suspects(study, year, leaves)
    return sorted(flags, key=lambda flag: flag.institution)


def _measured(study: Study, year: Year, leaves: Leaves, answered: Mask) -> Iterator[Flag]:
    per, figures = study.scheme.divisors, year.figures
    for at, code in study.measured_columns.items():
        blank, applies = np.isnan(leaves.figures[:, at]), leaves.applies[:, at]
        declined = figures.not_applicable[:, figures.index[code]]
        cases: list[tuple[Kind, Mask, str, str]] = [
            ("blank", blank & ~declined & answered, code, _("It is blank, and scores 0.")),
            (
                "blank",
                declined & applies,
                code,
                _("The scheme does not allow n/a here. It scores 0."),
            ),
            ("n/a", ~applies, code, _("It does not apply, so its siblings take its weight.")),
            (
                "divisor",
                ~blank & np.isnan(leaves.factors[:, at]),
                per.get(code, code),
                _(
                    "It is per {name}, which is blank or not above 0. It scores 0.",
                    name=per.get(code),
                ),
            ),
        ]
        for kind, where, cell, message in cases:
            for row in np.flatnonzero(where).tolist():
                yield Flag(year.roster.ids[row], code, kind, message, figures.place(row, cell))


def _answered(study: Study, year: Year, leaves: Leaves) -> Iterator[Flag]:
    for answers in year.answers:
        fewest = FEWEST_STUDENTS if answers.origin == "surveyed" else 2
        silent = ~answers.counts.any(axis=1) & leaves.applies[:, answers.leaves].any(axis=1)
        for row in np.flatnonzero(silent & answers.counts.any()).tolist():
            message = _("This table has answers for others, but none for it.")
            yield Flag(year.roster.ids[row], "", "no answers", message, answers.place)
        for row, column in np.argwhere(answers.counts < fewest).tolist():
            leaf = answers.leaves[column]
            kind: Kind = "few answers"
            message = _("It rests on fewer than {count} answers.", count=fewest)
            if not leaves.applies[row, leaf]:
                kind, message = "n/a", _("It does not apply, so its siblings take its weight.")
            elif not answers.counts[row, column]:
                kind, message = "blank", _("Nobody answered on it, so it scores 0.")
            code = study.scheme.leaves[leaf].code
            yield Flag(year.roster.ids[row], code, kind, message, answers.place)


def _suspects(study: Study, year: Year, leaves: Leaves) -> Iterator[Flag]:
    figures, ids = year.figures, year.roster.ids
    measured = study.measured_columns
    earlier = _year_before(study, year)
    # A leaf is compared after `per`, and a divisor as it stands.
    rates = {code: leaves.values[:, at] for at, code in measured.items()}
    for name in figures.names:
        column = figures.index[name]
        if name in rates or name not in study.scheme.leaf_index:
            given = figures.values[:, column]
            found = suspects.doubts(given, rates.get(name, given), earlier[:, column])
            for row, (kind, message) in found.items():
                yield Flag(ids[row], name, kind, message, figures.place(row, name))
    for row, twin in suspects.identical(leaves.figures[:, list(measured)]):
        message = _("Its figures are the same as those of {other}.", other=ids[twin])
        place = figures.place(row, next(iter(measured.values())))
        yield Flag(ids[row], "", "identical", message, Place(place.file, place.sheet, place.row))


def _year_before(study: Study, year: Year) -> Floats:
    """Last year's figures, in this year's rows."""
    if not (earlier := study.before(year)):
        return np.full(year.figures.values.shape, np.nan)
    rows = earlier[-1].roster.positions(year.roster.ids)
    return np.where(rows[:, None] >= 0, earlier[-1].figures.values[rows], np.nan)


def check_study(study: Study, year: Year) -> list[Flag]:
    """The year's flags, without weighing or ranking anything."""
    return find_flags(study, year, score_leaves(study, year))
