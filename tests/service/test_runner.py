"""The runner's rules, with the test as both broker and worker, so that it picks the order."""

import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import event, true

import entreval
from entreval_jobs.runner.claims import Attempt, claim, finish
from entreval_jobs.runner.files import RunFiles
from entreval_jobs.runner.leases import take_back
from entreval_jobs.runner.sweeping import resend
from entreval_jobs.runner.working import take_turn
from entreval_jobs.service.access import OPERATOR, Caller
from entreval_jobs.service.jobs import cancel_job, get_job, retry_job
from entreval_jobs.service.outputs import list_files, result_json
from entreval_jobs.service.submission import NewJob, submit_job
from entreval_services.settings import load_settings, open_service


@pytest.fixture
def broker():
    return []


@pytest.fixture
def service(service, broker):
    return replace(service, publish=broker.append)


def submit(service, institution=None, **params):
    caller = (
        Caller(institution, institution, "university", institution) if institution else OPERATOR
    )
    return submit_job(service, caller, NewJob(kind="squares", params=params))


def work_until(service, broker, job_id):
    """The runs that had a turn before the job ended, in order."""
    served = []
    while get_job(service, OPERATOR, job_id).status in ("queued", "running"):
        served.append(broker[0].run_id)
        take_turn(service, broker.pop(0).id)
    return served


def test_universities_take_turns_however_many_jobs_each_has(service, broker):
    for seed in range(30):
        submit(service, "large", count=500, seed=seed)
    small = submit(service, "small", count=1)
    served = work_until(service, broker, small)
    assert [run == small for run in served] == [False, True] * 5


def test_an_owners_small_job_takes_turns_with_its_large_one(service, broker):
    large, small = submit(service, count=2000), submit(service, count=1)
    assert work_until(service, broker, small).count(large) <= 6


def test_quick_units_are_claimed_together(service, broker):
    assert len(work_until(service, broker, submit(service, count=100))) < 100


def test_finding_a_file_reads_one_row_however_many_the_job_has(service, broker):
    job_id = submit(service, count=50)
    work_until(service, broker, job_id)
    asked = []
    event.listen(service.ledger.engine, "before_cursor_execute", lambda *call: asked.append(call))
    assert RunFiles(service, job_id)["squares/7.txt"].read_text() == "49"
    [(_db, _cursor, query, values, *_rest)] = asked
    with service.ledger.snapshot() as db:
        plan = db.exec_driver_sql(f"EXPLAIN QUERY PLAN {query}", values).all()
    assert "run_id=? AND name=?" in plan[0][-1]


def test_a_job_queued_by_another_release_fails_clearly(service, broker, monkeypatch):
    job_id = submit(service)
    monkeypatch.setattr(entreval, "__version__", "99")
    work_until(service, broker, job_id)
    assert "different releases" in get_job(service, OPERATOR, job_id).failures[0].message


FAULTS = st.sampled_from(["run", "run", "run", "lose", "repeat", "die", "expire", "cancel twin"])


# Each example has a ledger of its own; the fixture only names the tests' kinds.
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(FAULTS, min_size=10, max_size=40))
def test_any_order_of_faults_ends_with_each_unit_counted_once(service, faults):
    broker, stalled = [], []
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(open_service(load_settings(data=Path(folder)))) as fresh,
    ):
        service = replace(fresh, publish=broker.append)
        twin, job_id = submit(service, count=6), submit(service, count=6)
        for fault in faults:
            if fault == "expire":
                take_back(service, true())
                for late in stalled:
                    assert not finish(service, late, [Attempt(late.units[0], "done")])
            elif fault == "cancel twin" and get_job(service, OPERATOR, twin).status == "running":
                cancel_job(service, OPERATOR, twin)
            elif fault == "repeat" or not broker:
                resend(service, float("inf"))
            elif fault == "die":
                stalled += filter(None, [claim(service, broker.pop(0).id)])
            elif fault == "run":
                take_turn(service, broker.pop(0).id)
            else:
                broker.pop(0)
        take_back(service, true())
        resend(service, float("inf"))
        work_until(service, broker, job_id)
        if get_job(service, OPERATOR, job_id).status == "failed":
            retry_job(service, OPERATOR, job_id)
            work_until(service, broker, job_id)
        assert b'"total": 55' in result_json(service, OPERATOR, job_id)
        assert get_job(service, OPERATOR, job_id).progress.done == 7
        assert len(list_files(service, OPERATOR, job_id)) == 8
