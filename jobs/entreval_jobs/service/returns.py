"""Forms out, returns in. Every return that was accepted is kept; each sender's newest counts."""

from __future__ import annotations

import tempfile
import time
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, delete, func, insert, select

from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.tables.limits import MEGABYTE
from entreval.weights.pairwise import CONSISTENCY_LIMIT
from entreval_jobs.ledger.database import Row
from entreval_jobs.ledger.schema import collections, new_id, returns
from entreval_jobs.runner.removals import carry_out_removals, plan_removal
from entreval_jobs.service.access import Caller
from entreval_jobs.service.audit import record
from entreval_jobs.service.collections import awaiting_study, find_collection
from entreval_jobs.service.context import Service
from entreval_jobs.service.pages import Name, Page, Paging, Request, page_of
from entreval_jobs.service.refusals import (
    Busy,
    Conflict,
    Fault,
    NotFound,
    faults_of,
    invalid,
    refusing,
)
from entreval_jobs.unit import file_stem

if TYPE_CHECKING:
    from entreval.study.model import Study

RETURN_BYTES = 10 * MEGABYTE
MOST_RETURNS_EACH = 200


class WhoseForm(Request):
    institution: Name | None = Field(
        default=None, description="A university's token implies its own."
    )
    expert: Name | None = Field(default=None, description="For an expert's form instead.")
    ratings: bool = Field(default=False, description="Ask the expert to rate, not to compare.")


class Return(BaseModel):
    id: str
    institution: str | None
    expert: str | None
    name: str = Field(description="The file's name.")
    sha256: str
    size: int
    notices: list[Fault] = Field(description="What is missing or looks suspect, but stops nothing.")
    created_at: datetime


class ReturnFilter(Paging):
    institution: Name | None = None
    expert: Name | None = None


def _with_study(service: Service, caller: Caller, collection_id: str) -> tuple[Row, Row]:
    collection, dataset = find_collection(service, caller, collection_id)
    if dataset is None:
        raise Conflict(_("This collection's study has been deleted."))
    return collection, dataset


def _sent_by(collection: Row, institution: str | None) -> list[ColumnElement[bool]]:
    return [returns.c.collection_id == collection.id, returns.c.institution == institution]


def _newest(service: Service, collection: Row, institution: str) -> Path | None:
    own = select(returns).where(*_sent_by(collection, institution))
    row = service.ledger.row(own.order_by(returns.c.number.desc()).limit(1))
    return service.store.root / row.location if row else None


def form_for(
    service: Service, caller: Caller, collection_id: str, whose: WhoseForm
) -> tuple[str, bytes]:
    """A workbook's name and content. A university's holds the figures that it last sent."""
    from entreval_jobs.forms.expert import families_to_weigh, write_expert_form
    from entreval_jobs.forms.university import FormYear, write_return_form

    collection, dataset = _with_study(service, caller, collection_id)
    institution = whose.institution or caller.institution or ""
    if caller.role == "university" and (whose.expert or institution != caller.institution):
        raise NotFound(_("Nothing has this id."))
    if not whose.expert and institution not in collection.institutions:
        raise invalid("institution", _("Name an institution of this collection, or an expert."))
    with tempfile.TemporaryDirectory(dir=service.store.incoming) as folder, refusing("collection"):
        path = Path(folder, f"{file_stem(whose.expert or institution)}.xlsx")
        study = awaiting_study(service, dataset, _newest(service, collection, institution))
        if not whose.expert:
            write_return_form(study, FormYear(study, collection.year or None), institution, path)
        elif families_to_weigh(study):
            write_expert_form(study, whose.expert, path, ratings=whose.ratings)
        else:
            raise invalid(
                "expert", _("The scheme gives every weight, so the experts get no forms.")
            )
        return path.name, path.read_bytes()


def is_form_name(name: str) -> bool:
    """Whether a job reads a return of this name."""
    from entreval.study.returns import FORM_SUFFIXES

    return Path(name).suffix.lower() in FORM_SUFFIXES


def send_return(
    service: Service, caller: Caller, collection_id: str, name: str, stream: IO[bytes]
) -> Return:
    """Check a filled form, and keep it. The province may send anyone's, even after closing."""
    collection, dataset = _with_study(service, caller, collection_id)
    _check_open(caller, collection)
    with service.store.receiving(name, stream, RETURN_BYTES) as received:
        with refusing("file"):
            institution, expert = _sender(caller, collection, received.path)
            study = awaiting_study(service, dataset, received.path)
            notices = _doubts(study, collection, institution, expert, received.path.name)
        values = {
            "id": new_id(),
            "collection_id": collection.id,
            "institution": institution,
            "expert": expert,
            "name": received.path.name,
            "sha256": received.sha256,
            "size": received.size,
            "location": received.location,
            "notices": [asdict(fault) for fault in faults_of(notices)],
            "created_at": time.time(),
        }
        with service.ledger.write() as db:
            still = db.execute(select(collections).where(collections.c.id == collection.id)).first()
            _check_open(caller, still)
            sent = select(func.count()).where(*_sent_by(collection, institution))
            if caller.institution and db.execute(sent).scalar_one() >= MOST_RETURNS_EACH:
                message = _("A university may send {count} returns at most.")
                raise Busy(message.format(count=MOST_RETURNS_EACH))
            service.store.keep(received)
            db.execute(insert(returns), values)
            detail = f"{institution or expert} {received.sha256}"
            record(db, caller, "return.send", values["id"], detail)
    return Return.model_validate(values)


def _check_open(caller: Caller, collection: Row | None) -> None:
    if collection is None or (caller.role == "university" and not collection.open):
        raise Conflict(_("This collection is closed. Ask the province to take the return."))


def _sender(caller: Caller, collection: Row, path: Path) -> tuple[str | None, str | None]:
    """The institution, or the expert. A university learns nothing here of who else takes part."""
    from entreval.study.returns import FORM_HEADERS, senders_of
    from entreval.study.years import year_of
    from entreval.tables.reading import open_table

    if not is_form_name(path.name):
        message = _("Send the form itself, not zipped, with a name that ends in .xlsx or .csv.")
        raise InputError(Problem(message, Place(path.name)))
    table = open_table(path, expect=FORM_HEADERS)
    senders = senders_of(table)
    first = senders[0]
    if caller.role == "university" and any(s.institution != caller.institution for s in senders):
        fault = _("This is not the form of {institution} alone.", institution=caller.institution)
    elif len(senders) > 1:
        fault = _("A return is for one institution and one year, but this row names another.")
    elif first.institution and first.year != year_of(collection.year):
        fault = _("This form is not for {year}. Fetch the form again.", year=collection.year)
    else:
        return first.institution, first.expert
    raise InputError(Problem(fault, table.origin))


def _doubts(
    study: Study, collection: Row, institution: str | None, expert: str | None, name: str
) -> list[Problem]:
    from entreval.scoring.flags import COMPARATIVE, KIND_NAMES, check_study
    from entreval.weights.diagnosis import diagnose

    if institution is None:
        message = _(
            "The judgments within {branch} are inconsistent (CR {ratio:.3f}). An evaluation will "
            "stop until they are mended, accepted or excluded."
        )
        return [
            Problem(
                message.format(branch=study.scheme.nodes[each.branch].label, ratio=ratio),
                Place(name),
            )
            for each in diagnose(study.panel)
            if (ratio := each.ratios.get(expert or "", 0)) >= CONSISTENCY_LIMIT
        ]
    # A comparison's own words quote other universities' figures, so the sender gets its name alone.
    unusual = _("The figure looks unusual ({kind}). Please check it and its unit.")
    return [
        Problem(
            f"{flag.code}: "
            + (
                unusual.format(kind=_(KIND_NAMES[flag.kind]))
                if flag.kind in COMPARATIVE
                else flag.message
            ),
            replace(flag.place, file=name),
        )
        for flag in check_study(study, study.year(collection.year or None))
        if flag.institution == institution and flag.code and flag.place.row
    ]


def list_returns(
    service: Service, caller: Caller, collection_id: str, wanted: ReturnFilter
) -> Page[Return]:
    """The newest first, which is the one that counts."""
    collection, _dataset = find_collection(service, caller, collection_id)
    query = select(returns).where(returns.c.collection_id == collection.id, caller.sees(returns))
    return page_of(service.ledger, Return, query, returns, wanted)


def return_file(service: Service, caller: Caller, return_id: str) -> Path:
    location: str = caller.find(service.ledger, returns, return_id).location
    return service.store.root / location


def withdraw_return(service: Service, caller: Caller, return_id: str) -> None:
    """Remove a return that should not count. Its sender's earlier one, if any, counts again."""
    caller.require("admin", "analyst")
    with service.ledger.write() as db:
        row = caller.find(db, returns, return_id)
        db.execute(delete(returns).where(returns.c.id == return_id))
        plan_removal(db, "upload", row.location)
        record(db, caller, "return.withdraw", return_id, row.institution or row.expert)
    carry_out_removals(service, patience=5)
