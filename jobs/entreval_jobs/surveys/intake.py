"""From a survey's files to a frame of checked responses."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import _
from entreval.surveys import screening
from entreval.surveys.answers import Answers, read_answers
from entreval.surveys.exports import Export, looks_personal, open_export, publishable, without_skips
from entreval.surveys.leaks import refuse_leaks
from entreval.surveys.outcome import Outcome, read_outcome
from entreval.surveys.topics import Item, groups_of, locate, read_topics
from entreval.surveys.waves import find_wave, read_wave
from entreval.tables.table import Table
from entreval.tables.text import listed
from entreval_jobs import grouping
from entreval_jobs.surveys.design import Design
from entreval_jobs.surveys.params import SurveyParams
from entreval_jobs.surveys.scales import mostly_on_five, refuse_shorter_scale, refuse_six_points
from entreval_jobs.unit import Unit


@dataclass(frozen=True)
class Intake:
    """`reading` says how the answers were read; `notes` what was left out."""

    design: Design
    rows: pd.DataFrame
    reading: list[str]
    notes: list[str]
    outcome_assumed: bool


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
    items = _located(params, items, export)
    by = export.need(params.by) if params.by else export.institution() or ""
    student = params.student or export.student() or ""
    notes = [str(notice) for notice in export.table.notices]
    read = _read_sound(unit, export, by, partial(_read_survey, params, items, student), notes)
    if not params.points and 6 not in params.skip:
        refuse_six_points(read.table, read.answers)
    if params.target and read.outcome:
        problems, target = Problems(), export.need(params.target)
        refuse_leaks(read.table, target, read.outcome, read.answers, groups_of(items), problems)
        problems.raise_any()
    rule = read.outcome.rule if read.outcome else ""
    notes += _pooled_years(read)
    scales = list(read.answers.scales)
    design = Design(
        items, scales, params.skip, params.labels, by, student, rule, read.timed, params.drop
    )
    rows = read.rows
    if params.before:
        earlier = open_export(params.before, expected)
        column = by and (earlier.find(by) or earlier.institution() or earlier.need(by))
        before = _read_sound(unit, earlier, column, partial(_read_before, design), notes)
        rows = pd.concat([rows, before.rows], ignore_index=True)
        rows = rows[~rows["institution"].isin(list(unit.outcome.set_aside))]
    if not params.points:
        place = Place((params.before or params.survey).name)
        refuse_shorter_scale(design.answers(rows[~rows["after"]]), design, place)
    rows = _marked_for_use(rows, design, notes)
    if not rows["used"].any():
        raise InputError(Problem(_("No response is left to score."), export.table.origin))
    assumed = bool(read.outcome and read.outcome.assumed)
    return Intake(design, rows, [*read.answers.notes, *_renamed(items)], notes, assumed)


def _located(params: SurveyParams, items: list[Item], export: Export) -> list[Item]:
    """The items with their columns, topic by topic: the order in which a model takes them."""
    if not params.topics and not any(export.find(n) for i in items for n in (i.name, *i.aliases)):
        message = _(
            "No column is headed {first} to {last}, as in entreval's own questionnaire. "
            "Give --topics a table with the columns item and topic.",
            first=items[0].name,
            last=items[-1].name,
        )
        raise InputError(Problem(message, export.table.origin))
    items = locate([items[at] for group in groups_of(items).values() for at in group], export)
    named = {item.name: item.column for item in items}
    names = [
        n for text in params.reverse for n in ([text] if export.find(text) else text.split(","))
    ]
    turned = {named.get(name) or export.need(name) for name in names}
    if strangers := sorted(turned - set(named.values())):
        raise InputError(_("“{name}” is to be reversed, but is in no topic.", name=strangers[0]))
    return [replace(item, reverse=item.reverse or item.column in turned) for item in items]


def _renamed(items: list[Item]) -> list[str]:
    """A note on the built-in factors whose columns do not carry their codes."""
    pairs = [
        f"{i.column} = {i.name} {i.label}"
        for i in items
        if i.aliases and i.label and i.name not in i.column
    ]
    return [_("Columns were matched as: {columns}.", columns=listed(pairs, 23))] if pairs else []


def _pooled_years(read: _Read) -> list[str]:
    """A note if the responses that are scored together come from several years."""
    if not (column := read.table.find("year")):
        return []
    scored = read.table.texts(column)[read.rows["after"].to_numpy()].drop_duplicates()
    years = sorted(scored[scored.str.match(r"(19|20)\d\d")])
    message = _(
        "Responses of {years} are scored together. To score the later of two years alone, "
        "and see the change, give --wave {column}.",
        years=listed(years),
        column=column,
    )
    return [message] if len(years) > 1 else []


def universities(table: Table, by: str) -> pd.Series:
    """Each row's university; "" if it names none."""
    institutions = without_skips(grouping.institutions_of(table, by, required=False))
    if looks_personal(institutions.drop_duplicates()).any():
        message = _("This column holds personal data, which goes into no result.")
        raise InputError(Problem(message, table.place(column=by)))
    return institutions


def _read_sound(
    unit: Unit,
    export: Export,
    by: str,
    read: Callable[[Export, pd.Series], _Read],
    notes: list[str],
) -> _Read:
    table = export.table
    if not len(table):
        raise InputError(Problem(_("It holds no responses."), table.origin))
    if not by:
        return read(export, pd.Series("", table.cells.index, "str"))
    institutions = universities(table, by)
    named = (institutions != "").to_numpy()
    if not named.all():
        message = _("Rows that name no university were left out: {count:,}.", count=(~named).sum())
        blank = Problem(message, table.place(int(named.argmin()), by))
        if not named.any():
            raise InputError(blank)
        notes.append(str(blank))
        table, institutions = table.take(named), institutions[named]

    def read_part(part: Table) -> _Read:
        return read(export.cut_to(part), institutions.loc[part.cells.index])

    return grouping.read_sound(unit, table, institutions, read_part)[0]


def _read_survey(
    params: SurveyParams, items: list[Item], student: str, export: Export, institutions: pd.Series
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
        advice=_("To read the whole survey otherwise, see --points, --skip and --label."),
    )
    answers = read(points=params.points)
    if not params.points and mostly_on_five(table, answers, institutions, problems):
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
    wave = export.need(params.wave) if params.wave else find_wave(table)
    after = pd.Series(read_wave(table, wave, problems) if wave else True, table.cells.index)
    found = _responses(export, items, answers, institutions, student, after, problems)
    found.rows["outcome"] = outcome.yes if outcome else np.nan
    return replace(found, outcome=outcome)


def _read_before(design: Design, export: Export, institutions: pd.Series) -> _Read:
    problems, after = Problems(), pd.Series(False, institutions.index)
    answers, student = design.read(export, problems), export.student_like(design.student)
    return _responses(export, design.items, answers, institutions, student, after, problems)


def _responses(
    export: Export,
    items: list[Item],
    answers: Answers,
    institutions: pd.Series,
    student: str,
    after: pd.Series,
    problems: Problems,
) -> _Read:
    rows = identities(export, institutions, student, problems)
    problems.raise_any()
    reverse = np.array([item.reverse for item in items])
    as_ticked = np.where(reverse, answers.points + 1 - answers.values, answers.values)
    seconds = export.seconds()
    rows["after"] = after
    rows["straight-lining"] = screening.straight_lined(as_ticked)
    rows["speeding"] = False if seconds is None else screening.speeding(seconds, answers.values)
    rows["duplicates"] = screening.duplicates(export, rows["person"], [institutions, after])
    shares = pd.DataFrame(answers.shares, rows.index).add_prefix("a")
    rows = pd.concat([rows, shares], axis=1).reset_index(drop=True)
    return _Read(rows, export.table, answers, timed=seconds is not None)


def identities(
    export: Export, institutions: pd.Series, student: str, problems: Problems
) -> pd.DataFrame:
    """Who gave each response. Only `person` may be personal, and it goes into no file."""
    table = export.table
    rows = pd.DataFrame({"institution": institutions, "row": table.cells.index})
    rows[["response", "student", "person"]] = ""
    if response := export.response():
        rows["response"] = publishable(table.texts(response))
    if student:
        private = export.personal.find(student)
        source, column = (export.personal, private) if private else (table, export.need(student))
        rows["person"] = without_skips(source.identifiers(column, problems, required=False))
        rows["student"] = "" if private else publishable(rows["person"])
    return rows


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
    content = rows.filter(regex=r"^(institution|outcome|a\d+)$").assign(institution="")
    hashes = pd.util.hash_pandas_object(content, index=False)
    order = np.lexsort([pd.factorize(rows["institution"], sort=True)[0], hashes])
    return rows.take(order).reset_index(drop=True)
