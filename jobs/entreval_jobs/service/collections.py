"""Collections: a study's year, opened by an analyst so that universities can send their returns.

A collection follows its study's label, so that a new version of the study keeps the returns.
"""

from __future__ import annotations

import time
from datetime import datetime
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field
from sqlalchemy import insert, select, update

from entreval.language import _
from entreval_jobs.ledger.database import Row
from entreval_jobs.ledger.schema import collections, datasets, new_id, returns
from entreval_jobs.service.access import Caller
from entreval_jobs.service.audit import record
from entreval_jobs.service.context import Service
from entreval_jobs.service.datasets import newest_version
from entreval_jobs.service.inspection import HEAVY_WORK
from entreval_jobs.service.pages import Items, Name, Request
from entreval_jobs.service.refusals import NotFound, invalid, refusing

if TYPE_CHECKING:
    from pathlib import Path

    from entreval.study.model import Study

_NEWEST = 200


class NewCollection(Request):
    study: Name = Field(description="The id of a study's data set.")
    year: Name | None = Field(default=None, description="By default, the study's latest year.")


class CollectionState(Request):
    open: bool = Field(description="Whether universities may still send returns.")


class Sender(BaseModel):
    id: str
    name: str
    answered: bool = Field(description="By a return, or in the study's own tables.")
    returned_at: datetime | None


class Collection(BaseModel):
    """A university is shown itself alone."""

    id: str
    title: str
    year: str
    open: bool
    study: str | None = Field(description="The newest data set of the study; null once deleted.")
    institutions: list[Sender]
    experts: list[Sender]
    created_at: datetime


def open_collection(service: Service, caller: Caller, wanted: NewCollection) -> Collection:
    """Opening a study's year again gives the same collection, with its returns."""
    caller.require("admin", "analyst")
    dataset = service.ledger.row(select(datasets).where(datasets.c.id == wanted.study))
    if dataset is None or dataset.holds != "study" or dataset.institution is not None:
        raise invalid("study", _("This is not one of the province's studies."))
    values = _senders(service, dataset, wanted.year) | {"label": dataset.label, "open": True}
    same = (collections.c.label == dataset.label, collections.c.year == values["year"])
    with service.ledger.write() as db:
        collection_id = db.scalar(
            update(collections).where(*same).values(values).returning(collections.c.id)
        )
        if collection_id is None:
            collection_id = new_id()
            db.execute(
                insert(collections), values | {"id": collection_id, "created_at": time.time()}
            )
        record(db, caller, "collection.open", collection_id, f"{dataset.label} {values['year']}")
    return get_collection(service, caller, collection_id)


def awaiting_study(service: Service, dataset: Row, returned: Path | None = None) -> Study:
    from entreval.study.loading import load_study

    with HEAVY_WORK:
        return load_study(service.store.root / dataset.location, returned, complete=False)


def _senders(service: Service, dataset: Row, year: str | None) -> dict[str, Any]:
    """Who is asked, each with a name, and whether the study's own tables already answer."""
    from entreval.scoring.flags import unanswered
    from entreval_jobs.forms.expert import families_to_weigh
    from entreval_jobs.forms.university import FormYear

    with refusing("year"):
        study = awaiting_study(service, dataset)
        chosen = FormYear(study, year)
    silent = set(unanswered(study, chosen.current) if chosen.current else chosen.institutions)
    experts = dict.fromkeys(study.panel.experts, True) | dict.fromkeys(study.panel.awaited, False)
    return {
        "dataset_id": dataset.id,
        "title": study.settings.title or dataset.label,
        "year": chosen.label,
        "institutions": {i: [name, i not in silent] for i, name in chosen.institutions.items()},
        "experts": {e: [e, done] for e, done in experts.items() if families_to_weigh(study)},
    }


def _up_to_date(service: Service, row: Row) -> tuple[Row, Row | None]:
    """The collection, with the senders of its study's newest version; and that version."""
    with service.ledger.snapshot() as db:
        dataset = newest_version(db, None, row.label)
    dataset = dataset if dataset and dataset.holds == "study" else None
    if dataset and dataset.id != row.dataset_id:
        values = _senders(service, dataset, row.year or None) | {"year": row.year}
        with service.ledger.write() as db:
            changing = update(collections).where(collections.c.id == row.id).values(values)
            row = db.execute(changing.returning(collections)).first() or row
    return row, dataset


def _sees(caller: Caller, row: Row) -> bool:
    return caller.role != "university" or caller.institution in row.institutions


def find_collection(service: Service, caller: Caller, collection_id: str) -> tuple[Row, Row | None]:
    """The collection and its study, if the caller is the province or is asked for a return."""
    if row := service.ledger.row(select(collections).where(collections.c.id == collection_id)):
        row, dataset = _up_to_date(service, row)
        if _sees(caller, row):
            return row, dataset
    raise NotFound(_("Nothing has this id."))


def _described(service: Service, caller: Caller, row: Row, dataset: Row | None) -> Collection:
    query = select(*returns.c["institution", "expert", "created_at"]).order_by(returns.c.number)
    sent = service.ledger.rows(query.where(returns.c.collection_id == row.id))
    own = caller.role == "university"

    def senders(asked: dict[str, Any], column: str) -> list[Sender]:
        times = {getattr(each, column): each.created_at for each in sent if getattr(each, column)}
        return [
            Sender(id=who, name=name, answered=done or who in times, returned_at=times.get(who))
            for who, (name, done) in ({who: [who, True] for who in times} | asked).items()
            if not own or (column == "institution" and who == caller.institution)
        ]

    return Collection(
        id=row.id,
        title=row.title,
        year=row.year,
        open=row.open,
        study=dataset and dataset.id,
        institutions=senders(row.institutions, "institution"),
        experts=senders(row.experts, "expert"),
        created_at=row.created_at,
    )


def get_collection(service: Service, caller: Caller, collection_id: str) -> Collection:
    return _described(service, caller, *find_collection(service, caller, collection_id))


def list_collections(service: Service, caller: Caller) -> Items[Collection]:
    """The newest first."""
    rows = service.ledger.rows(
        select(collections).order_by(collections.c.number.desc()).limit(_NEWEST)
    )
    current = (_up_to_date(service, row) for row in rows)
    return Items(
        items=[
            _described(service, caller, row, study) for row, study in current if _sees(caller, row)
        ]
    )


def set_collection_open(
    service: Service, caller: Caller, collection_id: str, state: CollectionState
) -> Collection:
    caller.require("admin", "analyst")
    find_collection(service, caller, collection_id)
    with service.ledger.write() as db:
        db.execute(
            update(collections).where(collections.c.id == collection_id).values(open=state.open)
        )
        record(db, caller, "collection.open" if state.open else "collection.close", collection_id)
    return get_collection(service, caller, collection_id)
