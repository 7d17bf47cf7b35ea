"""Students' choices: opting out of personalisation, and being deleted.

A choice is a row of the ledger. Serving reads it on every request, and each later job that trains
a recommender is handed all of its owner's as an input, which also keeps an earlier result from
being reused. A university's choice is about its own student of that id. One that the province
makes without naming a university is about that id in all of the province's own jobs.
"""

from __future__ import annotations

import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field
from sqlalchemy import Connection, delete, insert, select

from entreval.errors import InputError
from entreval.language import _
from entreval.recommend.settings import Choice
from entreval.tables.limits import FILE_BYTES
from entreval_jobs.ledger.schema import jobs, student_choices
from entreval_jobs.runner.removals import carry_out_removals, plan_removal
from entreval_jobs.service.access import Caller
from entreval_jobs.service.audit import record
from entreval_jobs.service.context import Service
from entreval_jobs.service.datasets import add_dataset, newest_version
from entreval_jobs.service.inspection import Contents
from entreval_jobs.service.pages import Name, Request
from entreval_jobs.service.parameters import Checked
from entreval_jobs.service.refusals import Conflict, Forbidden, Invalid, faults_of, invalid

if TYPE_CHECKING:
    import pandas as pd

RECOMMENDING = {"recommend": "", "province": "recommend/"}
"""The kinds of job that train recommenders, and the folder of their result that holds them."""
PARAMETER, LABEL = "choices", "student-choices.csv"
_LONGEST_ID = 200
_ACTIONS = {"opted-out": ("opt-out", "opt-in"), "deleted": ("delete", "restore")}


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
    _choose(service, caller, student, whose, "opted-out", holds=True)


def opt_in(service: Service, caller: Caller, student: str, whose: Whose) -> None:
    _choose(service, caller, student, whose, "opted-out", holds=False)


def delete_student(service: Service, caller: Caller, student: str, whose: Whose) -> None:
    """From now on the student is not served, not cached, and in no model that is asked for."""
    _choose(service, caller, student, whose, "deleted", holds=True)


def restore_student(service: Service, caller: Caller, student: str, whose: Whose) -> None:
    _choose(service, caller, student, whose, "deleted", holds=False)


def _choose(
    service: Service, caller: Caller, student: str, whose: Whose, choice: Choice, *, holds: bool
) -> None:
    institution, student = institution_for(caller, whose) or "", identifier(student)
    same = student_choices.c.institution == institution, student_choices.c.student == student
    with service.ledger.write() as db:
        earlier = db.scalar(select(student_choices.c.choice).where(*same))
        if earlier == "deleted" and choice != "deleted":
            raise Conflict(_("This student was deleted."))
        if holds or earlier == choice:
            db.execute(delete(student_choices).where(*same))
        if holds:
            row = {"institution": institution, "student": student, "choice": choice}
            db.execute(insert(student_choices), row | {"chosen_at": time.time()})
        if holds and choice == "deleted":
            owners = jobs.c.institution.is_(None) | (jobs.c.institution == institution)
            runs = select(jobs.c.run_id).where(jobs.c.kind.in_(RECOMMENDING), owners).distinct()
            for run_id in db.scalars(runs).all():
                plan_removal(db, "cache", run_id)
        record(db, caller, f"student.{_ACTIONS[choice][not holds]}", institution)
    carry_out_removals(service, patience=5)


def choice_of(service: Service, student: str, owner: str | None, home: str | None) -> Choice | None:
    """The choice that holds in a job of `owner`'s. `home` is the student's university."""
    query = select(student_choices.c.choice).where(student_choices.c.student == student)
    if owner or home:
        query = query.where(student_choices.c.institution.in_([owner] if owner else [home, ""]))
    found = {row.choice for row in service.ledger.rows(query)}
    return "deleted" if "deleted" in found else "opted-out" if found else None


def with_choices(service: Service, db: Connection, caller: Caller, checked: Checked) -> Checked:
    """The job, with its owner's students' choices added to those that it was given."""
    if PARAMETER not in checked.values:
        return checked
    columns = student_choices.c["institution", "student", "choice"]
    rows = db.execute(select(*columns).where(caller.sees(student_choices)).order_by(*columns)).all()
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
            dataset = newest_version(db, caller.institution, LABEL)
            if dataset is None or dataset.sha256 != received.sha256:
                contents = Contents("table", list(choices), len(choices))
                dataset = add_dataset(service, db, caller, received, contents, LABEL)
    return replace(checked, inputs=checked.inputs | {PARAMETER: dataset})


def _given(service: Service, checked: Checked) -> list[pd.DataFrame]:
    from entreval.recommend.choices import COLUMNS, read_choices
    from entreval.tables.reading import open_table

    if (dataset := checked.inputs.get(PARAMETER)) is None:
        return []
    try:
        table = open_table(service.store.root / dataset.location, expect=COLUMNS)
        return [read_choices(table, checked.values.get("student_column"), checked.values.get("by"))]
    except InputError as error:
        raise Invalid(*faults_of(error.problems, f"params.{PARAMETER}")) from error
