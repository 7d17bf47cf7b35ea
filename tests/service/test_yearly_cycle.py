"""Collect, publish, appeal and report, over HTTP."""

import hashlib
import io
import secrets
import shutil
import zipfile
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pytest
from sqlalchemy import update

from entreval_jobs.ledger.schema import returns
from tests.service.servers import expect
from tests.service.test_schedules import YEARLY, make_due
from tests.service.trace import until
from tests.studies import write_study


@pytest.fixture
def year(server, api, tmp_path):
    """A study of two universities, open for this year's returns."""
    one, two = (f"U{secrets.token_hex(4)}" for _ in range(2))
    rows = f"{one},First,2024,10,1\n{two},Second,2024,20,2\n{one},First,2025\n{two},Second,2025"
    study = write_study(
        tmp_path / one, f"title = '{one}'", indicators=f"institution,name,year,a,b\n{rows}"
    )
    dataset = api.upload(Path(shutil.make_archive(study, "zip", study)))
    collection = expect(api.post("/collections", json={"study": dataset}), 201)
    return SimpleNamespace(
        folder=study,
        dataset=dataset,
        path=f"/collections/{collection['id']}",
        ids=(one, two),
        one=server.client("university", one),
        two=server.client("university", two),
    )


def filled(client, year, a, b):
    book = openpyxl.load_workbook(io.BytesIO(client.get(f"{year.path}/form").content))
    book.active["E5"], book.active["E6"] = a, b
    book.save(content := io.BytesIO())
    return {"file": ("return.xlsx", content.getvalue())}


def send(client, year, a, b, status=201):
    return expect(client.post(f"{year.path}/returns", files=filled(client, year, a, b)), status)


def draft(api, year, **params):
    job = api.submit("evaluate", study=year.dataset, draws=100, **params)
    return job["id"], {row["name"]: row["score"] for row in api.result(job)["scores"]}


def publish(api, job, status=201, **details):
    return expect(api.post("/editions", json={"job": job} | details), status)


def waiting(client, year):
    return [s["name"] for s in expect(client.get(year.path))["institutions"] if not s["answered"]]


def test_a_return_joins_the_study_and_replaces_the_last_which_is_kept(api, year):
    assert sorted(waiting(api, year)) == ["First", "Second"]
    fault = send(year.one, year, "about 30", 5, 422)["errors"][0]
    assert (fault["file"], fault["letter"], fault["row"]) == ("return.xlsx", "E", 5)
    first = send(year.one, year, 50, None)
    assert [notice["message"] for notice in first["notices"] if notice["row"] == 6] == [
        "b: It is blank, and scores 0."
    ]
    assert waiting(api, year) == ["Second"]
    assert draft(api, year)[1] == {"First": 30, "Second": 0}

    form = openpyxl.load_workbook(io.BytesIO(year.one.get(f"{year.path}/form").content))
    assert form.active["E5"].value == 50
    second = send(year.one, year, 50, 5)
    assert draft(api, year)[1] == {"First": 50, "Second": 0}
    assert [sent["id"] for sent in api.items(f"{year.path}/returns")] == [second["id"], first["id"]]
    kept = year.one.get(f"/returns/{first['id']}/file").content
    assert hashlib.sha256(kept).hexdigest() == first["sha256"]

    expect(year.one.delete(f"/returns/{second['id']}"), 403)
    expect(api.delete(f"/returns/{second['id']}"), 204)
    assert draft(api, year)[1]["First"] == 30


def test_a_university_reaches_nothing_of_anothers(server, api, year):
    sent = send(year.one, year, 50, 5)
    assert [s["name"] for s in expect(year.two.get(year.path))["institutions"]] == ["Second"]
    assert year.two.items(f"{year.path}/returns") == []
    expect(year.two.get(f"/returns/{sent['id']}/file"), 404)
    expect(year.two.get(f"{year.path}/form", params={"institution": year.ids[0]}), 404)
    expect(year.two.post(f"{year.path}/returns", files=filled(year.one, year, 0, 0)), 422)
    judgments = {"file": ("e.csv", b"expert,a,b,value\nE,a,b,9\n")}
    expect(year.two.post(f"{year.path}/returns", files=judgments), 422)
    stranger = server.university()
    expect(stranger.get(year.path), 404)
    assert stranger.items("/collections") == []
    assert draft(api, year)[1]["First"] == 50


def test_a_closed_collection_takes_returns_from_the_province_alone(api, year):
    expect(api.delete(year.path), 409)
    expect(api.patch(year.path, json={"open": False}))
    send(year.one, year, 50, 5, 409)
    expect(api.post(f"{year.path}/returns", files=filled(year.one, year, 50, 5)), 201)
    expect(api.delete(year.path), 204)
    assert draft(api, year)[1]["First"] == 0


def test_a_university_sees_its_own_result_only_once_it_is_published(api, year):
    send(year.one, year, 50, 5)
    send(year.two, year, 80, 2)
    job, _scores = draft(api, year, reports=True)
    expect(year.one.get(f"/jobs/{job}/files/reports/{year.ids[0]}.html"), 404)
    assert year.one.items("/editions") == []
    publish(year.one, job, 403)

    edition = publish(api, job, reason="Second appealed")
    path = f"/editions/{edition['id']}"
    (seen,) = year.one.items("/editions")
    assert (seen["id"], seen["reason"]) == (edition["id"], "")
    report = year.one.get(f"{path}/reports/{year.ids[0]}").text
    assert "50.00" in report
    assert "Second" not in report
    for name in ("scores.csv", "snapshot.zip", "edition.json", f"reports/{year.ids[1]}.html"):
        expect(year.one.get(f"{path}/files/{name}"), 404)
    expect(year.one.get(f"{path}/reports/{year.ids[1]}"), 404)
    expect(year.one.get("/diff", params={"before": edition["id"], "after": edition["id"]}), 404)
    with zipfile.ZipFile(io.BytesIO(year.one.get(f"{path}/archive").content)) as archive:
        assert {Path(name).stem for name in archive.namelist()} == {year.ids[0]}


def test_an_appeal_ends_in_a_new_edition_and_deleting_the_upload_leaves_both_whole(api, year):
    send(year.one, year, 50, 5)
    send(year.two, year, 80, 2)
    first = publish(api, draft(api, year)[0])
    send(year.one, year, 75, 5)
    corrected, _scores = draft(api, year)
    moved = expect(api.get("/diff", params={"before": first["id"], "after": corrected}))["scores"]
    (own,) = (row for row in moved if row["name"] == "First")
    assert (own["change"], own["data"], own["weights"], own["grade_after"]) == (15, 15, 0, "good")

    assert first["id"] in publish(api, corrected, 409)["detail"]
    second = publish(api, corrected, replaces=first["id"])
    publish(api, corrected, 409, replaces=first["id"])
    assert expect(year.one.get(f"/editions/{first['id']}"))["replaced_by"] == second["id"]
    manifest = api.get(f"/editions/{second['id']}/files/edition.json")
    assert hashlib.sha256(manifest.content).hexdigest() == second["sha256"]
    assert manifest.json()["replaces"] == first["sha256"]

    expect(api.delete(f"/datasets/{year.dataset}"), 204)
    expect(api.get(f"/jobs/{corrected}"), 404)
    for edition, score in ((first, "50.00"), (second, "65.00")):
        assert expect(api.get(f"/editions/{edition['id']}/replay"))["whole"]
        assert score in year.one.get(f"/editions/{edition['id']}/reports/{year.ids[0]}").text


def test_a_run_that_lacks_a_return_is_published_only_on_purpose(server, api, year):
    send(year.one, year, 50, 5)
    job, _scores = draft(api, year)
    assert year.ids[1] in publish(api, job, 422)["detail"]
    assert year.one.items("/editions") == []
    edition = publish(api, job, accept_missing=True)
    [entry] = server.client("admin").items("/audit", subject=edition["id"])
    assert entry["detail"].endswith("accept_missing")


@pytest.mark.parametrize("change", ["sent", "withdrawn", "study"])
def test_a_run_that_is_out_of_date_is_published_only_on_purpose(api, year, change):
    send(year.one, year, 50, 5)
    sent = send(year.two, year, 80, 2)
    job, _scores = draft(api, year)
    if change == "sent":
        send(year.two, year, 90, 2)
    elif change == "withdrawn":
        expect(api.delete(f"/returns/{sent['id']}"), 204)
    else:
        (year.folder / "notes.md").write_text("corrected")
        api.upload(Path(shutil.make_archive(year.folder, "zip", year.folder)))
    refusal = publish(api, job, 409, accept_missing=True)["detail"]
    assert ("newer version" if change == "study" else f"changed: {year.ids[1]}.") in refusal
    publish(api, job, accept_outdated=True)


def test_a_figures_source_is_its_senders_own_file(api, year):
    for university in (year.one, year.two):
        content = filled(university, year, 50, 5)["file"][1]
        sent = university.post(
            f"{year.path}/returns", files={"file": ("甲、乙【终】.xlsx", content)}
        )
        assert expect(sent, 201)["name"] == "甲、乙【终】.xlsx"
    wanted = {"institution": year.ids[0], "code": "a"}
    opened = expect(api.get(f"/jobs/{draft(api, year)[0]}/points", params=wanted))
    assert opened["evidence"]["source"].startswith(f"{year.ids[0]}/甲、乙【终】.xlsx")


@pytest.mark.parametrize("name", ["form", "form.txt", "form.xlsx.pdf", "form.zip"])
def test_a_return_that_a_job_would_pass_over_is_refused(api, year, name):
    content = filled(year.one, year, 50, 5)["file"][1]
    refused = year.one.post(f"{year.path}/returns", files={"file": (name, content)})
    assert ".xlsx" in expect(refused, 422)["detail"]
    assert "First" in waiting(api, year)


def test_a_return_that_an_earlier_release_kept_under_such_a_name_counts(server, api, year):
    sent = send(year.one, year, 50, 5)
    with server.service() as service, service.ledger.write() as db:
        db.execute(update(returns).where(returns.c.id == sent["id"]).values(name="form.dat"))
    assert draft(api, year)[1]["First"] == 50


def test_a_provisional_run_cannot_be_published(api, tmp_path):
    study = write_study(tmp_path / "s", scheme="code\na\nb")
    job = api.submit("evaluate", study=api.upload(Path(shutil.make_archive(study, "zip", study))))
    api.result(job)
    assert "provisional" in publish(api, job["id"], 422)["detail"]


def test_a_schedule_runs_the_province_on_the_newest_returns_and_makes_only_a_draft(
    server, api, year
):
    wanted = YEARLY | {"kind": "province", "params": {"study": year.dataset, "draws": 10}}
    schedule = expect(api.post("/schedules", json=wanted), 201)
    send(year.two, year, 100, 10)
    make_due(server, schedule["id"])
    (job,) = until(lambda: api.items("/jobs", schedule_id=schedule["id"]))
    assert api.result(job)["scores"][0]["score"] == 100
    assert year.two.items("/editions") == []


def test_a_failure_names_a_parameter_as_a_request_does(api):
    rows = "".join(f"{home},s1,K{at}\n" for at, home in enumerate("AB"))
    job = api.submit(
        "recommend", ratings=api.upload(f"institution,student,course\n{rows}".encode())
    )
    [failure] = api.wait(job)["failures"]
    assert "“by” (--by)" in failure["message"]
    assert "“by” (--by)" in failure["problems"][0]["message"]
