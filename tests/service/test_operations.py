"""What an operator relies on: descriptions, metrics, Flower, migrations, backups and deployment."""

import json
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from prometheus_client.parser import text_string_to_metric_families

from entreval.errors import EntrevalError, InputError
from entreval_jobs.ledger.schema import metadata
from entreval_services.settings import load_settings, open_service
from scripts.cluster import COMMANDS, CORE, SPARK, lacking
from tests.service.servers import EMBEDDED, ROOT, embedded, expect, running
from tests.service.trace import until


def metrics(api, server):
    families = text_string_to_metric_families(api.get(f"{server.url}/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return {(sample.name, *sample.labels.values()): sample.value for sample in samples}


def test_metrics_and_status_show_the_queue_and_the_workers(server, api, trace):
    until(lambda: not api.items("/jobs", status="queued") + api.items("/jobs", status="running"))
    trace.set("hold")
    job = api.submit(trace=trace, count=7)
    trace.process_of(0), trace.process_of(1)
    until(lambda: metrics(api, server)["entreval_worker_slots", "default"] == 2)
    seen = metrics(api, server)
    assert seen["entreval_units_running", "default"] == 2
    assert seen["entreval_units_waiting", "default"] == 5
    assert seen["entreval_jobs", "running"] == 1
    assert seen["entreval_request_seconds_count", "POST", "/api/v1/jobs", "202"] >= 1
    depth = {"name": "default", "waiting": 5, "running": 2, "slots": 2}
    assert expect(api.get("/status"))["queues"][0] == depth
    trace.clear("hold")
    api.result(job)
    failed = api.wait(api.submit(trace=trace, bad=0))
    assert expect(api.get("/status"))["recent_failures"][0] == failed


def test_a_new_kind_appears_in_the_description_with_no_change_to_the_service(single):
    api = single.client()
    schemas = api.get(f"{single.url}/openapi.json").json()["components"]["schemas"]
    assert "squares" in [choice["title"] for choice in schemas["NewJob"]["oneOf"]]
    assert schemas["Params.squares"]["properties"]["table"]["x-dataset"] == "table"
    kinds = {kind["name"]: kind for kind in api.items("/kinds")}
    assert kinds["squares"]["params"] == schemas["Params.squares"]


def test_schemathesis_finds_no_server_error(server, tmp_path):
    api = server.client("admin")
    job = api.submit(table=api.upload())
    api.result(job)
    # With a made-up id, a job's routes would only ever answer 404.
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.job_id" = "{job["id"]}"\n')
    checks = "not_a_server_error,response_schema_conformance,content_type_conformance"
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"),
        *("--header", f"Authorization: Bearer {api.token}", "--checks", checks),
        *("--max-examples", "8", "--seed", "1", "--phases", "coverage,fuzzing"),
        *("--suppress-health-check", "all", "--generation-database", "none"),
        # Revoking its own token would hide every later route behind a 401.
        *("--exclude-path", "/api/v1/tokens/{token_id}", "--request-timeout", "120"),
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    seen = metrics(api, server)
    for schedule in api.items("/schedules", limit=1000):
        api.delete(f"/schedules/{schedule['id']}")
    for status in ("queued", "running"):
        for job in api.items("/jobs", status=status, limit=1000):
            api.post(f"/jobs/{job['id']}/cancel")
    assert run.returncode == 0, run.stdout + run.stderr
    assert ("entreval_request_seconds_count", "GET", "/api/v1/jobs/<job_id>/units", "422") in seen
    assert seen["entreval_request_seconds_count", "GET", "/api/v1/jobs/<job_id>/units", "200"] > 5


@pytest.mark.browser
def test_the_docs_page_loads_nothing_from_another_host(single, missing):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or missing("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        urls, errors = [], []
        page.on("request", lambda request: urls.append(request.url))
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.goto(f"{single.url}/docs")
        page.get_by_text("Submit a job").click(timeout=120_000)
        page.get_by_text("Idempotency-Key").wait_for(timeout=120_000)
        assert page.locator(".errors-wrapper").count() == 0
    assert errors == []
    assert all(url.startswith((single.url, "data:")) for url in urls)


@pytest.mark.cluster
def test_flower_needs_its_password_changes_nothing_and_names_kind_and_university(cluster):
    api = cluster.university()
    with httpx.Client(base_url=cluster.flower_url, trust_env=False, timeout=60) as flower:
        assert flower.get("/api/tasks").status_code == 401
        flower.auth = ("entreval", cluster.password("flower"))

        def shown():
            job = api.submit(table=api.upload())
            api.result(job)
            tasks = flower.get("/api/tasks").json().values()
            return [(job, task) for task in tasks if job["id"] in (task["kwargs"] or "")]

        job, task = until(shown)[0]
        assert task["name"] == "squares"
        assert job["institution"] in task["kwargs"]
        assert flower.post(f"/api/worker/shutdown/{task['worker']}").status_code == 403
        assert cluster.password("redis") not in flower.get("/broker").text


@pytest.mark.cluster
def test_a_worker_refuses_a_folder_that_is_not_the_clusters(cluster, tmp_path):
    command = [sys.executable, "-m", "entreval_services", "worker", "--data", str(tmp_path)]
    run = subprocess.run(command, env=cluster.environment(), capture_output=True, text=True)
    assert run.returncode == 1
    assert "is not this ledger's data folder" in run.stderr
    cluster.entreval("health")


def test_the_migrations_make_the_schema(server):
    with server.service() as service, service.ledger.snapshot() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []


def test_a_newer_releases_ledger_is_refused(tmp_path):
    settings = load_settings(data=tmp_path)
    open_service(settings).close()
    with closing(sqlite3.connect(tmp_path / "ledger.sqlite")) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(EntrevalError, match="newer entreval"):
        open_service(settings)


@pytest.mark.parametrize(
    ("name", "value"),
    [("PORT", "http"), ("LEASE_SECONDS", "5"), ("BROKER_URL", "redis://127.0.0.1:1")],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"ENTREVAL_{name}", value)
    with pytest.raises(InputError, match=f"ENTREVAL_{name}"):
        load_settings()


@pytest.mark.parametrize("into", ["single", pytest.param("cluster", marks=pytest.mark.cluster)])
def test_a_backup_of_one_kind_of_server_restores_into_the_other(into, request, trace, tmp_path):
    request.getfixturevalue("cluster_programs")
    source = request.getfixturevalue("cluster" if into == "single" else "single")
    api = source.university()
    table = api.upload()
    finished = api.submit(table=table)
    result = api.result(finished)
    trace.set("hold-2")
    unfinished = api.submit(table=table, trace=trace)
    trace.process_of(2)
    source.entreval("backup", "--out", str(tmp_path / "backup"))
    trace.clear("hold-2")
    stores, settings = ([], EMBEDDED) if into == "single" else (CORE[:3], {})
    with running(stores, **settings) as target:
        target.entreval("restore", str(tmp_path / "backup"))
        target.start(*(CORE[3:] if stores else ["api"]))
        restored = target.client_with(api.token)
        assert restored.result(finished) == result
        assert restored.result(unfinished)["total"] == 5
        assert restored.submit(table=table)["cached"]
        assert restored.result(restored.submit(table=table, count=4))["total"] == 14
        with pytest.raises(subprocess.CalledProcessError):
            target.entreval("restore", str(tmp_path / "backup"))


def test_the_first_start_says_how_to_sign_in_and_a_second_server_is_refused():
    with embedded() as server:
        [token] = [w for w in server.log("api").read_text().split() if w.startswith("entreval_")]
        assert expect(server.client_with(token).get("/me"))["role"] == "admin"
        with pytest.raises(subprocess.CalledProcessError):
            server.entreval("serve", "--port", "0")
        server.kill("api")
        server.start("api")
        assert server.log("api").read_text().count("Sign in") == 1


def test_compose_runs_the_commands_that_the_tests_run(missing):
    program = shutil.which("docker-compose") or missing("docker-compose is not installed")
    config = subprocess.check_output([program, "config", "--format", "json"], cwd=ROOT)
    services = json.loads(config)["services"]
    places = {"secrets": "/secrets", "spark_master": "spark://spark-master:7077"}
    assert set(services) == {*COMMANDS, "postgres", "secrets"}
    for name, command in COMMANDS.items():
        assert services[name]["command"] == shlex.split(command.format(**places))
    for name, service in services.items():
        assert name == "secrets" or service["healthcheck"]["test"]
        assert service["image"] == "entreval" or service["user"] != "root"
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
    assert not {"ports", "container_name", "hostname"} & set(services["worker"])
    assert "\nUSER entreval\n" in (ROOT / "Dockerfile").read_text()


@pytest.mark.cluster
@pytest.mark.spark
def test_a_job_reaches_the_spark_master_through_celery(cluster_programs, missing):
    if lacking(SPARK):
        missing("Java is not installed")
    with running(CORE + SPARK, ENTREVAL_LEASE_SECONDS="60") as cluster:
        api = cluster.client()
        result = api.result(api.submit("elsewhere"), seconds=400)
    assert (result["total"], result["master"]) == (285, cluster.spark_master)
