"""Schedules: against running servers, and against a ledger whose clock the test turns."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from unittest import mock

import pytest
from sqlalchemy import select, update

from entreval_jobs.ledger.schema import jobs, schedules
from entreval_jobs.service.access import OPERATOR
from entreval_jobs.service.context import Limits
from entreval_jobs.service.schedules import NewSchedule, create_schedule, get_schedule, start_due
from entreval_jobs.service.submission import NewJob, submit_job
from tests.service.servers import expect
from tests.service.trace import until

YEARLY = {"kind": "squares", "cron": "0 6 1 9 *", "timezone": "Asia/Shanghai"}


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def schedule_at(service, now, cron, timezone):
    with mock.patch("time.time", return_value=moment(now)):
        wanted = NewSchedule(kind="squares", cron=cron, timezone=timezone)
        return create_schedule(service, OPERATOR, wanted)


def due_times(service):
    return [row.due_at for row in service.ledger.rows(select(jobs).order_by(jobs.c.number))]


def make_due(server, *ids):
    with server.service() as service, service.ledger.write() as db:
        db.execute(update(schedules).where(schedules.c.id.in_(ids)).values(next_at=time.time()))


@pytest.mark.parametrize(
    ("start", "cron", "timezone", "expected"),
    [
        ("2026-03-01T00:00Z", "0 6 * * *", "Asia/Shanghai", ["03-01T22:00", "03-02T22:00"]),
        # The clocks skip 02:30 on 29 March, and show it twice on 25 October.
        ("2026-03-28T12:00Z", "30 2 * * *", "Europe/Berlin", ["03-29T01:00", "03-30T00:30"]),
        ("2026-10-24T12:00Z", "30 2 * * *", "Europe/Berlin", ["10-25T00:30", "10-26T01:30"]),
    ],
)
def test_a_daily_schedule_runs_twice_in_48_hours(service, start, cron, timezone, expected):
    schedule_at(service, start, cron, timezone)
    for tick in range(48 * 12):
        start_due(service, moment(start) + 300 * tick)
    assert due_times(service) == [moment(f"2026-{when}Z") for when in expected]


def test_missed_runs_collapse_into_one(service):
    schedule = schedule_at(service, "2026-03-01T00:00Z", "0 * * * *", "UTC")
    for _tick in range(3):
        start_due(service, moment("2026-03-09T07:20Z"))
    assert due_times(service) == [moment("2026-03-01T01:00Z")]
    coming = get_schedule(service, OPERATOR, schedule.id).next_runs
    assert [due.isoformat() for due in coming] == [
        f"2026-03-09T{hour:02}:00:00+00:00" for hour in (8, 9, 10)
    ]


def test_a_run_waits_for_room_in_a_full_queue(service):
    submit_job(service, OPERATOR, NewJob(kind="squares", params={"count": 9}))
    schedule = schedule_at(service, "2026-03-01T00:00Z", "0 6 1 * *", "UTC")
    start_due(replace(service, limits=Limits(queued_jobs=1)), moment("2026-03-01T06:00Z"))
    assert "limit" in get_schedule(service, OPERATOR, schedule.id).last_error
    start_due(service, moment("2026-03-01T06:05Z"))
    assert due_times(service) == [None, moment("2026-03-01T06:00Z")]


def test_a_schedule_takes_the_newest_version_of_its_owners_data_set(server, api):
    api.upload(b"a,b\nold,1\n", label="yearly")
    schedule = expect(api.post("/schedules", json=YEARLY | {"params": {"table": "yearly"}}), 201)
    assert schedule["next_runs"][0].endswith("-09-01T06:00:00+08:00")
    api.upload(b"a,b\nnew,1\n", label="yearly")
    server.university().upload(b"a,b\nforeign,1\n", label="yearly")
    make_due(server, schedule["id"])
    [job] = until(lambda: api.items("/jobs", schedule_id=schedule["id"]))
    assert api.result(job)["table"][1] == "a,b\nnew,1\n"
    assert expect(api.get(f"/schedules/{schedule['id']}"))["last_job"] == job["id"]


def test_a_schedule_whose_data_set_has_gone_says_so(server):
    api = server.university()
    table = api.upload(label="marks")
    schedule = expect(api.post("/schedules", json=YEARLY | {"params": {"table": table}}), 201)
    assert schedule["params"]["table"] == "marks"
    api.delete(f"/datasets/{table}")
    make_due(server, schedule["id"])
    error = until(lambda: api.items("/schedules")[0]["last_error"])
    assert error.startswith("params.table: The schedule's owner has no data set with this label.")


def test_a_schedule_is_paused_resumed_and_deleted(server):
    api = server.university()
    schedule = expect(api.post("/schedules", json=YEARLY), 201)
    path = f"/schedules/{schedule['id']}"
    assert expect(api.post(f"{path}/pause")) == schedule | {"paused": True, "next_runs": []}
    assert expect(api.post(f"{path}/resume")) == schedule
    expect(api.delete(path), 204)
    assert api.items("/schedules") == []


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("cron", "daily"),
        ("cron", "61 * * * *"),
        ("cron", "* * * * * *"),
        ("cron", "0 0 30 2 *"),
        ("timezone", "Beijing"),
        ("timezone", "../UTC"),
        ("kind", "nothing"),
    ],
)
def test_a_bad_schedule_names_its_field(single, field, value):
    refusal = expect(single.client().post("/schedules", json=YEARLY | {field: value}), 422)
    assert [fault["field"] for fault in refusal["errors"]] == [field]


@pytest.mark.cluster
def test_two_beats_never_start_a_run_twice(cluster):
    api = cluster.university()
    ids = [expect(api.post("/schedules", json=YEARLY), 201)["id"] for _at in range(30)]
    cluster.start("beat:2")
    make_due(cluster, *ids)
    with cluster.service() as service, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _at: start_due(service, time.time()), range(4)))
    cluster.stop("beat:2")
    assert sorted(job["schedule_id"] for job in api.items("/jobs")) == sorted(ids)


def test_an_unexpected_error_shows_on_the_schedule_and_loses_no_run(service):
    schedule = schedule_at(service, "2026-03-01T00:00Z", "0 6 1 * *", "UTC")
    with mock.patch("entreval_jobs.service.schedules.accept", side_effect=FileNotFoundError):
        start_due(service, moment("2026-03-01T06:00Z"))
    assert "log" in get_schedule(service, OPERATOR, schedule.id).last_error
    start_due(service, moment("2026-03-01T06:05Z"))
    assert due_times(service) == [moment("2026-03-01T06:00Z")]
    assert get_schedule(service, OPERATOR, schedule.id).last_error is None
