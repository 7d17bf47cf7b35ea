"""Serving lists from a finished job's models: through Redis, and from the data folder without it.

A university reaches the models of its own jobs, and its own model within a job of the province's.
"""

from __future__ import annotations

import json
import threading
from collections import OrderedDict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints
from sqlalchemy import select

from entreval.errors import InputError, Place
from entreval.language import _, current_language
from entreval_jobs.grouping import folder_of
from entreval_jobs.kinds.recommend import MODEL, MOST_LISTED, ROLL
from entreval_jobs.ledger.database import Row
from entreval_jobs.ledger.schema import WITH_RESULT, jobs
from entreval_jobs.runner.files import RunFiles
from entreval_jobs.service.access import Caller
from entreval_jobs.service.context import Service
from entreval_jobs.service.outputs import files_of
from entreval_jobs.service.pages import Items, Name
from entreval_jobs.service.refusals import Deleted, Fault, Invalid, NotFound, invalid
from entreval_jobs.service.student_choices import (
    RECOMMENDING,
    Whose,
    choice_of,
    identifier,
    institution_for,
)

if TYPE_CHECKING:
    from entreval.recommend.model import Audience, Model
    from entreval.recommend.ratings import Array

_LOADED_BYTES = 2**30


class ListWanted(Whose):
    top: int = Field(default=10, ge=1, le=MOST_LISTED, description="The most courses to list.")


class NewStudent(ListWanted):
    attributes: dict[
        Name, Annotated[str, StringConstraints(max_length=200)] | bool | float | None
    ] = Field(default={}, max_length=1000, description="By the headers of the job's student list.")


class Recommendation(BaseModel):
    course: str
    name: str
    rank: int
    score: float
    reason: str
    basis: Literal["history", "attributes", "fallback"]


class Recommendations(BaseModel):
    student: str | None
    institution: str | None
    choice: Literal["opted-out"] | None = None
    items: list[Recommendation]


class Attribute(BaseModel):
    name: str
    values: list[str] | None = Field(description="A category's known values; null for a number.")


@dataclass(frozen=True)
class _Trained:
    """A job's recommenders. Its `institution` is the university that ran it, if one did."""

    files: RunFiles
    folder: str
    job: Row
    asked: str | None
    """The university or group that the request is about, if it says."""

    def model_of(self, home: str | None) -> Path:
        if pooled := self.files.get(self.folder + MODEL):
            return pooled
        if home is None:
            raise invalid("institution", _("Each university has its own model here. Name one."))
        if path := self.files.get(f"{self.folder}{folder_of(home)}/{MODEL}"):
            return path
        raise NotFound(_("No model was trained for “{name}”.", name=home))

    def homes(self) -> tuple[str, ...]:
        return _roll(self.files[self.folder + ROLL])[None]

    def home_of(self, student: str | None) -> str | None:
        """The student's university: as asked, else the only one that they may be at."""
        if self.asked and self.folder + MODEL not in self.files:
            return self.asked
        roll = _roll(self.files[self.folder + ROLL])
        homes = roll.get(student, ()) or roll[None]
        return (homes[0] if len(homes) == 1 else None) or self.asked


def _trained(service: Service, caller: Caller, job_id: str, whose: Whose) -> _Trained:
    job = service.ledger.row(select(jobs).where(jobs.c.id == job_id))
    folder = RECOMMENDING.get(job.kind, "") if job else ""
    if job and caller.institution and job.institution is None and job.status in WITH_RESULT:
        files = RunFiles(service, job.run_id)
        if folder + ROLL in files and f"{folder}{folder_of(caller.institution)}/{MODEL}" in files:
            return _Trained(files, folder, job, institution_for(caller, whose))
    files, job = files_of(service, caller, job_id), caller.check(job)
    if job.kind not in RECOMMENDING or folder + ROLL not in files:
        raise NotFound(_("This job trained no recommender."))
    # In a university's own job every group is its own, whatever the group is called.
    asked = whose.institution and identifier(whose.institution, "institution")
    return _Trained(files, folder, job, asked)


def list_for_student(
    service: Service, caller: Caller, job_id: str, student: str, wanted: ListWanted
) -> Recommendations:
    """A student whom the model does not know gets popular courses. A deleted one is not found."""
    import numpy as np

    trained, student = _trained(service, caller, job_id, wanted), identifier(student)
    home = trained.home_of(student)
    choice = choice_of(service, student, trained.job, home, trained.homes)
    if choice == "deleted":
        raise Deleted(_("This student was deleted."))

    def build() -> bytes:
        model = _MODELS.get(trained.model_of(home))
        rows = model.ratings.students.get_indexer([student])
        told = None if choice is None else np.array([choice == "opted-out"])
        audience = model.audience(rows, opted_out=told)
        items = _items(model, audience, wanted.top)
        answer = Recommendations(
            student=student,
            institution=trained.job.institution or home,
            choice="opted-out" if audience.opted_out[0] else None,
            items=items,
        )
        return answer.model_dump_json().encode()

    key = json.dumps(["courses", home, student, wanted.top, choice, current_language()])
    return Recommendations.model_validate_json(
        service.cache.through(trained.files.run_id, key, build)
    )


def list_for_new_student(
    service: Service, caller: Caller, job_id: str, wanted: NewStudent
) -> Recommendations:
    """From attributes alone, which are neither stored nor cached."""
    import numpy as np

    trained = _trained(service, caller, job_id, wanted)
    home = trained.home_of(None)
    model = _MODELS.get(trained.model_of(home))
    items = _items(model, model.audience(np.array([-1]), _encoded(model, wanted)), wanted.top)
    return Recommendations(student=None, institution=trained.job.institution or home, items=items)


def attributes_of(service: Service, caller: Caller, job_id: str, whose: Whose) -> Items[Attribute]:
    """The attributes that place a new student, strongest first: what a form should ask for."""
    trained = _trained(service, caller, job_id, whose)
    model = _MODELS.get(trained.model_of(trained.home_of(None)))
    values = {each.name: getattr(each, "values", None) for each in model.encoder.attributes}
    return Items(items=[Attribute(name=n, values=values[n]) for n in model.cohorts.attributes])


def _encoded(model: Model, wanted: NewStudent) -> Array:
    import pandas as pd

    from entreval.tables.text import key, listed
    from entreval.tables.typed import table_of

    known = [attribute.name for attribute in model.encoder.attributes]
    # A form may send more than the model uses, but one that sends none of it has made a mistake.
    if known and wanted.attributes and not {*map(key, known)} & {*map(key, wanted.attributes)}:
        message = _("The model knows none of these. It knows: {names}.", names=listed(known))
        raise invalid("attributes", message)
    try:
        return model.encoder.encode(table_of(pd.DataFrame(wanted.attributes, [0]), Place()))
    except InputError as error:
        faults = [
            Fault(field=f"attributes.{p.place.column}", message=p.message) for p in error.problems
        ]
        raise Invalid(*faults) from error


def _items(model: Model, audience: Audience, top: int) -> list[Recommendation]:
    lists = model.lists(audience, top)
    courses = lists.courses[0][lists.courses[0] >= 0]
    codes, words, bases = model.explained(courses, lists.grounds[0, : len(courses)])
    return [
        Recommendation(
            course=model.ratings.courses[course],
            name=model.catalogue.names[course],
            rank=at + 1,
            score=round(float(lists.scores[0, at]), 6),
            reason=words[code],
            basis=bases[code],
        )
        for at, (course, code) in enumerate(zip(courses.tolist(), codes.tolist(), strict=True))
    ]


@lru_cache(maxsize=4)
def _roll(path: Path) -> dict[str | None, tuple[str, ...]]:
    """Each student's universities, and under None all of them. Blank is unknown."""
    import pandas as pd

    rows = pd.read_parquet(path)
    alone = {name: (name,) for name in rows.institution.unique()}
    roll: dict[str | None, tuple[str, ...]] = {None: tuple(alone)}
    if len(alone) > 1:
        for student, home in zip(rows.student.tolist(), rows.institution.tolist(), strict=True):
            roll[student] = roll.get(student, ()) + alone[home]
    return roll


class _Models:
    """The models that were used last, up to a total size. A run's files never change."""

    def __init__(self) -> None:
        self._loaded: OrderedDict[Path, tuple[Model, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, path: Path) -> Model:
        from entreval.recommend.saving import load

        with self._lock:
            if path not in self._loaded:
                self._loaded[path] = load(path)[0], path.with_suffix(".npz").stat().st_size
            self._loaded.move_to_end(path)
            while sum(size for _model, size in list(self._loaded.values())[:-1]) > _LOADED_BYTES:
                self._loaded.popitem(last=False)
            return self._loaded[path][0]


_MODELS = _Models()
