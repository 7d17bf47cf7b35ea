"""Collecting returns: forms out, filled forms in, and who has not answered."""

import io

from apiflask.fields import UploadFile
from flask import Response, request, send_file
from pydantic import Field

from entreval.tables.limits import MEGABYTE
from entreval_jobs.service import collections, returns
from entreval_jobs.service.collections import (
    Collection,
    Collections,
    CollectionState,
    NewCollection,
)
from entreval_jobs.service.pages import Page, Request
from entreval_jobs.service.returns import RETURN_BYTES, Return, ReturnFilter, WhoseForm
from entreval_services.api.openapi import gives
from entreval_services.api.requests import api_blueprint, caller, service
from entreval_services.api.routes.results import file_response

blueprint = api_blueprint("collections")


class FilledForm(Request):
    file: UploadFile = Field(description="A university's form, or an expert's.")


class Returns(Page[Return]):
    pass


@blueprint.before_request
def allow_a_form() -> None:
    request.max_content_length = RETURN_BYTES + MEGABYTE


@blueprint.post("/collections")
@blueprint.input(NewCollection, arg_name="wanted")
@blueprint.output(Collection, 201)
def create(wanted: NewCollection) -> Collection:
    """Open a study's year for returns"""
    return collections.open_collection(service(), caller(), wanted)


@blueprint.get("/collections")
@blueprint.output(Collections)
def index() -> Collections:
    """List collections, newest first"""
    return collections.list_collections(service(), caller())


@blueprint.get("/collections/<collection_id>")
@blueprint.output(Collection)
def show(collection_id: str) -> Collection:
    """Show who has answered, and who has not"""
    return collections.get_collection(service(), caller(), collection_id)


@blueprint.patch("/collections/<collection_id>")
@blueprint.input(CollectionState, arg_name="state")
@blueprint.output(Collection)
def change(collection_id: str, state: CollectionState) -> Collection:
    """Close a collection, or open it again"""
    return collections.set_collection_open(service(), caller(), collection_id, state)


@blueprint.delete("/collections/<collection_id>")
@blueprint.output({}, 204)
def delete(collection_id: str) -> str:
    """Delete a closed collection, with its returns"""
    collections.delete_collection(service(), caller(), collection_id)
    return ""


@blueprint.get("/collections/<collection_id>/form")
@blueprint.input(WhoseForm, location="query", arg_name="whose")
@blueprint.doc(responses=gives("*/*", "A workbook"))
def form(collection_id: str, whose: WhoseForm) -> Response:
    """Download a form to fill in"""
    name, content = returns.form_for(service(), caller(), collection_id, whose)
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


@blueprint.post("/collections/<collection_id>/returns")
@blueprint.input(FilledForm, location="files", arg_name="sent")
@blueprint.output(Return, 201)
def send(collection_id: str, sent: FilledForm) -> Return:
    """Send a filled form, which is checked at once and replaces the sender's last"""
    name, stream = sent.file.filename or "", sent.file.stream
    return returns.send_return(service(), caller(), collection_id, name, stream)


@blueprint.get("/collections/<collection_id>/returns")
@blueprint.input(ReturnFilter, location="query", arg_name="wanted")
@blueprint.output(Returns)
def received(collection_id: str, wanted: ReturnFilter) -> Page[Return]:
    """List returns, newest first, with those that were replaced"""
    return returns.list_returns(service(), caller(), collection_id, wanted)


@blueprint.get("/returns/<return_id>/file")
@blueprint.doc(responses=gives("*/*", "The file as it was sent"))
def file(return_id: str) -> Response:
    """Download a return"""
    return file_response(returns.return_file(service(), caller(), return_id))


@blueprint.delete("/returns/<return_id>")
@blueprint.output({}, 204)
def withdraw(return_id: str) -> str:
    """Withdraw a return, so that its sender's earlier one counts again"""
    returns.withdraw_return(service(), caller(), return_id)
    return ""
