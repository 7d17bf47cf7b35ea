"""Publishing editions, reading them, and comparing two evaluations."""

from flask import Response, url_for

from entreval_jobs.service import comparisons, editions
from entreval_jobs.service.comparisons import Difference, Pair
from entreval_jobs.service.editions import Edition, EditionFilter, NewEdition, Replay
from entreval_jobs.service.pages import Page
from entreval_services.api.openapi import gives
from entreval_services.api.requests import api_blueprint, caller, service
from entreval_services.api.routes.results import Files, archive_response, file_response, sandboxed

blueprint = api_blueprint("editions")


class Editions(Page[Edition]):
    pass


@blueprint.post("/editions")
@blueprint.input(NewEdition, arg_name="wanted")
@blueprint.output(Edition, 201)
def publish(wanted: NewEdition) -> tuple[Edition, dict[str, str]]:
    """Publish a job as an edition, which never changes and cannot be deleted"""
    edition = editions.publish(service(), caller(), wanted)
    return edition, {"Location": url_for(".show", edition_id=edition.id)}


@blueprint.get("/editions")
@blueprint.input(EditionFilter, location="query", arg_name="wanted")
@blueprint.output(Editions)
def index(wanted: EditionFilter) -> Page[Edition]:
    """List editions, newest first"""
    return editions.list_editions(service(), caller(), wanted)


@blueprint.get("/editions/<edition_id>")
@blueprint.output(Edition)
def show(edition_id: str) -> Edition:
    """Describe an edition"""
    return editions.get_edition(service(), caller(), edition_id)


@blueprint.get("/editions/<edition_id>/files")
@blueprint.output(Files)
def files(edition_id: str) -> Files:
    """List an edition's files; for a university, its own"""
    return Files(items=editions.list_edition_files(service(), caller(), edition_id))


@blueprint.get("/editions/<edition_id>/files/<path:name>")
@blueprint.doc(responses=gives("*/*", "The file"))
def file(edition_id: str, name: str) -> Response:
    """Download one of an edition's files"""
    return file_response(editions.download_edition(service(), caller(), edition_id, name)[name])


@blueprint.get("/editions/<edition_id>/archive")
@blueprint.doc(responses=gives("application/zip", "Every file that the caller may read"))
def archive(edition_id: str) -> Response:
    """Download an edition as a zip"""
    paths = editions.download_edition(service(), caller(), edition_id)
    return archive_response(paths, f"{edition_id}.zip")


@blueprint.get("/editions/<edition_id>/reports/<path:institution>")
@blueprint.doc(responses=gives("text/html", "The report"))
def report(edition_id: str, institution: str) -> Response:
    """Read one university's report"""
    page = editions.own_report(service(), caller(), edition_id, institution)
    return sandboxed(Response(page, mimetype="text/html"))


@blueprint.get("/editions/<edition_id>/replay")
@blueprint.output(Replay)
def replay(edition_id: str) -> Replay:
    """Check an edition's hashes, and score its snapshot again"""
    return editions.replay_edition(service(), caller(), edition_id)


@blueprint.get("/diff")
@blueprint.input(Pair, location="query", arg_name="pair")
@blueprint.output(Difference)
def diff(pair: Pair) -> Difference:
    """Split each change of score between two evaluations into data, weights and goalposts"""
    return comparisons.difference(service(), caller(), pair)
