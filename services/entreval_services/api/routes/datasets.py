"""Uploading, listing and deleting data sets."""

from apiflask.fields import UploadFile
from flask import request, url_for
from pydantic import Field

from entreval_jobs.service import datasets
from entreval_jobs.service.datasets import Dataset, DatasetFilter
from entreval_jobs.service.pages import Name, Page, Request
from entreval_services.api.requests import api_blueprint, caller, service, settings
from entreval_services.api.server import upload_body_bytes

blueprint = api_blueprint("datasets")


class Upload(Request):
    file: UploadFile = Field(description="A table, or a study as a zip or a workbook.")
    label: Name | None = Field(default=None, description="By default, the file's name.")


class Datasets(Page[Dataset]):
    pass


@blueprint.before_request
def allow_a_large_body() -> None:
    request.max_content_length = upload_body_bytes(settings())


@blueprint.post("/datasets")
@blueprint.input(Upload, location="files", arg_name="form")
@blueprint.output(Dataset, 201)
def upload(form: Upload) -> tuple[Dataset, dict[str, str]]:
    """Upload a data set, which is checked at once"""
    name, stream = form.file.filename or "", form.file.stream
    dataset = datasets.upload_dataset(service(), caller(), name, stream, form.label)
    return dataset, {"Location": url_for(".show", dataset_id=dataset.id)}


@blueprint.get("/datasets")
@blueprint.input(DatasetFilter, location="query", arg_name="wanted")
@blueprint.output(Datasets)
def index(wanted: DatasetFilter) -> Page[Dataset]:
    """List data sets, newest first"""
    return datasets.list_datasets(service(), caller(), wanted)


@blueprint.get("/datasets/<dataset_id>")
@blueprint.output(Dataset)
def show(dataset_id: str) -> Dataset:
    """Describe a data set"""
    return datasets.get_dataset(service(), caller(), dataset_id)


@blueprint.delete("/datasets/<dataset_id>")
@blueprint.output({}, 204)
def delete(dataset_id: str) -> str:
    """Delete a data set, with every job that read it and their results"""
    datasets.delete_dataset(service(), caller(), dataset_id)
    return ""
