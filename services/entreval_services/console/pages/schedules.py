"""Jobs that start by the clock."""

from zoneinfo import available_timezones

from flask import Blueprint, request

from entreval.language import N_, _, current_language
from entreval_jobs.service import schedules
from entreval_jobs.service.pages import Paging
from entreval_jobs.service.schedules import NewSchedule
from entreval_services.api.requests import caller, service
from entreval_services.console.failures import Attempt
from entreval_services.console.fields import Field
from entreval_services.console.planning import offered_kinds, plan_for
from entreval_services.console.rendering import FORM, Answer, asked, filled, go, page

blueprint = Blueprint("schedules", __name__, url_prefix="/schedules")

# By cron's last three fields.
_DAYS = {
    "* * *": N_("Every day"),
    "* * 1-5": N_("Monday to Friday"),
    "* * 1": N_("Every Monday"),
    "* * 5": N_("Every Friday"),
    "1 * *": N_("The first day of each month"),
    "1 1,4,7,10 *": N_("The first day of each quarter"),
    "1 1 *": N_("The first day of each year"),
}


def _in_words(cron: str) -> str:
    minute, hour, *days = cron.split()
    if (words := _DAYS.get(" ".join(days))) and (minute + hour).isdecimal():
        return _("{days}, at {time}", days=_(words), time=f"{int(hour):02}:{int(minute):02}")
    return cron


def _timing() -> list[Field]:
    zones = {zone: zone for zone in sorted(available_timezones())}
    zone = "Asia/Shanghai" if current_language() == "zh" else "UTC"
    days = {cron: _(words) for cron, words in _DAYS.items()}
    return [
        Field("name", _("Name of the schedule"), limits={"maxlength": 200}),
        Field("on_days", _("Days"), "", "one", True, ["* * 1"], days),
        Field("at_time", _("Time of day"), "", "text", True, ["06:00"], limits={"type": "time"}),
        Field("timezone", _("Time zone"), "", "one", True, [zone], zones),
        Field("cron", _("Cron expression"), _("If given, it replaces the days and the time.")),
    ]


def _cron() -> str:
    hour, _colon, minute = request.form.get("at_time", "").partition(":")
    return (
        request.form.get("cron", "").strip() or f"{minute} {hour} {request.form.get('on_days', '')}"
    )


@blueprint.get("")
def index() -> Answer:
    found = schedules.list_schedules(service(), caller(), asked(Paging))
    return page("schedules", found=found, in_words=_in_words)


@blueprint.get("/new")
def kinds() -> Answer:
    return page("choose_kind", kinds=offered_kinds(), purpose="schedules")


@blueprint.route("/new/<kind>", methods=FORM)
def new(kind: str) -> Answer:
    plan, attempt = plan_for(kind), Attempt()
    if plan.needs_data:
        return plan.data_page("schedules")
    if request.method == "POST":
        with attempt:
            wanted = filled(
                NewSchedule, request.form, kind=kind, params=plan.params(), cron=_cron()
            )
            schedules.create_schedule(service(), caller(), wanted)
            return go("schedules.index", done="scheduled")
    return page("options", attempt, plan=plan, purpose="schedules", timing=_timing())


@blueprint.post("/<schedule_id>/<any(pause, resume):action>")
def switch(schedule_id: str, action: str) -> Answer:
    schedules.set_paused(service(), caller(), schedule_id, action == "pause")
    return go("schedules.index")


@blueprint.post("/<schedule_id>/delete")
def delete(schedule_id: str) -> Answer:
    schedules.delete_schedule(service(), caller(), schedule_id)
    return go("schedules.index", done="deleted")
