"""What is deleted is gone from every answer, and what else is there stays."""

import io
import json
import shutil
import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import update

from entreval.synthetic.province import write_example
from entreval_jobs.folders import FolderFiles, install
from entreval_jobs.ledger.schema import runs
from entreval_jobs.runner.working import take_turn
from entreval_jobs.service import outputs
from entreval_jobs.service.access import OPERATOR, Caller
from entreval_jobs.service.bundles import upload_bundle
from entreval_jobs.service.cautions import omissions_of
from entreval_jobs.service.collections import (
    CollectionState,
    list_collections,
    set_collection_open,
)
from entreval_jobs.service.context import Limits
from entreval_jobs.service.datasets import DatasetFilter, list_datasets, upload_dataset
from entreval_jobs.service.deleting import Consent, delete_collection, delete_dataset
from entreval_jobs.service.editions import get_edition, replay_edition
from entreval_jobs.service.recommendations import ListWanted, list_for_student
from entreval_jobs.service.refusals import Busy, Conflict, Deleted, Invalid
from entreval_jobs.service.student_choices import Whose, delete_student, restore_student
from entreval_jobs.service.submission import NewJob, submit_job
from entreval_jobs.service.tokens import NewToken, create_token
from entreval_services.settings import load_settings, open_service
from tests.service.servers import ROOT, expect
from tests.service.test_yearly_cycle import draft, publish, send, year
from tests.service.trace import until

__all__ = ["year"]


def holders(server, text):
    folders = [server.data / name for name in ("uploads", "runs", "incoming")]
    paths = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    try:
        return [path for path in paths if text in path.read_bytes()]
    except FileNotFoundError:
        return holders(server, text)


def test_deleting_a_data_set_removes_all_that_came_from_it(server, api):
    table = api.upload(b"student,mark\nforget-me,1\n")
    job = api.submit(table=table)
    api.result(job)
    assert len(holders(server, b"forget-me")) == 2
    if "cache" in server.processes:
        with server.redis("cache") as cache:
            assert b"forget-me" in cache.hget(f"run:{job['id']}", "result.json")
    expect(api.delete(f"/datasets/{table}"), 204)
    for path in (f"/datasets/{table}", f"/jobs/{job['id']}", f"/jobs/{job['id']}/result"):
        expect(api.get(path), 404)
    until(lambda: not holders(server, b"forget-me"))
    if "cache" in server.processes:
        with server.redis("cache") as cache:
            until(lambda: not cache.exists(f"run:{job['id']}"))
    assert not api.submit(table=api.upload(b"student,mark\nforget-me,1\n"))["cached"]


def test_deleting_a_data_set_stops_its_running_job(server, api, trace):
    trace.set("hold-1")
    table = api.upload()
    job = api.submit(table=table, trace=trace)
    trace.process_of(1)
    expect(api.delete(f"/datasets/{table}"), 204)
    trace.clear("hold-1")
    assert api.result(api.submit(trace=trace))["total"] == 5
    until(lambda: not (server.data / "runs" / job["id"]).exists())


def test_deleting_one_upload_of_a_file_leaves_another_whole(api, trace):
    trace.set("hold")
    one, other = (api.upload(b"a,b\nshared,1\n") for _at in range(2))
    api.submit(table=one, trace=trace)
    job = api.submit(table=other, trace=trace)
    expect(api.delete(f"/datasets/{one}"), 204)
    trace.clear("hold")
    assert api.result(job)["table"][1] == "a,b\nshared,1\n"


def test_a_deleted_versions_number_is_not_given_again(server):
    api = server.university()
    for table in [api.upload(label="marks") for _at in range(2)]:
        expect(api.delete(f"/datasets/{table}"), 204)
    assert expect(api.send_file(b"a,b\n1,2\n", label="marks"), 201)["version"] == 3
    assert expect(server.university().send_file(b"a,b\n1,2\n", label="marks"), 201)["version"] == 1


def test_deleting_a_job_keeps_its_data_set_and_its_files_go_with_its_last_twin(server, api):
    table = api.upload()
    first, twin = api.submit(table=table), api.submit(table=table)
    result = api.result(first)
    expect(api.delete(f"/jobs/{first['id']}"), 204)
    expect(api.get(f"/jobs/{first['id']}"), 404)
    assert api.result(twin) == result
    expect(api.delete(f"/jobs/{twin['id']}"), 204)
    until(lambda: not (server.data / "runs" / first["id"]).exists())
    assert not api.submit(table=table)["cached"]


def copies_of_returns(api, year):
    return api.items("/datasets", label=f"{year.folder.name}.zip (returns)")


def test_deleting_a_collection_takes_the_copies_of_its_returns_and_leaves_editions(
    server, api, year
):
    before, _scores = draft(api, year)
    sent = send(year.one, year, 50, 5)
    content = api.get(f"/returns/{sent['id']}/file").content
    job, _scores = draft(api, year)
    edition = publish(api, job, accept_missing=True)
    assert len(holders(server, content)) == 2
    expect(api.delete(f"/returns/{sent['id']}"), 204)
    expect(api.patch(year.path, json={"open": False}))
    refusal = expect(api.delete(year.path), 409)["detail"]
    assert job in refusal
    assert before not in refusal
    expect(api.get(f"/jobs/{job}/result"))
    expect(api.delete(year.path, params={"delete_jobs": True}), 204)
    until(lambda: not holders(server, content))
    assert copies_of_returns(api, year) == []
    assert [api.get(f"/jobs/{each}").status_code for each in (before, job)] == [200, 404]
    assert expect(api.get(f"/editions/{edition['id']}/replay"))["whole"]


def test_a_copy_of_the_returns_goes_with_the_last_job_that_read_it(api, year):
    send(year.one, year, 50, 5)
    job, _scores = draft(api, year)
    draft(api, year, seed=1)
    expect(api.delete(f"/jobs/{job}"), 204)
    assert len(copies_of_returns(api, year)) == 1
    expect(api.delete(f"/datasets/{year.dataset}"), 204)
    assert copies_of_returns(api, year) == []
    assert len(api.items(f"{year.path}/returns")) == 1


def test_the_first_releases_copy_of_the_returns_is_traced_to_its_collection(tmp_path):
    shutil.unpack_archive(ROOT / "tests/formats/release-0.1.0.zip", tmp_path)
    edition_id = json.loads((tmp_path / "answers.json").read_bytes())["ids"]["editions"]
    assert list(tmp_path.glob("data/uploads/*/returns.zip"))
    with closing(open_service(load_settings(data=tmp_path / "data"))) as service:
        job_id = get_edition(service, OPERATOR, edition_id).job_id
        assert omissions_of(service, OPERATOR, job_id).late == []
        [collection] = list_collections(service, OPERATOR).items
        set_collection_open(service, OPERATOR, collection.id, CollectionState(open=False))
        delete_collection(service, OPERATOR, collection.id, Consent(delete_jobs=True))
        assert not list(tmp_path.glob("data/uploads/*/returns.zip"))
        assert replay_edition(service, OPERATOR, edition_id).whole


def test_a_job_that_finds_the_queue_full_leaves_no_file_that_cannot_be_deleted(service):
    submit_job(service, OPERATOR, NewJob(kind="squares"))
    table = upload_dataset(service, OPERATOR, "s.csv", io.BytesIO(b"student,mark\ns1,1\n"))
    delete_student(service, OPERATOR, "s1", Whose())
    wanted = NewJob(kind="cluster", params={"table": table.id})
    with pytest.raises(Busy):
        submit_job(replace(service, limits=Limits(queued_jobs=1)), OPERATOR, wanted)
    for dataset in list_datasets(service, OPERATOR, DatasetFilter()).items:
        delete_dataset(service, OPERATOR, dataset.id)
    assert not list((service.store.root / "uploads").iterdir())


def naming(student, files):
    """The files that hold this id, also inside a zip, or as NumPy's four bytes a character."""
    spellings = (student.encode(), student.encode("utf-32-le"))

    def content(given):
        if isinstance(given, Path) and zipfile.is_zipfile(given):
            with zipfile.ZipFile(given) as zipped:
                return b"".join(map(zipped.read, zipped.namelist()))
        return given.read_bytes() if isinstance(given, Path) else given

    return {name for name, given in files.items() if any(s in content(given) for s in spellings)}


@pytest.mark.parametrize("spelt", ["SYN00", "Synthetic University 00"])
def test_no_file_that_can_be_fetched_names_a_deleted_student(service, tmp_path, spelt):
    turns = []
    service = replace(service, publish=turns.append)
    write_example(tmp_path / "study", institutions=3, students_each=60)
    home, student = (tmp_path / "study/survey.csv").read_text().splitlines()[1].split(",")[:2]
    for name in ("survey", "ratings", "students"):
        path = tmp_path / f"study/{name}.csv"
        path.write_text(path.read_text().replace("\nSYN00", f"\n{spelt}"))
    create_token(service, OPERATOR, NewToken(role="university", institution="SYN002"))
    tables = [(p.name, io.BytesIO(p.read_bytes())) for p in (tmp_path / "study").iterdir()]
    wanted = NewJob(
        kind="province", params={"study": upload_bundle(service, OPERATOR, tables).id, "draws": 0}
    )

    def run():
        job_id = submit_job(service, OPERATOR, wanted)
        while turns:
            take_turn(service, turns.pop(0).id)
        return job_id

    def files(job_id):
        return outputs.download_all(service, OPERATOR, job_id)

    university, earlier = Caller("u", "u", "university", home), run()
    whole = files(earlier)
    named = naming(student, whole)
    parts = {name.partition("/")[0] for name in named}
    assert parts == {"quality", "mentality", "recommend", "cluster"}

    delete_student(service, university, student, Whose())
    left = files(earlier)
    assert naming(student, left) == set()
    assert "scores.csv" in left
    assert ("recommend/universities/SYN002/recommendations.csv" in left) == (spelt == "SYN00")
    listed = outputs.list_files(service, OPERATOR, earlier)
    assert {file.name for file in listed if file.withheld} == set(whole) - set(left)
    with pytest.raises(Deleted):
        list_for_student(service, OPERATOR, earlier, student, ListWanted())
    assert named <= set(left[outputs.WITHHELD].decode().splitlines())
    for name in named:
        with pytest.raises(Conflict, match="was deleted"):
            outputs.download(service, OPERATOR, earlier, name)

    later = run()
    delete_student(service, university, student, Whose())
    assert set(files(later)) == set(whole)
    for part in parts:
        notes = json.loads(files(later)[f"{part}/result.json"].read_bytes())["notes"]
        assert any("at every university" in note for note in notes) == (spelt != "SYN00")
    assert naming(student, files(later)) == set()
    restore_student(service, university, student, Whose())
    assert files(earlier) == whole


@pytest.fixture
def clustered(service):
    """Submits and runs a job on twenty students, of a university that has no token."""
    turns, rows = [], "".join(f"U,s{at},{at % 2 * 9 + at / 99}\n" for at in range(20))
    service = replace(service, publish=turns.append)
    content = io.BytesIO(f"institution,student,mark\n{rows}".encode())
    params = {"table": upload_dataset(service, OPERATOR, "s.csv", content).id, "by": "institution"}

    def run():
        job_id = submit_job(service, OPERATOR, NewJob(kind="cluster", params=params))
        while turns:
            take_turn(service, turns.pop(0).id)
        return job_id

    return run


def test_a_job_of_the_first_release_is_not_trusted_to_have_applied_a_deletion(service, clustered):
    delete_student(service, OPERATOR, "s1", Whose())
    job_id = clustered()
    assert outputs.download(service, OPERATOR, job_id, "clusters.csv").is_file()
    with service.ledger.write() as db:
        db.execute(update(runs).values(version="0.1.0"))
    with pytest.raises(Conflict, match="was deleted"):
        outputs.download(service, OPERATOR, job_id, "clusters.csv")


def test_a_result_with_withheld_files_replaces_another_and_is_replaced(
    service, clustered, tmp_path
):
    def fetch(job_id):
        for name, given in outputs.download_all(service, OPERATOR, job_id).items():
            (path := tmp_path / "fetched" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(given.read_bytes() if isinstance(given, Path) else given)
        install(FolderFiles(tmp_path / "fetched"), tmp_path / "out")
        return {"clusters.csv", outputs.WITHHELD} & set(FolderFiles(tmp_path / "out"))

    earlier = clustered()
    assert fetch(earlier) == {"clusters.csv"}
    delete_student(service, OPERATOR, "s1", Whose(institution="U"))
    assert fetch(earlier) == fetch(earlier) == {outputs.WITHHELD}
    assert fetch(clustered()) == {"clusters.csv"}


def test_a_deletion_at_a_university_that_nothing_has_is_refused(service, tmp_path):
    write_example(tmp_path / "study", institutions=3, students_each=12)
    tables = [(p.name, io.BytesIO(p.read_bytes())) for p in (tmp_path / "study").iterdir()]
    upload_bundle(service, OPERATOR, tables)
    delete_student(service, OPERATOR, "s1", Whose(institution="SYN002"))
    with pytest.raises(Invalid, match="SYN02"):
        delete_student(service, OPERATOR, "s1", Whose(institution="SYN02"))
