"""Whatever is sent, the service's own parsing gives an answer or a refusal."""

import hashlib
import io
import json
import socket
import sqlite3
import zipfile
from contextlib import closing, suppress
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from entreval.errors import InputError
from entreval_jobs.service.access import OPERATOR
from entreval_jobs.service.backup import back_up, restore
from entreval_jobs.service.datasets import upload_dataset
from entreval_jobs.service.refusals import Invalid
from entreval_jobs.service.schedules import NewSchedule, create_schedule, delete_schedule
from entreval_jobs.service.tokens import NewToken, create_token
from entreval_services.api.app import create_app
from entreval_services.client import Client
from entreval_services.settings import load_settings, open_service

TABLE = b"a,b\n1,2\n"
fuzzing = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)


@pytest.fixture
def web(service):
    client = create_app(service, load_settings()).test_client()
    token = create_token(service, OPERATOR, NewToken(role="admin")).token
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    return client


@pytest.fixture
def backup(service, tmp_path_factory):
    upload_dataset(service, OPERATOR, "marks.csv", io.BytesIO(TABLE))
    back_up(service, folder := tmp_path_factory.mktemp("saved") / "backup")
    return folder


@pytest.fixture
def empty(tmp_path_factory):
    with closing(open_service(load_settings(data=tmp_path_factory.mktemp("new")))) as service:
        yield service


_CRON_PARTS = st.sampled_from([*"*****/-,#LW?0125²٣", "31", "60", "LW", "MON", "FEB", "9" * 30])
_CRON_FIELDS = st.one_of(st.just("*"), st.lists(_CRON_PARTS, min_size=1, max_size=4).map("".join))


@settings(fuzzing, max_examples=400)
@given(st.lists(_CRON_FIELDS, min_size=5, max_size=6).map(" ".join).filter(lambda c: len(c) < 200))
def test_any_cron_line_gives_coming_times_or_is_refused(service, cron):
    wanted = NewSchedule(kind="squares", cron=cron, timezone="Europe/Berlin")
    start = datetime.now(UTC)
    with suppress(Invalid):
        schedule = create_schedule(service, OPERATOR, wanted)
        assert start < schedule.next_runs[0]
        delete_schedule(service, OPERATOR, schedule.id)


@fuzzing
@given(st.sampled_from(["cursor", "limit", "actor"]), st.text() | st.integers().map(str))
def test_any_cursor_or_filter_gives_a_page_or_is_refused(web, name, value):
    assert web.get("/api/v1/audit", query_string={name: value}).status_code in (200, 422)


@fuzzing
@given(st.text(st.characters() | st.sampled_from("./\\:~$ 长"), max_size=120))
def test_a_file_of_any_name_is_stored_in_its_own_folder(service, name):
    stored = upload_dataset(service, OPERATOR, f"{name}.csv", io.BytesIO(TABLE))
    folders = (service.store.root / "uploads").iterdir()
    assert any((folder / stored.name).is_file() for folder in folders)
    assert not set(stored.name) & set('<>:"/\\|?*')
    assert not stored.name.startswith((".", "~$"))


@fuzzing
@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_zip_with_any_damage_is_stored_or_refused(service, changes):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as zipped:
        zipped.writestr(zipfile.ZipInfo("scheme.csv"), "code,worst,best\nA,0,10\n")
        zipped.writestr(zipfile.ZipInfo("indicators.csv"), "institution,A\nU1,3\nU2,4\n")
    content = bytearray(packed.getvalue())
    for at, byte in changes:
        content[at % len(content)] = byte
    with suppress(Invalid):
        assert upload_dataset(service, OPERATOR, "s.zip", io.BytesIO(content)).holds == "study"


_HASHES = st.dictionaries(st.text() | st.sampled_from(["", "..", "/", "x" * 999]), st.text())
_MANIFESTS = st.fixed_dictionaries({"files": _HASHES}, optional={"format": st.integers()})


@fuzzing
@given(st.binary() | _MANIFESTS.map(lambda manifest: json.dumps(manifest).encode()))
def test_a_backup_with_any_other_manifest_is_refused(backup, empty, manifest):
    (backup / "backup.json").write_bytes(manifest)
    with pytest.raises(InputError):
        restore(empty, backup)
    assert empty.store.is_empty()


def test_a_backup_whose_ledger_names_a_file_outside_it_is_refused(backup, empty):
    (backup.parent / "beside.csv").write_bytes(TABLE)
    with closing(sqlite3.connect(backup / "ledger.sqlite")) as db, db:
        db.execute("UPDATE datasets SET location = '../beside.csv'")
    manifest = json.loads((backup / "backup.json").read_bytes())
    ledger = (backup / "ledger.sqlite").read_bytes()
    manifest["files"]["ledger.sqlite"] = hashlib.sha256(ledger).hexdigest()
    (backup / "backup.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="beside"):
        restore(empty, backup)


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("GET", "/jobs?limit=0&status=done&cursor=x&colour=red", None),
        ("POST", "/tokens", '{"days": 0, "name": 3, "institution": ""}'),
        ("POST", "/jobs", '{"kind": "squares", "params": {"seed": -1, "tolerant": "perhaps"}}'),
        ("POST", "/jobs", "[]"),
        ("POST", "/jobs", "{"),
        ("PUT", "/jobs", None),
    ],
)
def test_every_fault_of_a_request_is_worded_in_chinese(web, method, path, body):
    asking = {"method": method, "data": body, "headers": {"Accept-Language": "zh"}}
    problem = web.open(f"/api/v1{path}", **asking).json
    for message in [fault["message"] for fault in problem["errors"]] or [problem["detail"]]:
        assert message.endswith("。")


def test_the_client_reaches_this_machine_without_the_proxy(single, monkeypatch):
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))  # it never listens, so whatever is sent to it fails
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        with closing(Client(single.url, single.client().token)) as client:
            assert client.ask("GET", "/me")["role"] == "analyst"


def test_an_address_that_is_no_url_is_bad_input():
    with pytest.raises(InputError, match="not an entreval service"):
        Client("127.0.0.1:port", "token")
