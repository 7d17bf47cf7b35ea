"""`entreval predict`: ratings for a table of pairs, or lists for a table of students."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from entreval.errors import InputError, Problem, Problems
from entreval.language import _
from entreval.recommend import saving
from entreval.recommend.columns import COURSE, COURSE_NAME, STUDENT
from entreval.recommend.queries import predict_pairs, recommendations
from entreval.tables.reading import open_table
from entreval.tables.table import Table
from entreval_jobs import grouping
from entreval_jobs.kinds.recommend import MODEL
from entreval_jobs.results import read_result


def apply_models(folder: Path, path: Path) -> pd.DataFrame:
    result = read_result(folder)
    params = result["params"]
    table = open_table(path, expect=[params["student_column"] or "student"])
    if not len(table):
        raise InputError(Problem(_("It has no rows."), table.origin))
    if params["by"] is None:
        return _applied(folder / MODEL, table, params["top"])
    institutions = grouping.institutions_of(table, params["by"])
    problems, parts = Problems(), []
    for institution, rows in institutions.groupby(institutions.to_numpy()).indices.items():
        if institution not in result["universities"]:
            message = _("No model was trained for “{name}”.", name=institution)
            problems.add(message, table.place(rows[0], table.need(params["by"])))
            continue
        with problems.gathering():
            model = folder / grouping.folder_of(institution) / MODEL
            parts.append(
                _applied(model, table.take(rows), params["top"]).assign(institution=institution)
            )
    problems.raise_any()
    joined = pd.concat(parts)
    return joined.sort_index() if "rating" in joined else joined


def _applied(path: Path, table: Table, top: int) -> pd.DataFrame:
    model, columns, _parameters = saving.load(path)
    student = table.find(*filter(None, [columns.student, *STUDENT, "id"]))
    course = table.find(*filter(None, [columns.course, *COURSE])) or table.find(*COURSE_NAME)
    if course in {table.find(attribute.name) for attribute in model.encoder.attributes} - {None}:
        # A student list may call a degree programme a course.
        course = course if table.texts(str(course)).isin(model.ratings.courses).any() else None
    if student and course:
        pairs = {"student": table.texts(student), "course": table.texts(course)}
        return pd.DataFrame(pairs).assign(rating=predict_pairs(model, columns, table).round(4))
    if student is None:
        if not any(table.find(attribute.name) for attribute in model.encoder.attributes):
            table.need(columns.student or STUDENT[0])
        rows = [_("row {row}", row=row) for row in table.cells.index]
        table, student = replace(table, cells=table.cells.assign(student=rows)), "student"
    lists = recommendations(model, columns, table.texts(student), table, top)
    return pd.concat(lists, ignore_index=True)
