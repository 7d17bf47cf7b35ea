"""Creating, pausing and deleting schedules."""

from flask import url_for

from entreval_jobs.service import schedules
from entreval_jobs.service.pages import Page, Paging
from entreval_jobs.service.schedules import NewSchedule, Schedule
from entreval_services.api.requests import api_blueprint, caller, service

blueprint = api_blueprint("schedules")


class Schedules(Page[Schedule]):
    pass


@blueprint.post("/schedules")
@blueprint.input(NewSchedule, arg_name="wanted")
@blueprint.output(Schedule, 201)
def create(wanted: NewSchedule) -> tuple[Schedule, dict[str, str]]:
    """Create a schedule"""
    schedule = schedules.create_schedule(service(), caller(), wanted)
    return schedule, {"Location": url_for(".show", schedule_id=schedule.id)}


@blueprint.get("/schedules")
@blueprint.input(Paging, location="query", arg_name="wanted")
@blueprint.output(Schedules)
def index(wanted: Paging) -> Page[Schedule]:
    """List schedules, each with its next runs"""
    return schedules.list_schedules(service(), caller(), wanted)


@blueprint.get("/schedules/<schedule_id>")
@blueprint.output(Schedule)
def show(schedule_id: str) -> Schedule:
    """Describe a schedule"""
    return schedules.get_schedule(service(), caller(), schedule_id)


@blueprint.post("/schedules/<schedule_id>/pause")
@blueprint.output(Schedule)
def pause(schedule_id: str) -> Schedule:
    """Pause a schedule"""
    return schedules.set_paused(service(), caller(), schedule_id, True)


@blueprint.post("/schedules/<schedule_id>/resume")
@blueprint.output(Schedule)
def resume(schedule_id: str) -> Schedule:
    """Resume a schedule from its next time"""
    return schedules.set_paused(service(), caller(), schedule_id, False)


@blueprint.delete("/schedules/<schedule_id>")
@blueprint.output({}, 204)
def delete(schedule_id: str) -> str:
    """Delete a schedule; its jobs stay"""
    schedules.delete_schedule(service(), caller(), schedule_id)
    return ""
