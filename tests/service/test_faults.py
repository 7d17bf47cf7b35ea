"""With jobs in flight, something breaks. Every job ends once, right or with a clear failure."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from sqlalchemy import select

from entreval_jobs.ledger.schema import turns
from entreval_jobs.runner.sweeping import resend
from tests.service.servers import EMBEDDED, Server, embedded, expect, running
from tests.service.trace import until

TOTAL = sum(number**2 for number in range(8))


def in_flight(api, trace):
    """A job with both workers stuck in it, and another that waits behind it."""
    trace.set("hold")
    stuck = api.submit(trace=trace, count=8)
    trace.process_of(0), trace.process_of(1)
    return [stuck, api.submit(tag=str(trace), count=8)]


def assert_each_ends_once(api, jobs):
    for job in jobs:
        assert api.result(job)["total"] == TOTAL
        assert api.job(job)["progress"] == {"stage": "sum", "done": 9, "total": 9}
        assert len(api.items(f"/jobs/{job['id']}/files")) == 8 + 2


def has_gone(process):
    try:
        return psutil.Process(process).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_process_has_its_unit_run_again(api, trace):
    jobs = in_flight(api, trace)
    os.kill(trace.process_of(0), signal.SIGKILL)
    trace.clear("hold")
    assert_each_ends_once(api, jobs)
    assert trace.attempts() == dict.fromkeys(range(8), 1) | {0: 2}


def test_a_unit_that_always_kills_its_process_is_lost_alone_and_can_be_retried(api, trace):
    trace.set("kill-5")
    job = api.wait(api.submit(trace=trace, count=8))
    [failure] = job["failures"]
    assert (job["status"], failure["status"], failure["institution"]) == ("failed", "lost", "U5")
    assert "3 attempts" in failure["message"]
    assert job["retryable"]
    before = trace.attempts()
    assert before[5] == 3
    trace.clear("kill-5")
    expect(api.post(f"/jobs/{job['id']}/retry"), 202)
    assert_each_ends_once(api, [job])
    assert trace.attempts() - before == {5: 1}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's /dev/full")
def test_a_unit_that_finds_the_disk_full_says_so_and_can_be_retried(api, trace):
    trace.set("full-3")
    job = api.wait(api.submit(trace=trace, count=8))
    assert [failure["message"][:17] for failure in job["failures"]] == ["The disk is full."]
    trace.clear("full-3")
    expect(api.post(f"/jobs/{job['id']}/retry"), 202)
    assert_each_ends_once(api, [job])


def test_a_killed_embedded_server_takes_its_units_back_at_once(trace):
    with embedded(ENTREVAL_LEASE_SECONDS="3600", ENTREVAL_RESEND_SECONDS="3600") as server:
        api = server.client()
        finished = api.submit(count=8)
        api.result(finished)
        jobs = in_flight(api, trace)
        server.processes["api"].kill()
        until(lambda: has_gone(trace.process_of(0)) and has_gone(trace.process_of(1)))
        server.kill("api")
        trace.clear("hold")
        server.start("api")
        assert_each_ends_once(api, [finished, *jobs])
        assert trace.attempts() == dict.fromkeys(range(8), 1) | {0: 2, 1: 2}


def test_stopping_the_server_costs_no_attempt_and_a_time_limit_does(trace):
    with embedded(ENTREVAL_ATTEMPTS="1") as server:
        api = server.client()
        jobs = in_flight(api, trace)
        process = server.processes["api"]
        server.stop("api", patience=100)
        assert process.returncode == 0
        trace.clear("hold")
        server.start("api")
        assert_each_ends_once(api, jobs)
        server.kill("api")
        server.settings["ENTREVAL_UNIT_SECONDS"] = "3"
        server.start("api")
        trace.set("hold")
        [failure] = api.wait(api.submit(trace=trace, count=1))["failures"]
        assert "ran out of time" in failure["message"]


def test_a_full_queue_answers_429_until_there_is_room(trace):
    with embedded(ENTREVAL_QUEUED_JOBS_EACH="2", ENTREVAL_QUEUED_JOBS="3") as server:
        one, other = server.university(), server.university()
        one.result(one.submit())
        jobs = in_flight(one, trace)
        more = {"kind": "squares", "params": {"seed": 7}}
        refused = one.post("/jobs", json=more)
        assert "limit of 2 jobs" in expect(refused, 429)["detail"]
        assert refused.headers["Retry-After"]
        assert one.submit()["status"] == "succeeded"
        other.submit()
        assert "limit of 3 jobs" in expect(other.post("/jobs", json=more), 429)["detail"]
        trace.clear("hold")
        assert_each_ends_once(one, jobs)
        expect(one.post("/jobs", json=more), 202)


def test_a_disk_that_fills_under_the_ledger_loses_nothing(trace, monkeypatch):
    mounting = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=24m none "$0" && exec "$@"']
    probe = [*mounting, str(trace), "true"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("this system lets no process mount a small disk of its own")
    with running([], **EMBEDDED) as server:
        server.data.mkdir()
        command = [*mounting, str(server.data), *server._command("api")]
        monkeypatch.setattr(Server, "_command", lambda _self, _role: command)
        server.start("api")
        said = server.log("api").read_text().split()
        api = server.client_with(next(word for word in said if word.startswith("entreval_")))
        jobs = in_flight(api, trace)
        ballast = Path(f"/proc/{server.processes['api'].pid}/root{server.data}/ballast")
        with pytest.raises(OSError, match="No space"):
            ballast.write_bytes(bytes(24 * 2**20))
        assert "disk is full" in expect(api.send_file(b"a,b\n" + b"1,2\n" * 9999), 507)["detail"]
        trace.clear("hold")
        until(lambda: '"error": "OSError"' in server.log("api").read_text().split("507")[-1])
        answer = api.post("/jobs", json={"kind": "squares", "params": {"count": 8, "seed": 1}})
        assert answer.status_code in (202, 503)
        jobs += [answer.json()] * (answer.status_code == 202)
        ballast.unlink()
        for job in map(api.wait, jobs):
            if job["status"] == "failed":
                assert all("disk is full" in failure["message"] for failure in job["failures"])
                expect(api.post(f"/jobs/{job['id']}/retry"), 202)
        assert_each_ends_once(api, jobs)


@pytest.mark.cluster
class TestCluster:
    @pytest.fixture
    def api(self, cluster):
        return cluster.client()

    def test_a_killed_worker_has_its_units_run_by_another(self, cluster, api, trace):
        jobs = in_flight(api, trace)
        cluster.kill("worker")
        trace.clear("hold")
        cluster.start("worker")
        assert_each_ends_once(api, jobs)
        assert trace.attempts() == dict.fromkeys(range(8), 1) | {0: 2, 1: 2}

    def test_a_worker_that_wakes_after_its_lease_changes_nothing(self, cluster, api, trace):
        [job, _behind] = jobs = in_flight(api, trace)
        group = cluster.processes["worker"].pid
        os.killpg(group, signal.SIGSTOP)
        try:
            trace.clear("hold")
            cluster.start("worker:2")
            assert_each_ends_once(api, jobs)
            cluster.stop("worker:2")
            ended = api.job(job)
        finally:
            os.killpg(group, signal.SIGCONT)
        until(lambda: "the work is dropped" in cluster.log("worker").read_text())
        assert api.job(job) == ended
        assert_each_ends_once(api, jobs)

    def test_jobs_go_on_while_the_api_is_dead(self, cluster, api, trace):
        jobs = in_flight(api, trace)
        cluster.kill("api")
        trace.clear("hold")
        until(lambda: len(trace.attempts()) == 8)
        cluster.start("api")
        assert_each_ends_once(api, jobs)
        assert trace.attempts() == dict.fromkeys(range(8), 1)

    def test_a_broker_that_restarts_empty_loses_no_job(self, cluster, api, trace):
        jobs = in_flight(api, trace)
        cluster.kill("broker")
        shutil.rmtree(cluster.folder / "broker")
        jobs.append(api.submit(tag=str(trace), count=8, seed=1))
        assert expect(api.get(f"{cluster.url}/readyz"))["broker"] is False
        cluster.start("broker")
        trace.clear("hold")
        assert_each_ends_once(api, jobs)
        assert trace.attempts() == dict.fromkeys(range(8), 1)

    def test_a_restart_of_postgresql_loses_no_job(self, cluster, api, trace):
        jobs = in_flight(api, trace)
        cluster.processes["postgres"].send_signal(signal.SIGQUIT)  # a crash: nothing is flushed
        cluster.stop("postgres")
        expect(api.get("/jobs"), 503)
        assert api.get(f"{cluster.url}/readyz").status_code == 503
        assert api.get(f"{cluster.url}/healthz").status_code == 200
        assert 'entreval_up{part="ledger"} 0' in api.get(f"{cluster.url}/metrics").text
        trace.clear("hold")
        until(lambda: "The ledger is away" in cluster.log("worker").read_text())
        cluster.start("postgres")
        assert_each_ends_once(api, jobs)

    def test_a_message_delivered_many_times_gives_one_result(self, cluster, api, trace):
        jobs = in_flight(api, trace)
        with cluster.service() as service, cluster.redis("broker") as broker:
            assert service.ledger.rows(select(turns))
            for _copy in range(5):
                resend(service, float("inf"))
            assert broker.llen("default") >= 5
        trace.clear("hold")
        assert_each_ends_once(api, jobs)
        assert trace.attempts() == dict.fromkeys(range(8), 1)

    def test_a_frozen_cache_changes_no_answer_and_is_purged_when_it_wakes(self, cluster, api):
        table = api.upload()
        job = api.submit(table=table, count=8)
        with cluster.redis("cache") as cache:
            until(lambda: api.result(job) and cache.exists(f"run:{job['id']}"))
            cluster.processes["cache"].send_signal(signal.SIGSTOP)
            try:
                assert_each_ends_once(api, [job])
                expect(api.delete(f"/datasets/{table}"), 204)
                expect(api.get(f"/jobs/{job['id']}/result"), 404)
            finally:
                cluster.processes["cache"].send_signal(signal.SIGCONT)
            until(lambda: not cache.exists(f"run:{job['id']}"))

    def test_a_dead_cache_only_slows_things_down(self, cluster, api, trace):
        jobs = in_flight(api, trace)
        cluster.kill("cache")
        trace.clear("hold")
        assert_each_ends_once(api, jobs)
        assert api.submit(trace=trace, count=8)["status"] == "succeeded"
        assert expect(api.get(f"{cluster.url}/readyz"))["cache"] is False
        cluster.start("cache")
        until(lambda: expect(api.get(f"{cluster.url}/readyz"))["cache"])

    def test_finished_jobs_outlive_a_restart_of_everything(self, cluster, api, trace):
        jobs = [api.submit(trace=trace, count=8, seed=seed) for seed in range(2)]
        assert_each_ends_once(api, jobs)
        names = list(cluster.processes)
        for name in sorted(names, key=lambda name: name in ("postgres", "broker")):
            cluster.stop(name)
        cluster.start(*names)
        assert {job["id"] for job in jobs} <= {job["id"] for job in api.items("/jobs")}
        assert_each_ends_once(api, jobs)
