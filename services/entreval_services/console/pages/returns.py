"""Collecting returns: the province sees who has answered, and a university sends its own."""

from io import BytesIO

from flask import Blueprint, request, send_file

from entreval.language import _
from entreval.tables.limits import MEGABYTE
from entreval_jobs.service import collections, deleting, returns
from entreval_jobs.service.collections import CollectionState, NewCollection
from entreval_jobs.service.deleting import Consent
from entreval_jobs.service.jobs import get_job
from entreval_jobs.service.returns import RETURN_BYTES, ReturnFilter, WhoseForm
from entreval_services.api.downloads import file_response
from entreval_services.api.requests import caller, service, settings
from entreval_services.console.failures import Attempt
from entreval_services.console.fields import Field
from entreval_services.console.planning import stored_choices
from entreval_services.console.rendering import FORM, Answer, asked, filled, go, page, sent_files
from entreval_services.console.slices import slice_of
from entreval_services.console.subjects import subjects_of

blueprint = Blueprint("returns", __name__, url_prefix="/returns")
_DRAFTS_NAMED = 10


@blueprint.route("", methods=FORM)
def index() -> Answer:
    attempt = Attempt()
    if request.method == "POST":
        with attempt:
            caller().require("admin", "analyst")
            wanted = filled(NewCollection, request.form)
            opened = collections.open_collection(service(), caller(), wanted)
            return go("returns.show", collection_id=opened.id, done="opened")
    studies = stored_choices("study", own=True)
    chosen = request.args.getlist("study") or list(studies)[:1]
    fields = [
        Field("study", _("Study"), "", "one", True, chosen, studies),
        Field("year", _("Year"), _("The study's latest, if not given.")),
    ]
    found = collections.list_collections(service(), caller()).items
    return page("collections", attempt, collections=found, fields=fields)


@blueprint.route("/<collection_id>", methods=FORM)
def show(collection_id: str) -> Answer:
    attempt, accepted = Attempt(), 0
    if request.method == "POST":
        accepted = _send(collection_id, attempt)
        if not attempt.faults:
            return go("returns.show", collection_id=collection_id, done="returned")
    collection = collections.get_collection(service(), caller(), collection_id)
    sent = returns.list_returns(service(), caller(), collection_id, asked(ReturnFilter, limit=20))
    shown = {"collection": collection, "sent": sent, "accepted": accepted}
    if caller().institution:
        return page("own_return", attempt, megabytes=RETURN_BYTES // MEGABYTE, **shown)
    missing_first = sorted(collection.institutions, key=lambda sender: sender.answered)
    senders = slice_of(missing_first, lambda sender: f"{sender.id}\n{sender.name}")
    megabytes = settings().upload_megabytes
    readers = [] if collection.open else deleting.readers_of(service(), caller(), collection_id)
    drafts = subjects_of(get_job(service(), caller(), id) for id in readers[:_DRAFTS_NAMED])
    shown |= {"drafts": drafts, "draft_count": len(readers)}
    return page("collection", attempt, megabytes=megabytes, senders=senders, **shown)


def _send(collection_id: str, attempt: Attempt) -> int:
    """How many forms were accepted. A faulty one does not hold the others back."""
    accepted = 0
    with attempt:
        for file in sent_files():
            with attempt:
                name = file.filename or ""
                returns.send_return(service(), caller(), collection_id, name, file.stream)
                accepted += 1
    return accepted


@blueprint.get("/<collection_id>/form")
def form(collection_id: str) -> Answer:
    name, content = returns.form_for(service(), caller(), collection_id, asked(WhoseForm))
    return send_file(BytesIO(content), as_attachment=True, download_name=name)


@blueprint.get("/files/<return_id>")
def file(return_id: str) -> Answer:
    return file_response(returns.return_file(service(), caller(), return_id))


@blueprint.post("/<collection_id>/files/<return_id>/withdraw")
def withdraw(collection_id: str, return_id: str) -> Answer:
    returns.withdraw_return(service(), caller(), return_id)
    return go("returns.show", collection_id=collection_id, done="deleted")


@blueprint.post("/<collection_id>/<any(open, close):action>")
def switch(collection_id: str, action: str) -> Answer:
    state = CollectionState(open=action == "open")
    collections.set_collection_open(service(), caller(), collection_id, state)
    return go("returns.show", collection_id=collection_id)


@blueprint.post("/<collection_id>/delete")
def delete(collection_id: str) -> Answer:
    deleting.delete_collection(service(), caller(), collection_id, asked(Consent))
    return go("returns.index", done="deleted")
