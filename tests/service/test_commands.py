"""`entreval submit`, `jobs` and `token`, against a running server."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from entreval_jobs.kinds import kind_summaries
from entreval_services.cli import cli
from tests.service.servers import expect
from tests.studies import write_study


@pytest.fixture
def environment(single):
    return single.settings | {"ENTREVAL_URL": single.url, "ENTREVAL_TOKEN": single.client().token}


@pytest.fixture
def entreval(environment):
    def run(*arguments, status=0):
        words = [str(word) for word in arguments]
        result = CliRunner().invoke(cli, words, env=environment, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def test_a_submitted_job_writes_what_a_local_one_writes(entreval, tmp_path):
    table = tmp_path / "成绩.csv"
    table.write_text("a,b\n1,2\n")
    entreval("squares", table, "--count", 5, "--out", tmp_path / "here")
    sent = entreval("submit", "squares", table, "--count", 5, "--out", tmp_path / "there")
    assert "Total 30" in sent.stdout
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


def test_a_study_folder_is_evaluated_as_it_is_locally_and_then_cached(entreval, tmp_path):
    study = tmp_path / "study"
    entreval("example", study, "--institutions", 8, "--students", 200)
    entreval("evaluate", study, "--out", tmp_path / "here")
    entreval("submit", "evaluate", study, "--out", tmp_path / "there")
    for name in ("scores.csv", "weights.csv"):
        assert (tmp_path / "there" / name).read_bytes() == (tmp_path / "here" / name).read_bytes()
    job_id = entreval("submit", "evaluate", study).stdout.strip()
    assert json.loads(entreval("jobs", "show", job_id).stdout)["cached"]


def test_the_exit_status_is_the_local_commands(entreval, single):
    table = single.client().upload()
    submit = ("submit", "squares", table, "--wait")
    assert "(C7): Not a number." in entreval(*submit, "--bad", 1, status=2).stderr
    assert "Set aside U1" in entreval(*submit, "--bad", 1, "--tolerant", status=3).stderr
    assert "KeyError" in entreval(*submit, "--buggy", 1, status=1).stderr
    assert "No such file" in entreval("submit", "squares", "absent.csv", status=2).stderr
    assert "revoked" in entreval(*submit, "--token", "wrong", status=1).stderr


def test_jobs_are_listed_retried_and_cancelled(entreval, single, trace):
    table = single.client().upload()
    trace.set("kill-0")
    job_id = entreval("submit", "squares", table, "--trace", trace, "--count", 1).stdout.strip()
    assert f"entreval jobs retry {job_id}" in entreval("jobs", "wait", job_id, status=1).stderr
    assert entreval("jobs", "--status", "failed").stdout.splitlines()[1].startswith(job_id)
    trace.clear("kill-0")
    trace.set("hold")
    entreval("jobs", "retry", job_id)
    assert entreval("jobs", "cancel", job_id).stdout == "cancelled\n"


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_waiting_shows_a_progress_bar_on_a_terminal(environment, single):
    screen, terminal = os.openpty()
    submit = ["submit", "squares", single.client().upload(), "--count", "12", "--wait"]
    settings = {**os.environ, **environment, "TERM": "xterm"}
    command = [sys.executable, "-m", "entreval_services", *submit]
    shown = b""
    with subprocess.Popen(command, env=settings, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        while b"Total" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert process.returncode == 0
    assert b"12/12" in shown


def test_a_token_is_printed_alone_listed_and_revoked(entreval, single):
    made = entreval("token", "create", "--role", "university", "--institution", "007").stdout
    api = single.client_with(made.removesuffix("\n"))
    token_id = expect(api.get("/me"))["id"]
    assert entreval("token", "list").stdout.splitlines()[1].split()[:3] == [
        token_id,
        "007",
        "university",
    ]
    entreval("token", "revoke", token_id)
    expect(api.get("/me"), 401)
    assert "institution" in entreval("token", "create", "--role", "university", status=2).stderr


@pytest.mark.parametrize("kind", list(kind_summaries()))
def test_no_kinds_option_collides_with_one_of_submits(kind):
    # Click warns of a repeated option, and warnings are errors here.
    shown = CliRunner().invoke(cli, ["submit", kind, "--help"], catch_exceptions=False)
    assert "--wait" in shown.stdout


def test_a_folder_of_returns_counts_as_it_does_locally(entreval, tmp_path):
    study, returns = write_study(tmp_path / "study"), tmp_path / "sent"
    returns.mkdir()
    (returns / "one.csv").write_text("institution,a,b\nU1,10,1\n")
    (returns / "two.csv").write_text("institution,a,b\nU2,20,2\n")
    entreval("evaluate", study, "--returns", returns, "--out", tmp_path / "here")
    entreval("submit", "evaluate", study, "--returns", returns, "--out", tmp_path / "there")
    scores = (tmp_path / "there" / "scores.csv").read_bytes()
    assert scores == (tmp_path / "here" / "scores.csv").read_bytes()
    (study / "scheme.csv").unlink()
    assert "no table scheme" in entreval("submit", "evaluate", study, status=2).stderr


def test_a_study_folder_in_place_of_a_table_is_refused_at_once(entreval, tmp_path):
    refused = entreval("submit", "squares", write_study(tmp_path / "study"), status=2)
    assert "params.table: This data set is a zipped study." in refused.stderr


def test_an_address_that_repeats_the_prefix_shows_the_path_that_was_asked(entreval, single):
    refused = entreval("jobs", "--url", f"{single.url}/api/v1", status=2)
    assert "No route is /api/v1/api/v1/me." in refused.stderr


def test_a_mistyped_data_folder_is_pointed_out(entreval, single, tmp_path):
    typo = tmp_path / "typo"
    assert "no service's data folder" in entreval("health", "--data", typo, status=1).stderr
    made = entreval("token", "create", "--role", "admin", "--data", typo)
    assert str(typo) in made.stderr
    assert len(made.stdout.split()) == 1
    assert entreval("token", "create", "--role", "admin", "--data", single.data).stderr == ""


def test_a_refused_retry_says_what_to_do_instead(entreval, single, trace):
    api = single.client()
    api.result(done := api.submit(table=api.upload()))
    assert "succeeded" in entreval("jobs", "retry", done["id"], status=1).stderr
    trace.set("hold")
    held = api.submit(trace=trace)["id"]
    assert "has not ended" in entreval("jobs", "retry", held, status=1).stderr
    entreval("jobs", "cancel", held)
    assert "Submit it again" in entreval("jobs", "retry", held, status=1).stderr


def test_a_label_in_place_of_an_id_is_explained(single):
    api = single.client()
    api.upload(label="marks")
    refused = api.post("/jobs", json={"kind": "squares", "params": {"table": "marks"}})
    assert "Give the id" in expect(refused, 422)["detail"]
