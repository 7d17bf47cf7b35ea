"""Tokens, roles, and what one university can learn of another, on both kinds of server."""

import re

import pytest
from sqlalchemy import select, update

from entreval_jobs.ledger.schema import tokens
from tests.service.servers import expect


def required_query(operation):
    asked = (one for one in operation["parameters"] if one["in"] == "query" and one.get("required"))
    return "?" + "&".join(f"{one['name']}=1" for one in asked)


def routes(api, server):
    paths = api.get(f"{server.url}/openapi.json").json()["paths"]
    return [
        (method.upper(), path.removeprefix("/api/v1") + required_query(operation))
        for path, operations in paths.items()
        for method, operation in operations.items()
        if path.startswith("/api/v1")
    ]


def test_every_route_refuses_a_caller_with_no_good_token(server, api):
    stranger = server.client_with("entreval_unknown")
    found = routes(api, server)
    assert len(found) > 20
    for method, path in found:
        refused = stranger.request(method, re.sub(r"\{\w+\}", "x", path))
        expect(refused, 401)
        assert refused.headers["WWW-Authenticate"] == "Bearer"
    del stranger.headers["Authorization"]
    expect(stranger.get("/jobs"), 401)


@pytest.mark.parametrize("owner", ["university", "province"])
def test_a_university_gets_404_for_anything_of_anothers_cached_or_not(server, api, owner):
    theirs, rival = server.university() if owner == "university" else api, server.university()
    table = theirs.upload(label="marks")
    job = theirs.submit(table=table)
    theirs.result(job)
    timing = {"cron": "0 0 1 1 *", "timezone": "UTC"}
    plan = {"kind": "squares", "params": {"table": "marks"}, **timing}
    schedule = expect(theirs.post("/schedules", json=plan), 201)
    ids = {"dataset_id": table, "job_id": job["id"], "schedule_id": schedule["id"]}
    tried = 0
    for method, template in routes(api, server):
        if any(f"{{{name}}}" in template for name in ids):
            path = re.sub(r"\{(\w+)\}", lambda name: ids.get(name[1], "result.json"), template)
            unknown = re.sub(r"\{\w+\}", "0" * 24, template)
            answer, usual = rival.request(method, path), rival.request(method, unknown)
            # A route that needs a body may ask for that first, but must do so for any id.
            assert answer.status_code in ((404,) if method == "GET" else (403, 404, 400, 422))
            assert answer.json() == usual.json()
            tried += 1
    assert tried >= 15
    for path in ("/jobs", "/datasets", "/schedules"):
        assert rival.items(path) == []
    assert rival.items("/jobs", institution=job["institution"] or "province") == []
    expect(rival.post("/jobs", json={"kind": "squares", "params": {"table": table}}), 422)
    for name in ("marks", table):
        expect(rival.post("/schedules", json=plan | {"params": {"table": name}}), 422)
    assert api.result(job)["total"] == 5


def test_the_cache_does_not_tell_a_university_what_another_has_sent(server):
    for api in (server.university(), server.university()):
        job = api.submit(table=api.upload(b"a,b\nsame,1\n"))
        assert not job["cached"]
        api.result(job)


def test_only_an_admin_manages_tokens_and_reads_the_trail(server, api):
    university = server.university()
    for client in (api, university):
        expect(client.post("/tokens", json={"role": "admin"}), 403)
        expect(client.get("/tokens"), 403)
        expect(client.get("/audit"), 403)
    expect(university.delete(f"/tokens/{api.get('/me').json()['id']}"), 403)
    expect(university.get("/status"), 403)


def test_a_token_works_until_it_is_revoked_and_is_never_stored(server):
    admin = server.client("admin")
    issued = expect(admin.post("/tokens", json={"role": "university", "institution": "007"}), 201)
    holder = server.client_with(issued["token"])
    assert expect(holder.get("/me"))["institution"] == "007"
    with server.service() as service:
        assert issued["token"][-20:] not in repr(service.ledger.rows(select(tokens)))
    expect(admin.delete(f"/tokens/{issued['id']}"), 204)
    expect(holder.get("/me"), 401)
    listed = admin.items("/tokens", institution="007")[0]
    assert listed["revoked_at"]
    assert "token" not in listed


def test_a_token_expires(server):
    api = server.client(days=1)
    own = tokens.c.id == expect(api.get("/me"))["id"]
    with server.service() as service, service.ledger.write() as db:
        db.execute(update(tokens).where(own).values(expires_at=tokens.c.expires_at - 86400))
    expect(api.get("/me"), 401)


@pytest.mark.parametrize("body", [{"role": "university"}, {"role": "analyst", "institution": "U"}])
def test_a_token_has_an_institution_exactly_when_it_is_a_universitys(single, body):
    [fault] = expect(single.client("admin").post("/tokens", json=body), 422)["errors"]
    assert fault["field"] == "institution"


def test_the_audit_trail_says_who_did_what(server):
    api = server.client(name="Planning office")
    table = api.upload()
    job = api.submit(table=table)
    api.result(job)
    api.get(f"/jobs/{job['id']}/files/report.html")
    api.delete(f"/datasets/{table}")
    trail = server.client("admin").items("/audit", actor=api.get("/me").json()["id"])
    assert [(entry["action"], entry["subject"]) for entry in reversed(trail)] == [
        ("dataset.upload", table),
        ("job.submit", job["id"]),
        ("job.download", job["id"]),
        ("dataset.delete", table),
    ]
    assert {entry["name"] for entry in trail} == {"Planning office"}
