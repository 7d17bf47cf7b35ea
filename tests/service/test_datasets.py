"""Uploading data sets, on both kinds of server."""

import hashlib
import io
import multiprocessing
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import numpy as np
import openpyxl
import pandas as pd
import pytest

from entreval.errors import InputError
from entreval.language import speaking
from entreval_jobs.service import inspection
from entreval_jobs.unit import file_stem
from tests.service.servers import expect
from tests.service.trace import until

SCHEME = "code,parent,name,worst,best\nA,,Courses,0,10\nB,,Mentors,0,10\n"


def study_zip(indicators):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("scheme.csv", SCHEME)
        archive.writestr("indicators.csv", indicators)
    return content.getvalue()


def test_an_upload_is_hashed_read_and_versioned_by_its_label(server):
    api, content = server.university(), "学校,得分\n甲大学,80\n乙大学,70\n".encode("gbk")
    first = expect(api.send_file(content, label="marks"), 201)
    assert first["sha256"] == hashlib.sha256(content).hexdigest()
    assert (first["holds"], first["columns"], first["rows"]) == ("table", ["学校", "得分"], 2)
    second = expect(api.send_file(b"a,b\n1,2\n", "other.csv", label="marks"), 201)
    assert (first["version"], second["version"]) == (1, 2)
    assert api.items("/datasets", label="marks") == [second, first]


def test_a_study_is_checked_at_once_and_each_problem_has_its_cell(server, api):
    bad = study_zip("institution,A,B\nU1,about 30,2\nU2,1,lots\n")
    faults = expect(api.send_file(bad, "study.zip"), 422)["errors"]
    cells = [(fault["field"], fault["row"], fault["column"], fault["letter"]) for fault in faults]
    assert cells == [("file", 2, "A", "B"), ("file", 3, "B", "C")]
    assert all("indicators.csv" in fault["file"] for fault in faults)
    assert not list((server.data / "incoming").iterdir())
    good = study_zip("institution,A,B\nU1,3,2\nU2,1,5\n")
    assert expect(api.send_file(good, "study.zip"), 201)["holds"] == "study"


def test_one_table_cannot_take_the_place_of_a_study(single):
    api = single.university()
    study = api.upload(study_zip("institution,A,B\nU1,3,2\nU2,1,5\n"), "study.zip")
    refusal = expect(api.send_file(b"a,b\n1,2\n", "reviews.csv", label="study.zip"), 422)
    assert refusal["errors"][0]["field"] == "label"
    assert [dataset["id"] for dataset in api.items("/datasets")] == [study]


def test_a_workbook_of_several_tables_is_left_for_the_job_to_choose_from(api):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for sheet, header in (
        (book.active, ["student", "q1"]),
        (book.create_sheet(), ["item", "topic"]),
    ):
        sheet.append(header)
        sheet.append(["x", 1])
    book.save(content)
    dataset = expect(api.send_file(content.getvalue(), "survey.xlsx"), 201)
    assert dataset["columns"] == ["student", "q1", "item", "topic"]


def test_a_large_table_in_a_small_parquet_file_is_checked_by_its_footer(tmp_path, monkeypatch):
    monkeypatch.setattr(inspection, "_table", None)
    path, rows = tmp_path / "large.parquet", 10_000_000
    pd.DataFrame(np.zeros((rows, 2), "int8"), columns=["x", "y"]).to_parquet(path)
    assert path.stat().st_size < 2**20
    assert inspection.inspect(path) == inspection.Contents("table", ["x", "y"], rows)


def test_a_large_file_is_read_apart_with_the_same_verdict(tmp_path, monkeypatch):
    path = tmp_path / "study.zip"
    path.write_bytes(study_zip("institution,A,B\nU1,about 30,2\nU2,1,4\n"))
    with speaking("zh"), pytest.raises(InputError) as here:
        inspection.inspect(path)
    monkeypatch.setattr(inspection, "_SMALL_BYTES", 0)
    monkeypatch.setattr(inspection, "_read", None)
    with speaking("zh"), pytest.raises(InputError) as apart:
        inspection.inspect(path)
    assert apart.value.problems == here.value.problems


def test_a_check_whose_process_dies_is_a_refusal(tmp_path, monkeypatch):
    monkeypatch.setattr(inspection, "_SMALL_BYTES", 0)
    (tmp_path / "large.csv").write_text("a,b\n1,2\n")
    others = set(multiprocessing.active_children())
    with ThreadPoolExecutor(1) as pool:
        check = pool.submit(inspection.inspect, tmp_path / "large.csv")
        until(lambda: set(multiprocessing.active_children()) - others).pop().kill()
    assert "Parquet" in str(check.exception())


@pytest.mark.parametrize("name", ["a.csv", "a.zip", "a.xlsx", "a.parquet", "a.sav"])
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04\x00\x01\x02"])
def test_a_file_that_no_job_could_read_is_refused(single, name, content):
    [fault] = expect(single.client().send_file(content, name), 422)["errors"]
    assert fault["field"] == "file"
    assert name in fault["file"]


@pytest.mark.parametrize("name", ["../../up.csv", "C:\\Users\\li\\up.csv", "长" * 200 + ".csv"])
def test_a_files_name_stays_inside_the_folder(server, api, name):
    stored = expect(api.send_file(b"a,b\n1,2\n", name), 201)["name"]
    assert stored.endswith(".csv")
    assert list((server.data / "uploads").glob(f"*/{stored}"))


def test_a_file_keeps_its_name_and_joins_the_label_that_an_earlier_release_gave_it(single):
    name, earlier = "甲、乙：评价.csv", f"{file_stem('甲、乙：评价')}.csv"
    assert expect(single.university().send_file(b"a,b\n1,2\n", name), 201)["label"] == name
    api = single.university()
    api.upload(label=earlier)
    stored = expect(api.send_file(b"a,b\n1,2\n", name), 201)
    assert (stored["name"], stored["label"], stored["version"]) == (name, earlier, 2)


def test_of_two_files_in_one_request_neither_is_dropped_in_silence(single):
    api = single.university()
    files = [("file", (name, b"a,b\n1,2\n")) for name in ("a.csv", "b.csv")]
    assert expect(api.post("/datasets", files=files), 422)["errors"][0]["field"] == "file"
    assert api.items("/datasets") == []


def test_a_form_with_no_file_names_the_field(api):
    [fault] = expect(api.post("/datasets", data={"label": "x"}), 422)["errors"]
    assert fault["field"] == "file"


def test_an_upload_past_the_limit_is_refused(api):
    refusal = expect(api.send_file(b"1" * (4 * 2**20 + 1)), 413)
    assert "4 MB" in refusal["detail"]


def test_a_body_declared_past_the_limit_is_refused_before_it_is_sent(server):
    connection = HTTPConnection("127.0.0.1", server.ports["api"], timeout=60)
    connection.request("POST", "/api/v1/datasets", headers={"Content-Length": str(2**40)})
    with connection.getresponse() as response:
        assert (response.status, response.getheader("Content-Type")) == (
            413,
            "application/problem+json",
        )
    connection.close()
