"""Schedules: a job that starts by the clock, on the newest version of each data set."""

import logging
import time
from datetime import UTC, datetime
from functools import cache, partial
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import BaseModel, Field, model_validator
from sqlalchemy import Connection, delete, func, insert, select, update

from entreval.language import _, speaking
from entreval_jobs.ledger.database import UNAVAILABLE, Row
from entreval_jobs.ledger.schema import datasets, new_id, schedules
from entreval_jobs.service.access import Caller
from entreval_jobs.service.audit import record
from entreval_jobs.service.context import Service
from entreval_jobs.service.datasets import newest_version
from entreval_jobs.service.pages import Name, Page, Paging, Request, page_of
from entreval_jobs.service.parameters import check_parameters, model_of
from entreval_jobs.service.refusals import Busy, Conflict, Refusal, invalid
from entreval_jobs.service.submission import accept

log = logging.getLogger(__name__)
_zones = cache(available_timezones)


class NewSchedule(Request):
    kind: Name
    params: dict[str, Any] = Field(default={}, description="An input is a data set's label.")
    cron: Name = Field(description="Minute, hour, day, month, weekday.", examples=["0 6 * * *"])
    timezone: Name = Field(description="An IANA time zone.", examples=["Asia/Shanghai"])
    name: Name | None = None


class Schedule(BaseModel):
    id: str
    name: str
    institution: str | None
    kind: str
    params: dict[str, Any]
    cron: str
    timezone: str
    paused: bool
    next_runs: list[datetime] = Field(description="The next three, in the schedule's time zone.")
    last_job: str | None
    last_error: str | None = Field(description="Why the last run could not start.")
    created_at: datetime

    @model_validator(mode="before")
    @classmethod
    def _from_row(cls, row: dict[str, Any]) -> dict[str, Any]:
        due = row.get("next_at")
        coming = times_after(row["cron"], row["timezone"], due - 1, 3) if due else []
        return {"next_runs": coming} | row


def times_after(cron: str, timezone: str, moment: float, count: int) -> list[datetime]:
    start = datetime.fromtimestamp(moment, UTC).astimezone(ZoneInfo(timezone))
    return list(islice(CronSim(cron, start), count))


def _next_at(cron: str, timezone: str, now: float) -> float | None:
    return next((due.timestamp() for due in times_after(cron, timezone, now, 1)), None)


def _first_due(wanted: NewSchedule) -> float:
    if wanted.timezone not in _zones():
        raise invalid("timezone", _("No such time zone. Give an IANA name, as in Asia/Shanghai."))
    message = _("Give five cron fields that name a real time, as in “0 6 * * *” for 06:00 daily.")
    try:
        due = _next_at(wanted.cron, wanted.timezone, time.time())
    except (CronSimError, ValueError) as error:
        raise invalid("cron", message) from error
    if due is None or len(wanted.cron.split()) != 5:
        raise invalid("cron", message)
    return due


def _no_such_label() -> str:
    return _("The schedule's owner has no data set with this label. Upload one.")


def create_schedule(service: Service, caller: Caller, wanted: NewSchedule) -> Schedule:
    """An input may also be the id of one of the caller's data sets, which stands for its label."""
    due, owner = _first_due(wanted), caller.institution
    model_of(wanted.kind)
    with service.ledger.write() as db:

        def find(label: str) -> Row | None:
            by_id = select(datasets).where(datasets.c.id == label, datasets.c.institution == owner)
            return newest_version(db, owner, label) or db.execute(by_id).first()

        checked = check_parameters(wanted.kind, wanted.params, find, _no_such_label())
        limit = service.limits.schedules_each
        count = select(func.count()).where(schedules.c.institution == owner)
        if db.execute(count.select_from(schedules)).scalar_one() >= limit:
            raise Conflict(_("The limit is {limit:,} schedules. Delete one first.", limit=limit))
        values = wanted.model_dump() | {
            "id": new_id(),
            "name": wanted.name or wanted.kind,
            "institution": owner,
            "params": checked.naming_inputs_by("label"),
            "paused": False,
            "next_at": due,
            "created_at": time.time(),
        }
        row = db.execute(insert(schedules).returning(schedules), values).one()
        record(db, caller, "schedule.create", row.id, f"{row.kind} {row.cron} {row.timezone}")
    return Schedule.model_validate(row._asdict())


def get_schedule(service: Service, caller: Caller, schedule_id: str) -> Schedule:
    return Schedule.model_validate(caller.find(service.ledger, schedules, schedule_id)._asdict())


def list_schedules(service: Service, caller: Caller, wanted: Paging) -> Page[Schedule]:
    query = select(schedules).where(caller.sees(schedules))
    return page_of(service.ledger, Schedule, query, schedules, wanted)


def set_paused(service: Service, caller: Caller, schedule_id: str, paused: bool) -> Schedule:
    """The runs that fall in a pause are skipped, and never made up."""
    with service.ledger.write() as db:
        row = caller.find(db, schedules, schedule_id)
        if row.paused != paused:
            due = None if paused else _next_at(row.cron, row.timezone, time.time())
            _change(db, schedule_id, paused=paused, next_at=due)
            record(db, caller, "schedule.pause" if paused else "schedule.resume", schedule_id)
    return get_schedule(service, caller, schedule_id)


def delete_schedule(service: Service, caller: Caller, schedule_id: str) -> None:
    with service.ledger.write() as db:
        caller.find(db, schedules, schedule_id)
        db.execute(delete(schedules).where(schedules.c.id == schedule_id))
        record(db, caller, "schedule.delete", schedule_id)


def start_due(service: Service, now: float) -> None:
    """Start one job for each schedule that is due, however many of its times have passed."""
    due = select(schedules).where(schedules.c.next_at <= now)
    for seen in service.ledger.rows(due):
        try:
            with service.dispatching() as db:
                # Another beat may have started it since it was read.
                if schedule := db.execute(due.where(schedules.c.id == seen.id)).first():
                    with speaking(schedule.params.get("language", "en")):
                        _start(service, db, schedule, now)
        except UNAVAILABLE:
            raise
        except Exception:
            log.exception("A schedule could not start", extra={"schedule": seen.id})
            # It stays due, so the run starts once the cause is mended.
            with service.ledger.write() as db, speaking(seen.params.get("language", "en")):
                _change(db, seen.id, last_error=_("entreval failed. The server's log says where."))


def _start(service: Service, db: Connection, schedule: Row, now: float) -> None:
    owner = schedule.institution
    caller = Caller(schedule.id, schedule.name, "university" if owner else "analyst", owner)
    following = _next_at(schedule.cron, schedule.timezone, now)
    try:
        find = partial(newest_version, db, owner)
        checked = check_parameters(schedule.kind, schedule.params, find, _no_such_label())
        origin = {"schedule_id": schedule.id, "due_at": schedule.next_at}
        job_id = accept(service, db, caller, checked, **origin)
    except Busy as refusal:
        _change(db, schedule.id, last_error=str(refusal))  # it stays due until there is room
    except Refusal as refusal:
        _change(db, schedule.id, last_error=str(refusal), next_at=following)
        record(db, caller, "schedule.miss", schedule.id, str(refusal))
    else:
        _change(db, schedule.id, last_error=None, last_job=job_id, next_at=following)


def _change(db: Connection, schedule_id: str, **values: Any) -> None:
    db.execute(update(schedules).where(schedules.c.id == schedule_id).values(values))
