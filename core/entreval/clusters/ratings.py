"""A long table of ratings, in any order and of any size, as a sparse row for each student.

Rows are dealt into buckets by a hash of the student, so that a bucket holds all of a student's
ratings in the file's order. The recommender's reader then reads each bucket, once.
"""

from __future__ import annotations

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array

from entreval.batches.conversion import ROW_NUMBER
from entreval.batches.source import Arrays, Batch, Source, source_of
from entreval.clusters.points import Points, from_arrays
from entreval.clusters.students import Cohort, Feature, Students
from entreval.errors import InputError, Problem, Problems
from entreval.language import _
from entreval.recommend.columns import coded
from entreval.recommend.ratings import RatingColumns, read_ratings, repeats_notice, with_values
from entreval.tables.table import Table

BUCKET_ROWS = 2**19


@dataclass(frozen=True)
class CourseSpace:
    """A coordinate for each course, which is 0 where it was not rated.

    No rating may be 0 too: a dislike becomes −1, and a scale that reaches 0 is moved up by `shift`.
    """

    columns: RatingColumns
    courses: Sequence[str]
    feedback: str
    shift: float = 0.0

    @property
    def features(self) -> list[Feature]:
        offset, scale = (0.5, 0.5) if self.feedback == "likes" else (-self.shift, 1.0)
        return [Feature(course, offset=offset, scale=scale) for course in self.courses]

    @property
    def headers(self) -> list[str]:
        return self.columns.expected

    def place(self, table: Table) -> Students:
        ratings = read_ratings(table, self.columns)
        # The reader takes a column of blanks for enrolments, each of which would be a rating of 1.
        if ratings.feedback == "enrolments" != self.feedback:
            cells = table.parse(table.need(str(self.columns.rating)))
            if np.isnan(cells.values).all() and not cells.faults:
                raise InputError(Problem(_("It holds no ratings."), table.origin))
        return self.aligned(ratings.students.tolist(), ratings.courses.tolist(), ratings.matrix)

    def aligned(self, students: list[str], courses: list[str], matrix: csr_array) -> Students:
        """From a matrix over other `courses`, of which those that are not ours are dropped."""
        at = pd.Index(self.courses).get_indexer(courses).astype(np.int32)[matrix.indices]
        values = matrix.data + np.float32(self.shift)
        if self.feedback != "ratings":
            values = np.where((values > 0) | (self.feedback == "enrolments"), 1, -1)
        values = np.where(at < 0, 0, values).astype(np.float32)
        shape = len(students), len(self.courses)
        x = csr_array((values, np.maximum(at, 0), matrix.indptr.copy()), shape)
        x.eliminate_zeros()
        ids = pd.Series(students, dtype="str", name="student")
        return Students(ids, Points(x, np.ones(len(ids))), with_values(x, np.ones(x.nnz)))


@dataclass(frozen=True)
class _Contents:
    bucket: int
    students: int
    courses: list[str]
    feedback: str
    lowest: float
    repeats: int


def rating_cohort(rows: Source[Table], layout: Table, columns: RatingColumns) -> Cohort:
    """`columns` names the student's column as `layout` spells it."""
    if not rows.size:
        raise InputError(Problem(_("It holds no ratings."), layout.origin))
    count = -(-rows.size // BUCKET_ROWS)
    dealt = list(rows.map(partial(_deal, str(columns.student), count, rows.engine.folder)))
    filled = np.flatnonzero(sum(sizes for sizes, _file in dealt)).tolist()
    files = [file for _sizes, file in dealt]
    empty = replace(layout, cells=layout.cells.iloc[:0], notices=())
    listed = source_of([Batch(bucket, 1, files) for bucket in filled], rows.engine)
    buckets = listed.through(partial(_read_bucket, empty, columns)).stored()
    contents = list(buckets.map(_contents))
    space = _space_of(contents, columns)
    edges = list(accumulate((each.students for each in contents), initial=0))
    starts = {each.bucket: start for each, start in zip(contents, edges, strict=False)}
    students = replace(buckets.split(partial(_students, space, starts)), size=edges[-1])
    notices = list(layout.notices)
    if repeats := sum(each.repeats for each in contents):
        notices.append(repeats_notice(repeats, layout.origin))
    return Cohort(students, space, notices)


def _space_of(contents: Sequence[_Contents], columns: RatingColumns) -> CourseSpace:
    courses = sorted({course for each in contents for course in each.courses})
    kinds = {each.feedback for each in contents}
    feedback = next(kind for kind in ("ratings", "likes", "enrolments") if kind in kinds)
    lowest = min(each.lowest for each in contents)
    shift = 1 - lowest if feedback == "ratings" and lowest <= 0 else 0.0
    return CourseSpace(columns, courses, feedback, shift)


def _deal(student: str, count: int, folder: Path | None, batch: Batch[Table]) -> tuple[Any, Any]:
    """The batch's rows in each bucket, and an Arrow file with a record batch for each."""
    problems = Problems()
    codes, names = coded(batch.rows, student, problems)
    problems.raise_any()
    buckets = (pd.util.hash_array(names.to_numpy(object), categorize=False) % count)[codes]
    order = np.argsort(buckets.astype(np.min_scalar_type(count)), kind="stable")
    cells = pa.Table.from_pandas(batch.rows.cells.reset_index(names=ROW_NUMBER), nthreads=1)
    (rows,) = cells.take(order).combine_chunks().to_batches()
    sizes, sink = np.bincount(buckets.astype(np.intp), minlength=count), pa.BufferOutputStream()
    with pa.ipc.new_file(sink, rows.schema) as writer:
        for end, size in zip(sizes.cumsum().tolist(), sizes.tolist(), strict=True):
            writer.write_batch(rows.slice(end - size, size))
    if folder is None:
        return sizes, sink.getvalue()
    with tempfile.NamedTemporaryFile(suffix=".arrow", dir=folder, delete=False) as file:
        file.write(sink.getvalue())
    return sizes, file.name


def _read_bucket(layout: Table, columns: RatingColumns, batch: Batch[list[Any]]) -> Arrays:
    pieces = []
    for file in batch.rows:
        with pa.input_stream(file) as stream:
            piece = pa.ipc.open_file(stream).get_batch(batch.start)
        pieces.append(piece.to_pandas(use_threads=False))
    table = replace(layout, cells=pd.concat(pieces).set_index(ROW_NUMBER))
    ratings = read_ratings(table, columns)
    about = {
        "students": len(ratings.students),
        "courses": ratings.courses.tolist(),
        "feedback": ratings.feedback,
        "lowest": float(ratings.matrix.data.min()),
        "repeats": ratings.repeats,
    }
    points = Points(ratings.matrix, np.ones(len(ratings.students)))
    return {**points.arrays(), "about": _packed(about), "ids": _packed(ratings.students.tolist())}


def _packed(content: object) -> Any:
    return np.frombuffer(json.dumps(content).encode(), np.uint8)


def _contents(batch: Batch[Arrays]) -> _Contents:
    return _Contents(batch.start, **json.loads(batch.rows["about"].tobytes()))


def _students(
    space: CourseSpace, starts: dict[int, int], batch: Batch[Arrays]
) -> list[Batch[Students]]:
    ids = json.loads(batch.rows["ids"].tobytes())
    students = space.aligned(ids, _contents(batch).courses, from_arrays(batch).x)
    return [Batch(starts[batch.start], len(ids), students)]
