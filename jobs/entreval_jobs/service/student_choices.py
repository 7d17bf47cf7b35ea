"""Students' choices: opting out of personalisation, and being deleted.

A choice is a row of the ledger. Serving reads it on every request, and each later job that takes
`choices` is handed all of its owner's as an input, so that no earlier result can be reused.
A university's choice is about its own student of that id. One that the province makes without
naming a university is about that id in all of the province's own jobs.
"""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, delete, insert, select

from entreval.errors import InputError
from entreval.language import _
from entreval.tables.limits import FILE_BYTES
from entreval_jobs.ledger.database import Row
from entreval_jobs.ledger.schema import jobs, runs, student_choices
from entreval_jobs.runner.removals import carry_out_removals, plan_removal
from entreval_jobs.service.access import Caller
from entreval_jobs.service.audit import record
from entreval_jobs.service.context import Service
from entreval_jobs.service.datasets import add_if_changed
from entreval_jobs.service.inspection import Contents
from entreval_jobs.service.pages import Name, Request
from entreval_jobs.service.parameters import Checked
from entreval_jobs.service.refusals import Conflict, Forbidden, invalid, refusing
from entreval_jobs.service.universities import is_known, known_codes

if TYPE_CHECKING:
    import pandas as pd

Standing = Literal["deleted", "opted-out", "opted-in"]

RECOMMENDING = {"recommend": "", "province": "recommend/"}
"""The kinds of job that train recommenders, and the folder of their result that holds them."""
PARAMETER, LABEL = "choices", "student-choices.csv"
_LONGEST_ID = 200
_SINCE_0_2 = runs.c.version != "0.1.0"
_NAMING_STUDENTS = ("recommendations.csv", "students.parquet", "clusters.csv", "respondents.csv")


class Whose(Request):
    institution: Name | None = Field(
        default=None, description="The student's university. A university's token implies its own."
    )


def identifier(text: str, field: str = "student") -> str:
    """`text` as a table's reader would take it, so that `17.0` is `17`."""
    from entreval.recommend.columns import identifiers

    if len(text) > _LONGEST_ID:
        raise invalid(field, _("It may hold at most {count} characters.", count=_LONGEST_ID))
    try:
        return str(identifiers([text])[0])
    except (InputError, UnicodeError) as error:
        raise invalid(field, _("This cannot be an id.")) from error


def institution_for(caller: Caller, whose: Whose) -> str | None:
    """The university that the request is about. A university can ask only about itself."""
    if caller.role != "university":
        return whose.institution and identifier(whose.institution, "institution")
    if whose.institution not in (None, caller.institution):
        raise Forbidden(_("A university's token reaches only its own students."))
    return caller.institution


def opt_out(service: Service, caller: Caller, student: str, whose: Whose) -> None:
    """From now on the student gets popular courses."""
    _choose(service, caller, student, whose, "opted-out")


def opt_in(service: Service, caller: Caller, student: str, whose: Whose) -> None:
    """This outweighs an opt-out in an earlier job's input, but not one in a later job's."""
    _choose(service, caller, student, whose, "opted-in")


def delete_student(service: Service, caller: Caller, student: str, whose: Whose) -> None:
    """From now on the student is not served, not cached, and in no file that can be fetched."""
    _choose(service, caller, student, whose, "deleted")


def restore_student(service: Service, caller: Caller, student: str, whose: Whose) -> None:
    institution, student = institution_for(caller, whose) or "", identifier(student)
    deletion = _about(institution, student) & (student_choices.c.choice == "deleted")
    with service.ledger.write() as db:
        db.execute(delete(student_choices).where(deletion))
        record(db, caller, "student.restored", institution)


def _about(institution: str, student: str) -> ColumnElement[bool]:
    return (student_choices.c.institution == institution) & (student_choices.c.student == student)


def _choose(service: Service, caller: Caller, student: str, whose: Whose, choice: Standing) -> None:
    institution, student = institution_for(caller, whose) or "", identifier(student)
    named_by_province = institution and not caller.institution
    if named_by_province and choice != "opted-in" and not is_known(service, institution):
        message = _("No token, study or job has the university “{name}”. Check its code.")
        raise invalid("institution", message.format(name=institution))
    same = _about(institution, student)
    with service.ledger.write() as db:
        if db.scalar(select(student_choices.c.choice).where(same)) == "deleted":
            if choice == "deleted":
                return  # the first time stands, since jobs submitted after it lack the student
            raise Conflict(_("This student was deleted."))
        db.execute(delete(student_choices).where(same))
        row = {"institution": institution, "student": student, "choice": choice}
        db.execute(insert(student_choices), row | {"chosen_at": time.time()})
        if choice == "deleted":
            owners = jobs.c.institution.is_(None) | (jobs.c.institution == institution)
            theirs = select(jobs.c.run_id).where(jobs.c.kind.in_(RECOMMENDING), owners).distinct()
            for run_id in db.scalars(theirs).all():
                plan_removal(db, "cache", run_id)
        record(db, caller, f"student.{choice}", institution)
    carry_out_removals(service, patience=5)


def choice_of(
    service: Service, student: str, job: Row, home: str | None, homes: Callable[[], Collection[str]]
) -> Standing | None:
    """The strictest choice that bears on this job's student, whose university it calls `home`.

    A university that is not among the job's `homes` may be there under another name.
    """
    rows = service.ledger.rows(select(student_choices).where(student_choices.c.student == student))
    if job.institution:
        rows = [r for r in rows if r.institution == job.institution]
    elif home:
        rows = [r for r in rows if r.institution in (home, "") or r.institution not in homes()]
    found = {r.choice for r in rows if r.choice != "opted-in" or r.chosen_at > job.created_at}
    return next((choice for choice in get_args(Standing) if choice in found), None)


def withheld(service: Service, job: Row, files: Iterable[Row]) -> list[str]:
    """Those of the job's files that may name a student whose deletion it did not apply."""
    recommender = RECOMMENDING.get(job.kind)

    def names_students(name: str) -> bool:
        last = name.rpartition("/")[2]
        in_recommender = recommender is not None and name.startswith(recommender)
        return last in _NAMING_STUDENTS or (in_recommender and last.startswith("model."))

    if not (files := [file for file in files if names_students(file.name)]):
        return []
    missed = select(student_choices.c.institution).where(student_choices.c.choice == "deleted")
    # 0.1.0 applied no deletion to surveys, nor to a table that spelt the university otherwise.
    if service.ledger.row(select(runs.c.id).where(runs.c.id == job.run_id, _SINCE_0_2)):
        missed = missed.where(student_choices.c.chosen_at > job.created_at)
    homes = {row.institution for row in service.ledger.rows(missed.distinct())}
    if not homes or (job.institution and job.institution not in homes):
        return []
    # A folder under anything but another university's code may be this one's, under its name.
    others = set() if job.institution or "" in homes else known_codes(service) - homes
    return [file.name for file in files if file.owner not in others]


def with_choices(service: Service, db: Connection, caller: Caller, checked: Checked) -> Checked:
    """The job, with its owner's students' choices added to those that it was given."""
    if PARAMETER not in checked.values:
        return checked
    columns = student_choices.c["institution", "student", "choice"]
    binding = caller.sees(student_choices), student_choices.c.choice != "opted-in"
    rows = db.execute(select(*columns).where(*binding).order_by(*columns)).all()
    if not rows:
        return checked
    import pandas as pd

    from entreval.tables.writing import write_csv

    choices = pd.DataFrame([row._asdict() for row in rows])
    if caller.institution:  # all of its job is its own, whatever its tables call it
        choices["institution"] = ""
    choices = pd.concat([choices, *_given(service, checked)])
    with tempfile.TemporaryDirectory(dir=service.store.incoming) as folder:
        write_csv(choices, path := Path(folder, LABEL))
        with path.open("rb") as file, service.store.receiving(LABEL, file, FILE_BYTES) as received:
            contents = Contents("table", list(choices), len(choices))
            dataset = add_if_changed(service, db, caller, received, contents, LABEL)
    return replace(checked, inputs=checked.inputs | {PARAMETER: dataset})


def _given(service: Service, checked: Checked) -> list[pd.DataFrame]:
    from entreval.recommend.choices import read_choices

    if (dataset := checked.inputs.get(PARAMETER)) is None:
        return []
    path = service.store.root / dataset.location
    with refusing(f"params.{PARAMETER}"):
        return [read_choices(path, checked.values.get("student_column"), checked.values.get("by"))]
