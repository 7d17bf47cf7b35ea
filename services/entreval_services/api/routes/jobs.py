"""Submitting and following jobs."""

from flask import request, url_for
from pydantic import BaseModel

from entreval_jobs.service import jobs
from entreval_jobs.service.jobs import Breakdown, Job, JobFilter, UnitFilter, UnitState
from entreval_jobs.service.pages import Page
from entreval_jobs.service.parameters import KindDescription, describe_kinds
from entreval_jobs.service.submission import NewJob, submit_job
from entreval_services.api.requests import api_blueprint, caller, service

blueprint = api_blueprint("jobs")


class Kinds(BaseModel):
    items: list[KindDescription]


class Jobs(Page[Job]):
    pass


class Units(Page[UnitState]):
    pass


@blueprint.get("/kinds")
@blueprint.output(Kinds)
def kinds() -> Kinds:
    """List the kinds of job, each with the JSON Schema of its parameters"""
    return Kinds(items=describe_kinds())


@blueprint.post("/jobs")
@blueprint.input(NewJob, arg_name="wanted")
@blueprint.output(Job, 202)
def submit(wanted: NewJob) -> tuple[Job, dict[str, str]]:
    """Submit a job"""
    job_id = submit_job(service(), caller(), wanted, request.headers.get("Idempotency-Key"))
    return jobs.get_job(service(), caller(), job_id), {"Location": url_for(".show", job_id=job_id)}


@blueprint.get("/jobs")
@blueprint.input(JobFilter, location="query", arg_name="wanted")
@blueprint.output(Jobs)
def index(wanted: JobFilter) -> Page[Job]:
    """List jobs, newest first"""
    return jobs.list_jobs(service(), caller(), wanted)


@blueprint.get("/jobs/<job_id>")
@blueprint.output(Job)
def show(job_id: str) -> Job:
    """Give a job's status, progress and failures"""
    return jobs.get_job(service(), caller(), job_id)


@blueprint.get("/jobs/<job_id>/progress")
@blueprint.output(Breakdown)
def progress(job_id: str) -> Breakdown:
    """Count a job's units by stage and by university"""
    return jobs.break_down(service(), caller(), job_id)


@blueprint.get("/jobs/<job_id>/units")
@blueprint.input(UnitFilter, location="query", arg_name="wanted")
@blueprint.output(Units)
def units(job_id: str, wanted: UnitFilter) -> Page[UnitState]:
    """List a job's units, in order"""
    return jobs.list_units(service(), caller(), job_id, wanted)


@blueprint.post("/jobs/<job_id>/cancel")
@blueprint.output(Job)
def cancel(job_id: str) -> Job:
    """Cancel a job"""
    return jobs.cancel_job(service(), caller(), job_id)


@blueprint.post("/jobs/<job_id>/retry")
@blueprint.output(Job, 202)
def retry(job_id: str) -> Job:
    """Run a failed job's lost units again"""
    return jobs.retry_job(service(), caller(), job_id)
