"""The job's tables: whole, or as one university's rows that still know their places in the file."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd

from entreval.errors import Place, Problem, Problems
from entreval.language import _
from entreval.recommend.choices import placed, read_choices, universities_in
from entreval.recommend.columns import STUDENT, coded, keyed
from entreval.recommend.ratings import RatingColumns, find_columns
from entreval.recommend.records import Records, read_records
from entreval.tables.reading import open_table
from entreval.tables.table import Table
from entreval_jobs import grouping
from entreval_jobs.kinds.recommend import RecommendParams
from entreval_jobs.results import write_json
from entreval_jobs.unit import Unit

_ROW = " row"  # headers are tidied, so none starts with a space
_CHOICES = "choices.arrow"
_Tables = tuple[Table, Table | None, Table | None]
"""Ratings, students and courses."""


def columns_of(params: RecommendParams) -> RatingColumns:
    return RatingColumns(params.student_column, params.course_column, params.rating_column)


def _tables(params: RecommendParams) -> _Tables:
    def opened(path: Path | None, *expected: str | None) -> Table | None:
        return None if path is None else open_table(path, expect=list(filter(None, expected)))

    ratings = open_table(params.ratings, expect=columns_of(params).expected)
    find_columns(ratings, columns_of(params))
    return (
        ratings,
        opened(params.students, params.student_column, "student", params.by),
        opened(params.courses, params.course_column, "course", "category", "prerequisites"),
    )


def _choices(params: RecommendParams, tables: _Tables) -> tuple[pd.DataFrame, list[Problem]]:
    choices, notices = read_choices(params.choices, params.student_column, params.by), []
    for table in tables[:2]:
        if table and len(choices):
            choices, found = placed(choices, universities_in(table, params.by), table.origin)
            notices += found
    return choices, notices


def _records(params: RecommendParams, tables: _Tables, choices: pd.DataFrame) -> Records:
    return read_records(
        *tables,
        columns_of(params),
        attributes=params.attributes,
        opted_out=choices.student[choices.choice == "opted-out"],
        deleted=choices.student[choices.choice == "deleted"],
    )


def _memberships(table: Table, student: str | None, by: str) -> pd.DataFrame:
    """Each distinct `student, institution` of the table. Its faults are reported elsewhere."""
    who, students = coded(table, keyed(table, student, STUDENT), Problems())
    where, institutions = coded(table, by, Problems())
    who, where = np.divmod(pd.unique(who * np.int64(len(institutions)) + where), len(institutions))
    return pd.DataFrame({"student": students[who], "institution": institutions[where]})


def _homes(params: RecommendParams, tables: _Tables) -> pd.Series:
    """The university of each student for whom a table's `institution` column names one."""
    homes = pd.Series([], pd.Index([], dtype="str"), "str")
    for table in tables[:2]:
        if table and (column := table.find("institution")):
            named = _memberships(table, params.student_column, column).set_index("student")
            homes = pd.concat([homes, named.institution[named.institution != ""]])
    return homes[~homes.index.duplicated()]


def whole(params: RecommendParams) -> tuple[Records, pd.Series]:
    """Everyone's records, and each student's university where the tables name it."""
    tables = _tables(params)
    choices, notices = _choices(params, tables)
    homes = _homes(params, tables)
    home = homes.reindex(choices.student, fill_value="").to_numpy()
    theirs = (choices.institution == "") | (home == "") | (choices.institution == home)
    records = _records(params, tables, choices[theirs])
    records = replace(records, notices=(*records.notices, *notices))
    return records, homes.reindex(records.ratings.students, fill_value="")


def split(params: RecommendParams, by: str, unit: Unit) -> list[Problem]:
    """Leave each university its rows. Returns the notices about the files as wholes."""
    (ratings, students, courses), problems = _tables(params), Problems()
    choices, of_choices = _choices(params, (ratings, students, courses))
    if len(choices):
        choices.reset_index(drop=True).to_feather(unit.scratch(_CHOICES))
    institutions = grouping.institutions_of(ratings, by)
    _leave(unit, ratings, institutions, "rows")
    if students is not None and students.find(by):
        theirs = grouping.institutions_of(students, by)
        for institution in sorted(set(theirs.unique()) - set(institutions.unique())):
            unit.set_aside(institution, _("It has students, but no ratings to learn from."))
        cells = students.cells.drop(columns=students.need(by))
        _leave(unit, replace(students, cells=cells), theirs, "students")
    elif students is not None:
        ids = students.identifiers(keyed(students, params.student_column, STUDENT), problems)
        problems.raise_any()
        rows = pd.DataFrame({"student": ids.array, "at": np.arange(len(ids))})
        rows = rows.merge(_memberships(ratings, params.student_column, ratings.need(by)))
        _leave(unit, students.take(rows["at"].to_numpy()), rows.institution, "students")
        message = _(
            "It has no column {column}, so students were matched by id alone, and those with no "
            "ratings were left out.",
            column=by,
        )
        problems.notice(message, students.origin)
    if courses is not None and courses.find(by):
        _leave(unit, courses, grouping.institutions_of(courses, by, required=False), "courses")
    elif courses is not None:
        _leave(unit, courses, pd.Series([""] * len(courses)), "courses")
    of_files = [
        notice for table in (ratings, students, courses) if table for notice in table.notices
    ]
    return [*of_files, *of_choices, *problems.notices]


def _leave(unit: Unit, table: Table, institutions: pd.Series, name: str) -> None:
    # A category column would carry every university's values into each one's part.
    plain = dict.fromkeys(table.cells.select_dtypes("category"), "str")
    grouping.split(unit, institutions, table.cells.astype(plain).reset_index(names=_ROW), name)
    layout = {name: getattr(table, name) for name in ("headers", "positions", "separator", "typed")}
    write_json(layout | {"origin": asdict(table.origin)}, unit.scratch(f"{name}.layout.json"))


def _own_table(unit: Unit, name: str) -> Table | None:
    """This unit's university's rows, with those that name no university."""
    file = f"{name}.arrow"
    parts = [
        pd.read_feather(grouping.earlier_of(unit, owner, file), use_threads=False)
        for owner in (unit.key, "")
        if grouping.has_of(unit, owner, file)
    ]
    if not parts:
        return None
    layout = unit.earlier_json(f"{name}.layout.json")
    cells = pd.concat(parts).set_index(_ROW).rename_axis(None)
    return Table(cells, **layout | {"origin": Place(**layout["origin"])})


def own(params: RecommendParams, unit: Unit) -> Records:
    """This unit's university's records. A course that names no university is offered by all."""
    ratings, students, courses = (_own_table(unit, n) for n in ("rows", "students", "courses"))
    assert ratings is not None
    tables, choices = (ratings, students, courses), read_choices(None, None, None)
    if unit.has(_CHOICES):
        choices = pd.read_feather(unit.earlier(_CHOICES), use_threads=False)
        # `by` may name a faculty, say, while the choices name its university.
        home = _homes(params, tables).reindex(choices.student, fill_value="").to_numpy()
        choices = choices[choices.institution.isin(["", unit.key]) | (choices.institution == home)]
    return _records(params, tables, choices)
