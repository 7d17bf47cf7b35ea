"""Publishing a draft, and reading what is published."""

from flask import Blueprint, request

from entreval.language import _
from entreval_jobs.kinds.evaluate import profile_name
from entreval_jobs.reports.html import blocks_html
from entreval_jobs.service import editions
from entreval_jobs.service.cautions import Omissions, omissions_of
from entreval_jobs.service.editions import Edition, EditionFilter, NewEdition
from entreval_jobs.service.evaluations import evaluation_in
from entreval_services.api.downloads import archive_response, file_response
from entreval_services.api.requests import caller, service
from entreval_services.console import wording
from entreval_services.console.failures import Attempt
from entreval_services.console.fields import Field
from entreval_services.console.rendering import FORM, Answer, asked, filled, go, page
from entreval_services.console.slices import file_slice
from entreval_services.console.subjects import subject_of

blueprint = Blueprint("editions", __name__)


@blueprint.get("/editions")
def index() -> Answer:
    return page("editions", found=editions.list_editions(service(), caller(), asked(EditionFilter)))


@blueprint.route("/jobs/<job_id>/publish", methods=FORM)
def publish(job_id: str) -> Answer:
    caller().require("admin", "analyst")
    subject, attempt = subject_of(job_id), Attempt()
    result = evaluation_in(subject.files).result
    if result["provisional"]:
        return go("jobs.show", job_id=job_id)  # which says why it cannot be published
    if request.method == "POST":
        with attempt:
            wanted = filled(NewEdition, request.form, job=job_id)
            edition = editions.publish(service(), caller(), wanted)
            return go("editions.show", edition_id=edition.id, done="published")
    same_year = editions.list_editions(
        service(), caller(), EditionFilter(year=result["year"])
    ).items
    current = next((e for e in same_year if e.title == result["title"] and not e.replaced_by), None)
    if request.method == "GET" and current and current.job_id == job_id:  # the Back button
        return go("editions.show", edition_id=current.id)
    omitted = omissions_of(service(), caller(), job_id)
    shown = {"current": current, "omitted": omitted, "fields": _fields(omitted, current)}
    return page("publish", attempt, subject=subject, result=result, **shown)


def _fields(omitted: Omissions, current: Edition | None) -> list[Field]:
    """A box for each omission that the publisher must accept, and a correction's reason."""
    lacks = {
        "accept_missing": omitted.unscored or omitted.absent,
        "accept_outdated": omitted.late or omitted.newer_study,
    }
    fields = [
        Field(name, wording.parameter(name), control="flag", limits={"required": ""})
        for name, lacking in lacks.items()
        if lacking
    ]
    if current:
        hint = _("It is kept with the edition. Universities are not shown it.")
        label = _("Reason for the correction")
        fields.append(Field("reason", label, hint, limits={"maxlength": 2000}))
    return fields


@blueprint.route("/editions/<edition_id>", methods=FORM)
def show(edition_id: str) -> Answer:
    """Posting to it replays the edition."""
    edition, replay = editions.get_edition(service(), caller(), edition_id), None
    if request.method == "POST":
        replay = editions.replay_edition(service(), caller(), edition_id)
    if institution := caller().institution:
        return _own_result(edition, institution)
    files = file_slice(editions.list_edition_files(service(), caller(), edition.id))
    return page("edition", edition=edition, files=files, replay=replay)


def _own_result(edition: Edition, institution: str) -> Answer:
    """From the frozen profile, so that it is in the reader's language."""
    from entreval.scoring.profiles import Profile
    from entreval_jobs.reports.evaluation.university import university_report

    name = profile_name(institution)
    path = editions.download_edition(service(), caller(), edition.id, name)[name]
    report = university_report(Profile.model_validate_json(path.read_bytes()))
    files = file_slice(editions.list_edition_files(service(), caller(), edition.id))
    body = blocks_html(report.blocks, 3)
    return page("own_edition", edition=edition, report=report, body=body, files=files)


@blueprint.get("/editions/<edition_id>/files/<path:name>")
def file(edition_id: str, name: str) -> Answer:
    return file_response(editions.download_edition(service(), caller(), edition_id, name)[name])


@blueprint.get("/editions/<edition_id>/archive")
def archive(edition_id: str) -> Answer:
    paths = editions.download_edition(service(), caller(), edition_id)
    return archive_response(paths, f"{edition_id}.zip")
