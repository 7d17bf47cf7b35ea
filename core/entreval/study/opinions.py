"""Reading the leaves that people answer on: reviewers' grades, and students' survey items."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from entreval.arrays import Floats, Integers, Mask
from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import _
from entreval.scoring.grades import GRADES
from entreval.study import limits
from entreval.study.experts import find_nodes
from entreval.study.indicators import match_headers, repeats
from entreval.study.model import Answers, Year
from entreval.study.register import unknown_institution
from entreval.study.scheme import Origin, Scheme
from entreval.study.settings import Settings
from entreval.study.years import UNDATED, read_years, year_of
from entreval.surveys.answers import read_answers, read_grades
from entreval.surveys.exports import Export, export_of
from entreval.tables.table import Table
from entreval.tables.text import key, listed

REVIEW_HEADERS = ("institution", "code", "reviewer", "grade")
_INSTITUTION_NAMES = ("institution name", "院校名称", "学校名称", "高校名称")


@dataclass(frozen=True)
class Responses:
    """A row for each respondent and a column for each of `leaves`, before they join a year."""

    origin: Origin
    leaves: Sequence[int]
    scores: Floats
    not_applicable: Mask
    years: Integers
    institutions: Integers
    """Each respondent's position in that year's roster; -1 if the row is not to be used."""
    place: Place

    def answers(self, year: int, size: int, leaves: Sequence[int]) -> Answers:
        """That year's answers on these leaves, sorted so that row order leaves no trace."""
        columns = [self.leaves.index(leaf) for leaf in leaves]
        rows = np.flatnonzero((self.years == year) & (self.institutions >= 0))
        scores, owners = self.scores[rows][:, columns], self.institutions[rows]
        not_applicable = np.zeros((size, len(columns)), bool)
        marked, marked_columns = np.nonzero(self.not_applicable[rows][:, columns])
        not_applicable[owners[marked], marked_columns] = True
        some = ~np.isnan(scores).all(axis=1)
        scores, owners = scores[some], owners[some]
        order = np.lexsort((*np.nan_to_num(scores, nan=255).astype(np.uint8).T, owners))
        starts = np.searchsorted(owners[order], np.arange(size + 1))
        return Answers(self.origin, leaves, scores[order], starts, not_applicable, self.place)


def read_reviews(
    table: Table, scheme: Scheme, settings: Settings, years: Mapping[int, Year], problems: Problems
) -> Responses:
    code = settings.find(table, "code") or table.find("指标名称") or settings.need(table, "code")
    grade = settings.need(table, "grade")
    dated, owners = _owners(table, settings.find(table, "institution"), settings, years, problems)
    scores = 25 * (read_grades(table, grade, problems) - 1)
    meanings = pd.Series(scores).groupby(table.texts(grade).array).first().dropna()
    if not set(meanings.index) <= {*GRADES, *map(_, GRADES)}:
        read = [f"{word} = {score:g}" for word, score in meanings.sort_values().items()]
        problems.notice(
            _("Grades were read as: {reading}.", reading=listed(read, 12)), table.origin
        )
    nodes = find_nodes(table, code, np.arange(len(table)), scheme, problems)
    leaves = np.array([scheme.leaf_index.get(node.code, -1) for node in scheme.nodes])[nodes]
    for row in np.flatnonzero((leaves < 0) & (nodes > 0))[:200].tolist():
        message = _("This is a branch. Grade the indicators under it.")
        problems.add(message, table.place(row, code))

    # A row that names no reviewer is a respondent of its own.
    reviewers = -1 - np.arange(len(table))
    if reviewer := settings.find(table, "reviewer"):
        named = table.identifiers(reviewer, problems, required=False)
        reviewers = np.where(named != "", pd.factorize(named)[0], reviewers)
    visits = pd.DataFrame({"year": dated, "owner": owners, "reviewer": reviewers})
    respondents = visits.groupby(list(visits), sort=False).ngroup().to_numpy()
    usable = np.flatnonzero((leaves >= 0) & (owners >= 0))
    judged, columns = np.unique(leaves[usable], return_inverse=True)
    shape = (respondents.max() + 1, len(judged))
    limits.check(shape[0] * shape[1], limits.FIGURES, _("figures"), table.origin)
    cells = respondents[usable] * len(judged) + columns
    for at, earlier in repeats(cells):
        message = _(
            "This reviewer also grades the same indicator of this institution on row {row}. "
            "Keep one of the two.",
            row=table.place(usable[earlier]).row,
        )
        problems.add(message, table.place(usable[at]))
    grid, not_applicable = np.full(shape, np.nan), np.zeros(shape, bool)
    grid.flat[cells] = scores[usable]
    if any(scheme.leaves[leaf].allow_na for leaf in judged):
        not_applicable.flat[cells] = table.parse(grade).not_applicable[usable]
    first = np.unique(respondents, return_index=True)[1]
    return Responses(
        "judged", judged.tolist(), grid, not_applicable, dated[first], owners[first], table.origin
    )


def read_survey(
    table: Table, scheme: Scheme, settings: Settings, years: Mapping[int, Year], problems: Problems
) -> Responses | None:
    """The items that score a leaf; None if the survey has no such item."""
    export = export_of(table)
    table = export.table
    leaves = {leaf.code: leaf for leaf in scheme.leaves}
    headed = match_headers(table.columns, leaves, settings)
    found = {code: headed.get(code) or _asked(export, code, settings) for code in leaves}
    items = {code: column for code, column in found.items() if column}
    unasked = [code for code in leaves if leaves[code].source == "surveyed" and code not in items]
    if unasked:
        message = _(
            "No question is matched to {codes}. In study.toml, under [columns], give each its "
            'question\'s number or header, as in "{code}" = "3".',
            codes=listed(unasked),
            code=unasked[0],
        )
        problems.notice(message, table.origin)
    elif not items:
        message = _(
            "No question is matched to an indicator, so this survey adds nothing to the scores. "
            'If one should count, name it in study.toml under [columns], as in B3 = "3".'
        )
        problems.notice(message, table.origin)
    if not items:
        return None
    problems.notices += export.left_out
    if not len(table):
        raise InputError(
            *export.left_out, Problem(_("It has a header, but no rows."), table.origin)
        )
    columns = list(items.values())
    reverse = [items.get(name) or export.need(name) for name in settings.reversed_items]
    answers = read_answers(
        table,
        columns,
        problems,
        points=settings.survey_points,
        reverse=reverse,
        labels=settings.labels,
    )
    for note in answers.notes:
        problems.notice(note, table.origin)
    institution = settings.find(table, "institution") or export.institution()
    dated, owners = _owners(table, institution, settings, years, problems)
    not_applicable = np.zeros(answers.values.shape, bool)
    for at, (code, column) in enumerate(items.items()):
        if leaves[code].allow_na:
            not_applicable[:, at] = table.parse(column).not_applicable
    surveyed = [scheme.leaf_index[code] for code in items]
    return Responses(
        "surveyed", surveyed, 100 * answers.shares, not_applicable, dated, owners, table.origin
    )


def _asked(export: Export, code: str, settings: Settings) -> str | None:
    """The question that carries this code. A code such as `3` is not taken for question 3."""
    names = settings.headers(code) or ([code] if code[0].isalpha() and code[0] not in "Qq" else [])
    return next(filter(None, map(export.find, names)), None)


def _owners(
    table: Table,
    column: str | None,
    settings: Settings,
    years: Mapping[int, Year],
    problems: Problems,
) -> tuple[Integers, Integers]:
    """Each row's year, and its institution's position in that year's roster.

    Rows with no year belong to the year that is graded.
    """
    column = column or table.find(*_INSTITUTION_NAMES) or settings.need(table, "institution")
    year_column = settings.find(table, "year")
    if year_column and not (table.texts(year_column).str.len() > 3).any():
        year_column = None  # a student's year of study
    dated, labels = read_years(table, year_column, problems)
    if not labels or UNDATED in years:
        if len(labels) > 1:
            message = _("This table covers several years, but indicators has no year column.")
            problems.add(message, table.origin)
        named = year_of(settings.year or "") or UNDATED
        dated[:] = named if named in years else max(years)
    codes, given = pd.factorize(table.identifiers(column, problems))
    known = known_institutions(years.values())
    ids = [known.get(name) or known.get(key(name)) or "" for name in given.tolist()]
    unknown = [at for at, name in enumerate(given.tolist()) if name and not ids[at]]
    for count, at in enumerate(unknown[:200]):
        # Finding the nearest code is slow, and a few examples show what went wrong.
        offered = list(filter(None, known.values())) if count < 10 else []
        place = table.place(int(np.argmax(codes == at)), column)
        problems.add(unknown_institution(given[at], offered), place)
    owners = np.full(len(table), -1)
    for year, data in years.items():
        owners = np.where(dated == year, data.roster.positions(ids)[codes], owners)
    unused = np.flatnonzero((owners < 0) & np.array([bool(i) for i in ids])[codes])
    if len(unused):
        message = _(
            "{count:,} rows, from this one on, were left out: indicators has no row for their "
            "institution in their year.",
            count=len(unused),
        )
        problems.notice(message, table.place(unused[0]))
    return dated, owners


def known_institutions(years: Iterable[Year]) -> dict[str, str | None]:
    """Each code, and each name or other spelling that can mean one institution alone."""
    rosters = [year.roster for year in years]
    pairs = {pair for roster in rosters for pair in zip(roster.ids, roster.names, strict=True)}
    known: dict[str, str | None] = {}
    for institution, name in pairs:
        for spelling in filter(None, (key(institution), key(name))):
            known[spelling] = (
                institution if known.get(spelling, institution) == institution else None
            )
    return known | {institution: institution for institution, _name in pairs}
