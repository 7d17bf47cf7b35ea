"""Uploading studies and tables, and hearing what is wrong with them."""

from flask import Blueprint, request, send_file

from entreval_jobs.service import datasets
from entreval_jobs.service.bundles import blank_study, upload_bundle
from entreval_jobs.service.datasets import Dataset, DatasetFilter
from entreval_services.api.requests import caller, service, settings
from entreval_services.console.failures import Attempt
from entreval_services.console.planning import holds_returns, main_input, offered_kinds
from entreval_services.console.rendering import FORM, Answer, asked, filled, go, page, sent_files

blueprint = Blueprint("datasets", __name__, url_prefix="/data")


@blueprint.route("", methods=FORM)
def index() -> Answer:
    attempt = Attempt()
    if request.method == "POST":
        with attempt:
            return go("datasets.show", dataset_id=_upload().id, done="uploaded")
    stored = datasets.list_datasets(service(), caller(), asked(DatasetFilter))
    return page("datasets", attempt, stored=stored, megabytes=settings().upload_megabytes)


def _upload() -> Dataset:
    files = [(file.filename or "", file.stream) for file in sent_files()]
    label = filled(DatasetFilter, request.form).label
    if len(files) > 1:
        return upload_bundle(service(), caller(), files, label)
    return datasets.upload_dataset(service(), caller(), *files[0], label)


@blueprint.get("/blank-study.zip")
def blank() -> Answer:
    return send_file(blank_study(), as_attachment=True, download_name="study.zip")


@blueprint.get("/<dataset_id>")
def show(dataset_id: str) -> Answer:
    dataset = datasets.get_dataset(service(), caller(), dataset_id)
    inputs = [(kind, *main_input(kind)) for kind in offered_kinds()]
    uses = [(kind, {name: dataset.id}) for kind, name, holds in inputs if holds == dataset.holds]
    return page("dataset", dataset=dataset, uses=uses, holds_returns=holds_returns(dataset))


@blueprint.post("/<dataset_id>/delete")
def delete(dataset_id: str) -> Answer:
    datasets.delete_dataset(service(), caller(), dataset_id)
    return go("datasets.index", done="deleted")
