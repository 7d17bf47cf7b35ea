"""Starting jobs, watching them, and cancelling or retrying them."""

import hashlib
import json
import secrets
from typing import Any, get_args

from flask import Blueprint, request

from entreval_jobs.kinds import kind_summaries
from entreval_jobs.reports.document import Block
from entreval_jobs.service import jobs
from entreval_jobs.service.deleting import delete_job
from entreval_jobs.service.editions import EditionFilter, list_editions
from entreval_jobs.service.jobs import JobFilter, Status, Tally
from entreval_jobs.service.outputs import result_json
from entreval_jobs.service.rankings import RankingFilter, ranking_of
from entreval_jobs.service.submission import NewJob, submit_job
from entreval_services.api.requests import caller, service
from entreval_services.console.failures import Attempt
from entreval_services.console.planning import offered_kinds, plan_for
from entreval_services.console.rendering import FORM, Answer, asked, go, page
from entreval_services.console.slices import slice_of
from entreval_services.console.subjects import SURVEYS, Subject, subject_of, subjects_of

blueprint = Blueprint("jobs", __name__, url_prefix="/jobs")
_MOST_PRESSING = (
    "refused",
    "failed",
    "lost",
    "set_aside",
    "running",
    "waiting",
    "cancelled",
    "done",
)


@blueprint.get("")
def index() -> Answer:
    found = jobs.list_jobs(service(), caller(), asked(JobFilter))
    filters = {"statuses": get_args(Status), "kinds": kind_summaries()}
    return page("jobs", None, found=found, subjects=subjects_of(found.items), **filters)


@blueprint.get("/new")
def kinds() -> Answer:
    return page("choose_kind", kinds=offered_kinds(), purpose="jobs")


@blueprint.route("/new/<kind>", methods=FORM)
def new(kind: str) -> Answer:
    plan, attempt = plan_for(kind), Attempt()
    if plan.needs_data:
        return plan.data_page("jobs")
    if request.method == "POST":
        with attempt:
            wanted = NewJob(kind=kind, params=plan.params())
            # A second click on one form gives the first click's job.
            sent = request.form.get("once", "") + wanted.model_dump_json()
            key = hashlib.sha256(sent.encode()).hexdigest()
            return go("jobs.show", job_id=submit_job(service(), caller(), wanted, key))
    return page("options", attempt, plan=plan, purpose="jobs", once=secrets.token_hex(12))


@blueprint.get("/<job_id>")
def show(job_id: str) -> Answer:
    subject = subject_of(job_id)
    if not subject.has_result:
        return _progress_page(subject)
    result = json.loads(result_json(service(), caller(), job_id))
    top = ranking_of(subject.files, RankingFilter(limit=5)) if subject.is_evaluation else None
    published = list_editions(service(), caller(), EditionFilter(job_id=job_id)).items
    opening = _survey_facts(result) if subject.job.kind in SURVEYS else None
    shown = {"top": top, "editions": published, "opening": opening}
    return page("summary", None, subject=subject, result=result, **shown)


def _survey_facts(result: dict[str, Any]) -> list[Block]:
    from entreval_jobs.surveys.blocks import opening

    return opening(result["province"])[:1]


@blueprint.get("/<job_id>/progress")
def progress(job_id: str) -> Answer:
    return _progress_page(subject_of(job_id))


def _state(tally: Tally) -> int:
    return next(at for at, status in enumerate(_MOST_PRESSING) if tally.statuses.get(status))


def _progress_page(subject: Subject) -> Answer:
    """The universities that need attention come first, and those that are done last."""
    tallies = jobs.break_down(service(), caller(), subject.job.id)
    return page(
        "progress",
        subject=subject,
        stages=tallies.stages,
        universities=slice_of(sorted(tallies.institutions, key=_state), lambda one: one.name),
        state_of=lambda tally: _MOST_PRESSING[_state(tally)],
    )


@blueprint.post("/<job_id>/cancel")
def cancel(job_id: str) -> Answer:
    jobs.cancel_job(service(), caller(), job_id)
    return go("jobs.show", job_id=job_id)


@blueprint.post("/<job_id>/retry")
def retry(job_id: str) -> Answer:
    jobs.retry_job(service(), caller(), job_id)
    return go("jobs.show", job_id=job_id)


@blueprint.post("/<job_id>/delete")
def delete(job_id: str) -> Answer:
    delete_job(service(), caller(), job_id)
    return go("jobs.index", done="deleted")
