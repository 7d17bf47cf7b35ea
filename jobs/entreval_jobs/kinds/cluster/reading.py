"""From the job's table to its students: which columns to read, and as what."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from entreval.batches.engine import Engine
from entreval.batches.files import first_rows, open_large
from entreval.batches.source import Batch, Source, source_of
from entreval.clusters.ratings import rating_cohort
from entreval.clusters.students import Cohort, attribute_cohort
from entreval.errors import InputError, Problem, Problems
from entreval.language import _
from entreval.privacy import is_personal
from entreval.recommend.choices import placed, read_choices, universities_in, without_students
from entreval.recommend.columns import STUDENT, YES_OR_NO, find_course, home_columns
from entreval.recommend.ratings import RATING, RatingColumns, enrolments_notice, find_columns
from entreval.recommend.students import OPT_OUT
from entreval.tables.headers import IDENTIFIERS
from entreval.tables.table import Table
from entreval.tables.text import key
from entreval_jobs.kinds.cluster import ClusterParams


@dataclass(frozen=True)
class Columns:
    """As the table spells them. With a `course` the table holds ratings; else attributes."""

    used: list[str]
    text: list[str]
    student: str | None
    course: str | None = None
    rating: str | None = None
    overlooked: bool = False
    """Whether no rating column was found, although another column might be it."""


def expected(params: ClusterParams) -> list[str]:
    """The headers by which to find the table, as the recommender finds the same one."""
    headers = RatingColumns(params.student_column, params.course_column, params.rating_column)
    student, *others = headers.expected
    return [student, *([params.by or "institution"] if params.holds == "attributes" else others)]


def columns_of(params: ClusterParams, table: Table) -> Columns:
    problems, named = Problems(), {}
    options = params.by, params.student_column, params.course_column, params.rating_column
    for name in (*filter(None, options), *params.nominal, *params.ignore):
        with problems.gathering():
            named[name] = table.need(name)
    problems.raise_any()
    if _holds_ratings(params, table):
        student, course, rating = find_columns(table, RatingColumns(*options[1:]))
        # Without --by, the institution shows whether two universities use one id.
        home = None if params.by else table.find("institution")
        used = list(dict.fromkeys(filter(None, [student, course, rating, home])))
        # Words such as "like" stay text, for the reader of ratings.
        words = rating and YES_OR_NO.keys() & map(key, table.texts(rating).unique())
        text = [name for name in used if words or name != rating]
        others = set(table.columns) - {student, course, *home_columns(table, params.by)}
        return Columns(used, text, student, course, rating, not rating and bool(others))
    own = named[params.student_column] if params.student_column else table.find(*STUDENT, "id")
    unused = {named[name] for name in (*params.ignore, *filter(None, [params.by]))} - {own}
    used = [name for name in table.columns if name not in {*unused, table.find(*OPT_OUT)}]
    nominal = {own, *(named[name] for name in params.nominal)}
    text = [n for n in used if n in nominal or key(n) in IDENTIFIERS or is_personal(n)]
    return Columns(used, text, own)


def _holds_ratings(params: ClusterParams, table: Table) -> bool:
    """A student comes twice beside a course or a rating, or there is nothing but those."""
    if params.holds != "auto":
        return params.holds == "ratings"
    if params.course_column or params.rating_column:
        return True
    student = table.find(params.student_column) if params.student_column else table.find(*STUDENT)
    course = find_course(table)
    if not student or not (course or table.find("rating")):
        return False
    homes = home_columns(table, params.by)
    bare = course and {student, course, table.find(*RATING), *homes}.issuperset(table.columns)
    return bool(bare or table.cells.duplicated([student, *homes]).any())


def _hashes(columns: list[str], batch: Batch[Table]) -> pd.Series:
    return pd.util.hash_pandas_object(batch.rows.cells[columns], index=False)


def _deleted(params: ClusterParams, columns: Columns) -> pd.DataFrame | None:
    """The choices of the students to drop, if there are any and the table has ids."""
    choices = read_choices(params.choices, params.student_column, params.by)
    gone = choices[choices.choice == "deleted"]
    return gone if len(gone) and columns.student else None


def without_deleted(params: ClusterParams, table: Table, columns: Columns) -> Table:
    if (gone := _deleted(params, columns)) is None:
        return table
    gone, notices = placed(gone, universities_in(table, params.by), table.origin)
    table = replace(table, notices=(*table.notices, *notices))
    return without_students(table, gone, str(columns.student), params.by)


def _universities(by: str | None, batch: Batch[Table]) -> set[str]:
    return universities_in(batch.rows, by)


def typed(table: Table, columns: Columns) -> Table:
    """The columns in use, as numbers or text. A word among numbers is an error."""
    frame = table.frame(columns.used, text=_as_text(table, columns), strict=True)
    return replace(table, cells=frame.set_axis(table.cells.index), typed=True)


def _as_text(table: Table, columns: Columns) -> list[str]:
    return [] if table.typed else columns.text


def in_memory(table: Table, columns: Columns) -> Cohort:
    """The students of a `typed` table."""
    return _cohort(source_of([Batch(0, len(table), table)]), table, columns)


def in_batches(params: ClusterParams, engine: Engine, folder: Path) -> Cohort:
    top = first_rows(params.table, expected(params))
    columns = columns_of(params, top)
    gone, homes = _deleted(params, columns), home_columns(top, params.by)
    in_doubt = params.holds == "auto" and not columns.course and find_course(top)
    extra = [h for h in homes if h not in columns.used] if gone is not None or in_doubt else []
    read = replace(columns, used=columns.used + extra, text=columns.text + extra)
    table = open_large(
        params.table,
        folder / "table.parquet",
        columns=read.used,
        text=_as_text(top, read),
        expect=expected(params),
        strict=True,
    )
    rows = table.source(engine, read.used)
    if in_doubt and columns.student and len(table) > len(top):
        # Ratings that are sorted by course repeat no student until far below the top.
        students = rows.map(partial(_hashes, [columns.student, *homes]))
        if not pd.concat(students).is_unique:
            return in_batches(params.model_copy(update={"holds": "ratings"}), engine, folder)
    layout = replace(table.layout, cells=table.layout.cells[columns.used])
    if gone is not None:
        universities = set[str]().union(*rows.map(partial(_universities, params.by)))
        gone, notices = placed(gone, universities, layout.origin)
        layout = replace(layout, notices=(*layout.notices, *notices))
        student = str(columns.student)
        rows = rows.keeping(partial(without_students, gone=gone, student=student, by=params.by))
    return _cohort(rows, layout, columns)


def _cohort(rows: Source[Table], layout: Table, columns: Columns) -> Cohort:
    if not rows.size:
        raise InputError(Problem(_("It has a header, but no students."), layout.origin))
    if columns.overlooked:
        layout = replace(layout, notices=(*layout.notices, enrolments_notice(layout.origin)))
    if columns.course:
        chosen = RatingColumns(columns.student, columns.course, columns.rating)
        return rating_cohort(rows, layout, chosen)
    return attribute_cohort(rows, layout, columns.student, columns.text)
