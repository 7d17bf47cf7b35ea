"""Downloading what a job wrote."""

import tempfile
import zipfile
from contextlib import ExitStack
from pathlib import Path

from flask import Response, send_file
from pydantic import BaseModel

from entreval_jobs.service import outputs
from entreval_jobs.service.outputs import ResultFile
from entreval_services.api.openapi import gives
from entreval_services.api.requests import api_blueprint, caller, service

blueprint = api_blueprint("results")

# A report opens in an origin of its own, from which it can reach nothing.
_FILE_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals; default-src 'none'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; font-src data:"
)


class Files(BaseModel):
    items: list[ResultFile]


def file_response(path: Path) -> Response:
    return sandboxed(send_file(path, download_name=path.name, etag=False))


def sandboxed(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _FILE_POLICY
    response.headers["Cache-Control"] = "no-store"
    return response


def archive_response(paths: dict[str, Path], name: str) -> Response:
    with ExitStack() as unless_sent:
        packed = unless_sent.enter_context(tempfile.TemporaryFile(dir=service().store.incoming))
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
            for member, path in paths.items():
                zipped.write(path, member)
        packed.seek(0)
        unless_sent.pop_all()
    return send_file(packed, as_attachment=True, download_name=name)


@blueprint.get("/jobs/<job_id>/result")
@blueprint.doc(responses=gives("application/json", "The job's result.json"))
def result(job_id: str) -> Response:
    """Give a job's result.json"""
    content = outputs.result_json(service(), caller(), job_id)
    return Response(content, content_type="application/json")


@blueprint.get("/jobs/<job_id>/files")
@blueprint.output(Files)
def files(job_id: str) -> Files:
    """List a job's files"""
    return Files(items=outputs.list_files(service(), caller(), job_id))


@blueprint.get("/jobs/<job_id>/files/<path:name>")
@blueprint.doc(responses=gives("*/*", "The file"))
def file(job_id: str, name: str) -> Response:
    """Download one of a job's files"""
    return file_response(outputs.download(service(), caller(), job_id, name))


@blueprint.get("/jobs/<job_id>/archive")
@blueprint.doc(responses=gives("application/zip", "Every file"))
def archive(job_id: str) -> Response:
    """Download all of a job's files as a zip"""
    return archive_response(outputs.download_all(service(), caller(), job_id), f"{job_id}.zip")
