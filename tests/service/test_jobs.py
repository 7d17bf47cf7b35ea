"""Submitting, following, cancelling and retrying jobs, on both kinds of server."""

import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.service.servers import expect
from tests.service.trace import until


def faulty_fields(response, status=422):
    return {fault["field"] for fault in expect(response, status)["errors"]}


def test_a_job_is_accepted_and_gives_its_result_and_files(api):
    table = api.upload("学号,成绩\n1,2\n".encode(), "成绩 2021.csv")
    accepted = api.post("/jobs", json={"kind": "squares", "params": {"table": table, "count": 4}})
    job = expect(accepted, 202)
    assert accepted.headers["Location"] == f"/api/v1/jobs/{job['id']}"
    result = api.result(job)
    assert result["total"] == 0 + 1 + 4 + 9
    assert result["table"] == ["成绩 2021.csv", "学号,成绩\n1,2\n"]
    assert result["side_by_side"]
    assert api.job(job)["progress"] == {"stage": "sum", "done": 5, "total": 5}
    files = f"/jobs/{job['id']}/files"
    assert [file["name"] for file in api.items(files)] == result["files"]
    assert api.get(f"{files}/squares/3.txt").text == "9"
    assert "sandbox" in api.get(f"{files}/report.html").headers["Content-Security-Policy"]
    with zipfile.ZipFile(io.BytesIO(api.get(f"/jobs/{job['id']}/archive").content)) as archive:
        assert archive.namelist() == result["files"]
        assert json.loads(archive.read("result.json")) == result


@pytest.mark.parametrize("name", ["scratch/0.json", "..%2F..%2Finstallation", "a%00b", "nothing"])
def test_only_the_files_of_the_result_are_served(api, name):
    job = api.submit()
    api.result(job)
    expect(api.get(f"/jobs/{job['id']}/files/{name}"), 404)


def test_scratch_files_go_once_the_job_has_ended(server, api, trace):
    job = api.submit(trace=trace)
    api.result(job)
    folder = server.data / "runs" / job["id"]
    until(lambda: not any((attempt / "scratch").exists() for attempt in folder.iterdir()))
    assert len(list(folder.rglob("*.txt"))) == 3


def test_progress_is_given_by_unit_stage_and_university(api, trace):
    trace.set("hold-2")
    job = api.submit(trace=trace, count=3)
    units = f"/jobs/{job['id']}/units"
    until(lambda: trace.attempts()[2])
    assert api.job(job)["status"] == "running"
    assert "U2" in [unit["institution"] for unit in api.items(units, status="running")]
    expect(api.get(f"/jobs/{job['id']}/result"), 409)
    trace.clear("hold-2")
    api.result(job)
    progress = expect(api.get(f"/jobs/{job['id']}/progress"))
    assert [(s["name"], s["done"]) for s in progress["stages"]] == [("strict", 3), ("sum", 1)]
    assert [one["name"] for one in progress["institutions"]] == ["U0", "U1", "U2"]
    assert [unit["key"] for unit in api.items(units)] == ["0", "1", "2", ""]


def test_a_repeated_job_is_answered_from_the_cache(api, trace):
    first = api.submit(trace=trace, table=api.upload(b"a,b\n1,2\n"))
    result = api.result(first)
    again = api.submit(trace=trace, table=api.upload(b"a,b\n1,2\n"), count=3, seed=0)
    assert (first["cached"], again["cached"], again["status"]) == (False, True, "succeeded")
    assert api.result(again) == result
    assert trace.attempts() == {0: 1, 1: 1, 2: 1}


def test_other_data_or_another_seed_is_computed_afresh(api, trace):
    table = api.upload(b"a,b\n1,2\n")
    api.result(api.submit(trace=trace, table=table))
    for change in ({"table": api.upload(b"a,b\n1,3\n")}, {"table": table, "seed": 1}):
        job = api.submit(trace=trace, **change)
        assert not job["cached"]
        api.result(job)
    assert trace.attempts()[0] == 3


def test_identical_jobs_submitted_together_compute_once(api, trace):
    trace.set("hold")
    with ThreadPoolExecutor(6) as pool:
        jobs = list(pool.map(lambda _at: api.submit(trace=trace), range(6)))
    trace.clear("hold")
    assert [api.result(job)["total"] for job in jobs] == [5] * 6
    assert sum(not job["cached"] for job in jobs) == 1
    assert trace.attempts() == {0: 1, 1: 1, 2: 1}


def test_an_idempotency_key_gives_the_same_job_and_refuses_a_different_one(server, api):
    def send(client, count):
        body = {"kind": "squares", "params": {"count": count}}
        return client.post("/jobs", json=body, headers={"Idempotency-Key": "first"})

    with ThreadPoolExecutor(4) as pool:
        ids = set(pool.map(lambda _at: expect(send(api, 2), 202)["id"], range(4)))
    assert len(ids) == 1
    assert faulty_fields(send(api, 3)) == {"Idempotency-Key"}
    assert expect(send(server.university(), 2), 202)["id"] not in ids


def test_bad_data_fails_the_job_at_once_and_names_the_cell(api, trace):
    job = api.wait(api.submit(trace=trace, bad=1))
    [failure] = job["failures"]
    assert (job["status"], failure["status"], failure["institution"]) == ("failed", "refused", "U1")
    assert failure["message"] == "marks.xlsx, sheet 2021, row 7, column mark (C7): Not a number."
    assert failure["problems"][0].items() >= {"sheet": "2021", "row": 7, "letter": "C"}.items()
    assert trace.attempts()[1] == 1
    expect(api.post(f"/jobs/{job['id']}/retry"), 409)
    expect(api.get(f"/jobs/{job['id']}/result"), 409)
    assert not api.submit(trace=trace, bad=1)["cached"]


def test_a_tolerant_stage_sets_a_university_aside(api):
    job = api.submit(count=4, bad=2, tolerant=True)
    result, ended = api.result(job), api.job(job)
    assert (ended["status"], result["total"], list(result["set_aside"])) == ("partial", 10, ["U2"])
    assert [(f["institution"], f["status"]) for f in ended["failures"]] == [("U2", "set_aside")]


def test_a_bug_is_logged_with_the_job_id_and_without_the_data(server, api):
    job = api.wait(api.submit(buggy=0))
    assert job["status"] == "failed"
    assert "KeyError" in job["failures"][0]["message"]
    log = server.log("worker" if "worker" in server.processes else "api").read_text()
    lines = [json.loads(line) for line in log.splitlines() if line.endswith("}")]
    assert any(line.get("job") == job["id"] and line.get("error") == "KeyError" for line in lines)
    assert "20210042" not in log + json.dumps(job)


def test_cancelling_stops_the_running_unit_and_removes_its_files(server, api, trace):
    trace.set("hold-1")
    job = api.submit(trace=trace)
    process = trace.process_of(1)
    assert expect(api.post(f"/jobs/{job['id']}/cancel"))["status"] == "cancelled"
    until(lambda: not psutil.pid_exists(process))
    until(lambda: not (server.data / "runs" / job["id"]).exists())
    assert expect(api.post(f"/jobs/{job['id']}/cancel"))["status"] == "cancelled"
    trace.clear("hold-1")
    again = api.submit(trace=trace)
    assert api.result(again)["total"] == 5
    expect(api.post(f"/jobs/{again['id']}/cancel"), 409)


def test_cancelling_one_of_two_identical_jobs_leaves_the_other(api, trace):
    trace.set("hold")
    first, second = api.submit(trace=trace), api.submit(trace=trace)
    expect(api.post(f"/jobs/{first['id']}/cancel"))
    trace.clear("hold")
    assert api.result(second)["total"] == 5
    assert api.job(first)["status"] == "cancelled"


def test_a_thousand_units_do_not_starve_another_universitys_small_job(server, trace):
    large, small = server.university(), server.university()
    trace.set("slow")
    crowd = large.submit(trace=trace, count=1000)
    until(lambda: trace.attempts().total() > 2)
    assert small.result(small.submit(count=3))["total"] == 5
    assert expect(large.post(f"/jobs/{crowd['id']}/cancel"))["progress"]["done"] < 900


def test_jobs_are_listed_newest_first_in_pages_and_by_filter(server):
    api = server.university()
    jobs = [api.submit(count=1, seed=seed, bad=0 if seed == 2 else -1) for seed in range(5)]
    ids = [api.wait(job)["id"] for job in reversed(jobs)]
    first = expect(api.get("/jobs", params={"limit": 3}))
    second = expect(api.get("/jobs", params={"limit": 3, "cursor": first["next"]}))
    assert [job["id"] for job in first["items"] + second["items"]] == ids
    assert second["next"] is None
    assert [job["id"] for job in api.items("/jobs", status="failed")] == [jobs[2]["id"]]
    assert api.items("/jobs", kind="elsewhere") == []


def test_a_stage_runs_on_the_queue_that_it_names(server, api):
    parent = server.processes.get("spark-queue") or server.processes["api"]
    assert api.result(api.submit("elsewhere"))["parent"] == parent.pid


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        ({}, {"kind"}),
        ([], {"body"}),
        ({"kind": "nothing"}, {"kind"}),
        ({"kind": "squares", "parameters": {}}, {"parameters"}),
        ({"kind": "squares", "params": {"cuont": 1}}, {"params.cuont"}),
        ({"kind": "squares", "params": {"seed": -1, "table": 3}}, {"params.seed", "params.table"}),
        ({"kind": "squares", "params": {"table": "marks.csv"}}, {"params.table"}),
        ({"kind": "squares", "params": {"tag": "\ud800"}}, {"params.tag"}),
        ({"kind": "squares", "params": {"weight": "nan"}}, {"params.weight"}),
        ({"kind": "elsewhere", "params": {"local_file": "marks.csv"}}, {"params.local_file"}),
    ],
)
def test_a_bad_request_names_its_fields(api, body, fields):
    assert faulty_fields(api.post("/jobs", content=json.dumps(body))) == fields


def test_other_bad_requests_get_problem_documents(api):
    assert faulty_fields(api.get("/jobs?limit=0&status=done")) == {"limit", "status"}
    expect(api.post("/jobs", content="{"), 400)
    expect(api.post("/jobs", content="[" * 100_000), 400)
    expect(api.post("/jobs", content=" " * 2**21), 413)
    expect(api.get("/jobs/nothing"), 404)
    expect(api.get("/nothing"), 404)
    refused = api.put("/jobs")
    expect(refused, 405)
    assert "POST" in refused.headers["Allow"]


def test_refusals_are_worded_in_the_callers_language(api):
    refusal = expect(api.get("/jobs/nothing", headers={"Accept-Language": "zh-CN,en;q=0.5"}), 404)
    assert refusal["detail"] == "没有找到此编号。"
