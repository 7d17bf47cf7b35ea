"""Every file that a job wrote."""

from flask import Blueprint

from entreval_jobs.service import outputs
from entreval_services.api.downloads import archive_response, file_response
from entreval_services.api.requests import caller, service
from entreval_services.console.rendering import Answer, page
from entreval_services.console.slices import file_slice
from entreval_services.console.subjects import subject_of

blueprint = Blueprint("downloads", __name__, url_prefix="/jobs/<job_id>")


@blueprint.get("/files")
def files(job_id: str) -> Answer:
    written = outputs.list_files(service(), caller(), job_id)
    why = outputs.why_withheld() if any(file.withheld for file in written) else None
    return page("files", subject=subject_of(job_id), files=file_slice(written), why_withheld=why)


@blueprint.get("/files/<path:name>")
def file(job_id: str, name: str) -> Answer:
    return file_response(outputs.download(service(), caller(), job_id, name))


@blueprint.get("/archive")
def archive(job_id: str) -> Answer:
    return archive_response(outputs.download_all(service(), caller(), job_id), f"{job_id}.zip")
