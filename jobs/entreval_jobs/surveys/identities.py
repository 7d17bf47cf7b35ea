"""Who gave each response, as far as a result may say."""

import pandas as pd

from entreval.errors import InputError, Problem, Problems
from entreval.language import _
from entreval.surveys.exports import Export, looks_personal, publishable, without_skips
from entreval_jobs import grouping


def universities(export: Export, by: str) -> pd.Series:
    """Each row's university; "" if it names none."""
    table = export.table
    if not by:
        return pd.Series("", table.cells.index, "str")
    institutions = without_skips(grouping.institutions_of(table, by, required=False))
    if looks_personal(institutions.drop_duplicates()).any():
        message = _("This column holds personal data, which goes into no result.")
        raise InputError(Problem(message, table.place(column=by)))
    return institutions


def people(export: Export, student: str, problems: Problems) -> pd.Series:
    """Each row's student, from a column that may be personal; "" if it names none."""
    private = export.personal.find(student)
    source, column = (export.personal, private) if private else (export.table, export.need(student))
    return without_skips(source.identifiers(column, problems, required=False))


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
        rows["person"] = people(export, student, problems)
        rows["student"] = "" if export.personal.find(student) else publishable(rows["person"])
    return rows


def who(rows: pd.DataFrame) -> pd.DataFrame:
    """The columns that say who answered, less those that the survey lacks."""
    names = ("institution", "student", "response")
    return rows[[*(name for name in names if (rows[name] != "").any()), "row"]]
