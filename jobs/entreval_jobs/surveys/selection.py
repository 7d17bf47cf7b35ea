"""Which of a file's responses a job reads: one year's, and no deleted student's."""

import numpy as np
import pandas as pd

from entreval.arrays import Integers, Mask
from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import _
from entreval.recommend.choices import placed, read_choices, without_students
from entreval.study.years import UNDATED, read_years, year_of
from entreval.surveys.exports import Export
from entreval.tables.table import Table
from entreval_jobs.surveys.identities import people, universities
from entreval_jobs.surveys.params import SurveyParams


def without_deleted(
    params: SurveyParams, export: Export, by: str, student: str, notes: list[str]
) -> Export:
    choices = read_choices(params.choices, None, by)
    gone = choices[choices["choice"] == "deleted"]
    if gone.empty or not student:
        return export
    homes, students = universities(export, by), people(export, student, Problems())
    gone, notices = placed(gone, set(homes.unique()) - {""}, export.table.origin)
    notes += map(str, notices)
    who = Table(pd.DataFrame({"institution": homes, "student": students}))
    kept = without_students(who, gone, "student", "institution")
    return export.take(who.cells.index.isin(kept.cells.index))


def of_one_year(params: SurveyParams, export: Export, after: Mask, notes: list[str]) -> Export:
    """The year that is scored, and of the rows from before a course, the last year up to it."""
    table, named = export.table, year_of(params.year or "")
    column = table.find("year")
    years = read_years(table, column, Problems())[0]
    if params.year == "all" or not (named or years.any()):
        return export
    kept, place = np.ones(len(table), bool), table.place(column=column or "")
    scored = _scored_year(years[after], named, place) if after.any() else named
    for wave in (after, ~after):
        found = sorted(set(years[wave].tolist()) - {UNDATED})
        if len(found) > 1:
            reached = [year for year in found if not scored or year <= scored]
            kept[wave] = years[wave] == max(reached, default=found[0])
    if not kept.all():
        message = _(
            "Only {year} is read. Responses of other years were left out: {count:,}. "
            "See --year to read another year, or all.",
            year=years[kept].max(),
            count=(~kept).sum(),
        )
        notes.append(str(Problem(message, place)))
    return export.take(kept)


def _scored_year(years: Integers, named: int | None, place: Place) -> int:
    found, counts = np.unique(years[years != UNDATED], return_counts=True)
    if named and named not in found:
        raise InputError(Problem(_("No response is dated {year}.", year=named), place))
    if not named and len(found) > 1 and counts[-1] < counts[-2] / 2:
        message = _(
            "The latest year, {year}, has under half the responses of the one before. "
            "Name the year to score with --year.",
            year=found[-1],
        )
        raise InputError(Problem(message, place))
    return named or int(found.max(initial=UNDATED))
