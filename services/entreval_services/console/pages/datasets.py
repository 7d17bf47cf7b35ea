"""Uploading studies and tables, and hearing what is wrong with them."""

from flask import Blueprint, request, send_file

from entreval.language import _
from entreval_jobs.service import datasets, deleting
from entreval_jobs.service.bundles import blank_study, upload_bundle
from entreval_jobs.service.datasets import Dataset, DatasetFilter
from entreval_jobs.service.refusals import invalid
from entreval_services.api.requests import caller, service, settings
from entreval_services.console.failures import Attempt
from entreval_services.console.fields import Field
from entreval_services.console.planning import (
    held_in,
    is_copy_of_choices,
    is_job_input,
    is_zip_of_forms,
    main_input,
    offered_kinds,
)
from entreval_services.console.rendering import FORM, Answer, asked, filled, go, page, sent_files

blueprint = Blueprint("datasets", __name__, url_prefix="/data")
_FORM_HEADERS = (("institution", "code", "value"), ("expert", "value"), ("expert", "importance"))


@blueprint.route("", methods=FORM)
def index() -> Answer:
    attempt = Attempt()
    if request.method == "POST":
        with attempt:
            dataset = _upload()
            done = None if _holds_forms(dataset) else "uploaded"
            return go("datasets.show", dataset_id=dataset.id, done=done)
    stored = datasets.list_datasets(service(), caller(), asked(DatasetFilter))
    label = Field(
        "label",
        _("Label"),
        _("Use a label again to add a new version. It keeps the label's returns and schedules."),
        defaults=request.args.getlist("label"),
        limits={"maxlength": 200, "list": "labels"},
    )
    megabytes = settings().upload_megabytes
    return page(
        "datasets", attempt, stored=stored, label=label, megabytes=megabytes, held_in=held_in
    )


def _upload() -> Dataset:
    files = [(file.filename or "", file.stream) for file in sent_files()]
    label = filled(DatasetFilter, request.form).label
    if len(files) == 1:
        return datasets.upload_dataset(service(), caller(), *files[0], label)
    # With one default for all, an unrelated study would take over another's returns.
    if label is None:
        raise invalid("label", _("Give a label to a study that is sent as several files."))
    return upload_bundle(service(), caller(), files, label)


def _holds_forms(dataset: Dataset) -> bool:
    """Whether its sender may have meant it as a return."""
    from entreval.tables.headers import spellings
    from entreval.tables.text import key

    columns = set(map(key, dataset.columns))
    return is_zip_of_forms(dataset) or any(
        all(columns.intersection(spellings(name)) for name in names) for names in _FORM_HEADERS
    )


@blueprint.get("/blank-study.zip")
def blank() -> Answer:
    return send_file(blank_study(), as_attachment=True, download_name="study.zip")


@blueprint.get("/<dataset_id>")
def show(dataset_id: str) -> Answer:
    dataset = datasets.get_dataset(service(), caller(), dataset_id)
    kinds = offered_kinds() if is_job_input(dataset) else []
    inputs = [(kind, *main_input(kind)) for kind in kinds]
    uses = [(kind, {name: dataset.id}) for kind, name, holds in inputs if holds == dataset.holds]
    holds = {"holds_forms": _holds_forms(dataset), "holds_choices": is_copy_of_choices(dataset)}
    return page("dataset", None, dataset=dataset, uses=uses, held=held_in(dataset), **holds)


@blueprint.post("/<dataset_id>/delete")
def delete(dataset_id: str) -> Answer:
    deleting.delete_dataset(service(), caller(), dataset_id)
    return go("datasets.index", done="deleted")
