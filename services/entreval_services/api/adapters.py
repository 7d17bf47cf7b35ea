"""The operations that need a file, a header or a `Response` put to them or made of them."""

import io
from typing import IO

from apiflask.fields import UploadFile
from flask import Response, request, send_file
from pydantic import BaseModel, Field

from entreval.language import _
from entreval_jobs.service import datasets, editions, jobs, outputs, returns
from entreval_jobs.service.access import Caller, Role
from entreval_jobs.service.context import Service
from entreval_jobs.service.drilling import Opened, PartWanted, drill_down
from entreval_jobs.service.pages import Name, Request
from entreval_jobs.service.parameters import KindDescription, describe_kinds
from entreval_jobs.service.rankings import Ranking, RankingFilter, ranking_of
from entreval_jobs.service.refusals import invalid
from entreval_jobs.service.submission import NewJob, submit_job
from entreval_services.api.downloads import archive_response, file_response, sandboxed


class Upload(Request):
    file: UploadFile = Field(description="A table, or a study as a zip or a workbook.")
    label: Name | None = Field(default=None, description="By default, the file's name.")


class FilledForm(Request):
    file: UploadFile = Field(description="A university's form, or an expert's.")


class Identity(BaseModel):
    id: str
    name: str
    role: Role
    institution: str | None


def _only(file: UploadFile) -> tuple[str, IO[bytes]]:
    if sum(map(len, request.files.listvalues())) > 1:
        raise invalid("file", _("Send one file in each request."))
    return file.filename or "", file.stream


def upload(service: Service, caller: Caller, form: Upload) -> datasets.Dataset:
    return datasets.upload_dataset(service, caller, *_only(form.file), form.label)


def send_return(
    service: Service, caller: Caller, collection_id: str, form: FilledForm
) -> returns.Return:
    return returns.send_return(service, caller, collection_id, *_only(form.file))


def blank_form(
    service: Service, caller: Caller, collection_id: str, whose: returns.WhoseForm
) -> Response:
    name, content = returns.form_for(service, caller, collection_id, whose)
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


def return_file(service: Service, caller: Caller, return_id: str) -> Response:
    return file_response(returns.return_file(service, caller, return_id))


def me(_service: Service, caller: Caller) -> Identity:
    return Identity(**vars(caller))


def kinds(_service: Service, _caller: Caller) -> list[KindDescription]:
    return describe_kinds()


def submit(service: Service, caller: Caller, wanted: NewJob) -> jobs.Job:
    job_id = submit_job(service, caller, wanted, request.headers.get("Idempotency-Key"))
    return jobs.get_job(service, caller, job_id)


def result(service: Service, caller: Caller, job_id: str) -> Response:
    return Response(outputs.result_json(service, caller, job_id), content_type="application/json")


def job_file(service: Service, caller: Caller, job_id: str, name: str) -> Response:
    return file_response(outputs.download(service, caller, job_id, name))


def job_archive(service: Service, caller: Caller, job_id: str) -> Response:
    return archive_response(outputs.download_all(service, caller, job_id), f"{job_id}.zip")


def ranking(service: Service, caller: Caller, job_id: str, wanted: RankingFilter) -> Ranking:
    return ranking_of(outputs.files_of(service, caller, job_id), wanted)


def points(service: Service, caller: Caller, job_id: str, wanted: PartWanted) -> Opened:
    return drill_down(outputs.files_of(service, caller, job_id), wanted)


def edition_file(service: Service, caller: Caller, edition_id: str, name: str) -> Response:
    return file_response(editions.download_edition(service, caller, edition_id, name)[name])


def edition_archive(service: Service, caller: Caller, edition_id: str) -> Response:
    paths = editions.download_edition(service, caller, edition_id)
    return archive_response(paths, f"{edition_id}.zip")


def report(service: Service, caller: Caller, edition_id: str, institution: str) -> Response:
    page = editions.own_report(service, caller, edition_id, institution)
    return sandboxed(Response(page, mimetype="text/html"))
