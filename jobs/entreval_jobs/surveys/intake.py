"""From a survey's files to a frame of checked responses."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from entreval.arrays import Floats, Mask
from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import _
from entreval.privacy import FEWEST_STUDENTS
from entreval.surveys import screening
from entreval.surveys.answers import Answers, read_answers
from entreval.surveys.exports import Export, open_export
from entreval.surveys.leaks import refuse_leaks
from entreval.surveys.outcome import Outcome, read_outcome
from entreval.surveys.topics import Item, groups_of, read_topics
from entreval.surveys.waves import find_wave, read_wave
from entreval.tables.table import Table
from entreval_jobs import grouping
from entreval_jobs.surveys.design import Design
from entreval_jobs.surveys.identities import identities, universities
from entreval_jobs.surveys.items import located, matching_notes
from entreval_jobs.surveys.params import SurveyParams
from entreval_jobs.surveys.remainders import exposed
from entreval_jobs.surveys.scales import low_answers, mostly_on_five, refuse_shorter_scale
from entreval_jobs.surveys.selection import of_one_year, without_deleted
from entreval_jobs.unit import Unit


@dataclass(frozen=True)
class Intake:
    """`reading` says how the answers were read; `notes` what was left out; `cautions` what is
    in doubt.
    """

    design: Design
    rows: pd.DataFrame
    reading: list[str]
    notes: list[str]
    cautions: list[str]


@dataclass(frozen=True)
class _Read:
    rows: pd.DataFrame
    table: Table
    answers: Answers
    outcome: Outcome | None = None
    timed: bool = False


def take_in(params: SurveyParams, unit: Unit, own_items: Callable[[], list[Item]]) -> Intake:
    """Read the survey, set aside the universities with bad rows, and screen the rest."""
    items = read_topics(params.topics) if params.topics else own_items()
    expected = ["institution", *(item.name for item in items)]
    export = open_export(params.survey, expected)
    items = located(params, items, export)
    by = export.need(params.by) if params.by else export.institution() or ""
    student = params.student or export.student() or ""
    wave = export.need(params.wave) if params.wave else find_wave(export.table)
    notes = [str(notice) for notice in (*export.table.notices, *export.left_out)]
    export = without_deleted(params, export, by, student, notes)
    export = of_one_year(params, export, _after(export, wave, Problems()), notes)
    read = _read_sound(unit, export, by, partial(_read_survey, params, items, student, wave), notes)
    if params.target and read.outcome:
        problems, target = Problems(), export.need(params.target)
        refuse_leaks(read.table, target, read.outcome, read.answers, groups_of(items), problems)
        problems.raise_any()
    rule = read.outcome.rule if read.outcome else ""
    scales = list(read.answers.scales)
    design = Design(
        items, scales, params.skip, params.labels, by, student, rule, read.timed, params.drop
    )
    rows = read.rows
    if params.before:
        before = _take_before(params, unit, design, open_export(params.before, expected), notes)
        rows = pd.concat([rows, before], ignore_index=True)
        rows = rows[~rows["institution"].isin(list(unit.outcome.set_aside))]
    cautions = [] if params.points else _compare_scales(params, rows, design)
    rows = _marked_for_use(rows, design, notes)
    if not rows["used"].any():
        raise InputError(Problem(_("No response is left to score."), export.table.origin))
    return Intake(design, rows, [*read.answers.notes, *matching_notes(items)], notes, cautions)


def _compare_scales(params: SurveyParams, rows: pd.DataFrame, design: Design) -> list[str]:
    """Refuse a wave on a shorter scale, and note the universities or wave that may be on one."""
    answers, after = design.answers(rows), rows["after"].to_numpy()
    cautions = low_answers(answers, design, rows["institution"])
    if after.all():
        return cautions
    for wave, path in ((~after, params.before or params.survey), (after, params.survey)):
        refuse_shorter_scale(answers[wave], design, Place(path.name))
    waves = rows["after"].map({False: _("the earlier wave"), True: _("the later wave")})
    return cautions + low_answers(answers, design, waves)


def _take_before(
    params: SurveyParams, unit: Unit, design: Design, export: Export, notes: list[str]
) -> pd.DataFrame:
    by = design.by and (export.find(design.by) or export.institution() or export.need(design.by))
    student = export.student_like(design.student)
    notes += map(str, export.left_out)
    export = without_deleted(params, export, by, student, notes)
    export = of_one_year(params, export, np.zeros(len(export.table), bool), notes)

    def read(part: Export, institutions: pd.Series) -> _Read:
        problems, after = Problems(), np.zeros(len(institutions), bool)
        answers = design.read(part, problems, institutions)
        return _responses(part, design.items, answers, institutions, student, after, problems)

    return _read_sound(unit, export, by, read, notes).rows


def _after(export: Export, wave: str | None, problems: Problems) -> Mask:
    return read_wave(export.table, wave, problems) if wave else np.ones(len(export.table), bool)


def _read_sound(
    unit: Unit,
    export: Export,
    by: str,
    read: Callable[[Export, pd.Series], _Read],
    notes: list[str],
) -> _Read:
    table = export.table
    if not len(table):
        raise InputError(Problem(_("It holds no responses."), table.origin), *export.left_out)
    institutions = universities(export, by)
    if not by:
        return read(export, institutions)
    named = (institutions != "").to_numpy()
    if not named.all():
        message = _("Rows that name no university were left out: {count:,}.", count=(~named).sum())
        blank = Problem(message, table.place(int(named.argmin()), by))
        if not named.any():
            raise InputError(blank)
        notes.append(str(blank))
        table, institutions = table.take(named), institutions[named]

    def read_part(part: Table) -> _Read:
        rows = part.cells.index
        return read(export.take(export.table.cells.index.isin(rows)), institutions.loc[rows])

    return grouping.read_sound(unit, table, institutions, read_part)[0]


def _read_survey(
    params: SurveyParams,
    items: list[Item],
    student: str,
    wave: str | None,
    export: Export,
    institutions: pd.Series,
) -> _Read:
    table, problems = export.table, Problems()
    read = partial(
        read_answers,
        table,
        [item.column for item in items],
        problems,
        reverse=[item.column for item in items if item.reverse],
        skip=params.skip,
        labels=params.labels,
        means=True,
        senders=institutions,
        advice=_("To read the whole survey otherwise, see --points, --skip and --label."),
    )
    answers = read(points=params.points)
    ticked = _as_ticked(answers, items)
    if not params.points and mostly_on_five(table, answers, ticked, institutions, problems):
        # The scale is the majority's. On five points, the others' sixes and sevens are faults.
        answers = read(points=5)
    for column in np.array(answers.items)[np.isnan(answers.values).all(axis=0)]:
        if not problems.errors:
            problems.add(_("Nobody answered this item."), table.place(column=str(column)))
    outcome = None
    if params.target:
        outcome = read_outcome(
            table,
            export.need(params.target),
            answers.shares,
            problems,
            positive=params.positive,
            cut=params.cut,
            skip=params.skip,
        )
    after = _after(export, wave, problems)
    found = _responses(export, items, answers, institutions, student, after, problems)
    found.rows["outcome"] = outcome.yes if outcome else np.nan
    return replace(found, outcome=outcome)


def _as_ticked(answers: Answers, items: list[Item]) -> Floats:
    return np.where([i.reverse for i in items], answers.points + 1 - answers.values, answers.values)


def _responses(
    export: Export,
    items: list[Item],
    answers: Answers,
    institutions: pd.Series,
    student: str,
    after: Mask,
    problems: Problems,
) -> _Read:
    rows = identities(export, institutions, student, problems)
    problems.raise_any()
    seconds = export.seconds()
    rows["after"] = after
    rows["straight-lining"] = screening.straight_lined(_as_ticked(answers, items))
    rows["speeding"] = False if seconds is None else screening.speeding(seconds, answers.values)
    rows["duplicates"] = screening.duplicates(export, rows["person"], [institutions, rows["after"]])
    shares = pd.DataFrame(answers.shares, rows.index).add_prefix("a")
    rows = pd.concat([rows, shares], axis=1).reset_index(drop=True)
    return _Read(rows, export.table, answers, timed=seconds is not None)


def _marked_for_use(rows: pd.DataFrame, design: Design, notes: list[str]) -> pd.DataFrame:
    """The rows in an order that their content decides, which no sorting or renaming changes."""
    blank = np.isnan(design.answers(rows)).all(axis=1)
    if blank.any():
        notes.append(_("Responses with no answer were left out: {count:,}.", count=blank.sum()))
    rows = rows[~blank]
    dropped = rows[list(design.drop)].any(axis=1)
    people = pd.Series(pd.factorize(rows["person"])[0], rows.index).astype("str")
    rows = rows.assign(
        dropped=dropped,
        used=rows["after"] & ~dropped,
        person=people.where(rows["person"] != "", ""),
    )
    rows["counted"] = ~exposed(rows["used"], rows["institution"])
    if not rows["counted"].all():
        message = _(
            "The figures for all respondents leave out the universities with fewer than {count}, "
            "whose own figures would otherwise follow by subtraction.",
            count=FEWEST_STUDENTS,
        )
        notes.append(message)
    content = rows.filter(regex=r"^(institution|outcome|a\d+)$").assign(institution="")
    hashes = pd.util.hash_pandas_object(content, index=False)
    order = np.lexsort([pd.factorize(rows["institution"], sort=True)[0], hashes])
    return rows.take(order).reset_index(drop=True)
