import hashlib
import json
import subprocess
import sys

import pytest

import entreval
from entreval_jobs.unit import file_stem
from tests.studies import read_rows, write_rows, write_study


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_evaluate_writes_what_the_interface_promises(tmp_path, run):
    scheme = "code,parent,worst,best\nT,\na,T,0,100\nb,T,0,10"
    study = write_study(tmp_path / "study", scheme=scheme)
    shown = run("evaluate", study, "--out", tmp_path / "out", "--seed", 7)
    assert str(tmp_path / "out" / "report.html") in shown.stdout
    assert "they are equal" in shown.stderr
    assert (tmp_path / "out" / "scores.csv").read_bytes().splitlines()[:2] == [
        b"\xef\xbb\xbfinstitution,name,group,score,grade,rank,rank_low,rank_high,T",
        b"U3,U3,,100.00,very good,1,1,1,100.00",
    ]
    result = json.loads((tmp_path / "out" / "result.json").read_bytes())
    assert (result["format"], result["seed"], result["settings"]["draws"]) == (1, 7, 10_000)
    digest = hashlib.sha256((study / "scheme.csv").read_bytes()).hexdigest()
    assert result["inputs"]["study"]["scheme.csv"] == digest
    assert [(b["code"], b["worst"], b["best"]) for b in result["bounds"]] == [
        ("a", 0, 100),
        ("b", 0, 10),
    ]
    assert sorted(result["files"]) == sorted(str(path) for path in contents(tmp_path / "out"))
    assert str(tmp_path) not in json.dumps(result)


def test_a_refused_study_writes_nothing_and_leaves_an_earlier_result_whole(tmp_path, run):
    bad = write_study(tmp_path / "bad", indicators="institution,a,b\nU1,x,1")
    assert "(B2)" in run("evaluate", bad, "--out", tmp_path / "new" / "out", status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["bad"]
    run("evaluate", write_study(tmp_path / "good"), "--out", tmp_path / "out")
    before = contents(tmp_path / "out")
    run("evaluate", bad, "--out", tmp_path / "out", status=2)
    assert contents(tmp_path / "out") == before


def test_a_new_result_replaces_the_old_one_and_nothing_else(tmp_path, run):
    study, out = write_study(tmp_path / "study"), tmp_path / "out"
    run("evaluate", study, "--out", out)
    (out / "minutes.txt").write_text("mine")
    run("evaluate", study, "--out", out, "--draws", 0)
    assert not (out / "grade_shares.csv").exists()
    assert (out / "minutes.txt").read_text() == "mine"
    (study / "weights.csv").write_text("mine")
    assert "would overwrite weights.csv" in run("evaluate", study, "--out", study, status=2).stderr
    assert (study / "weights.csv").read_text() == "mine"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_init_gives_a_study_that_works_once_it_is_filled_in(tmp_path, run, language):
    run("init", tmp_path / "s", "--language", language)
    assert "no rows" in run("check", tmp_path / "s", status=2).stderr
    header = (tmp_path / "s" / "indicators.csv").read_text(encoding="utf-8-sig").strip().split(",")
    rows = [
        dict(zip(header, [f"U{n}", "", "", 2025, *[10 + n] * 28], strict=True)) for n in range(9)
    ]
    write_rows(tmp_path / "s" / "indicators.csv", rows)
    assert "Institutions: 9. Indicators: 28." in run("check", tmp_path / "s").stdout
    assert entreval.evaluate(tmp_path / "s", draws=0).provisional
    run("goalposts", tmp_path / "s", "--out", tmp_path / "s" / "scheme.csv")
    assert not entreval.evaluate(tmp_path / "s", draws=0).provisional
    assert (tmp_path / "s" / "scheme.csv.1.bak").is_file()
    assert "not an empty folder" in run("init", tmp_path / "s", status=2).stderr


def test_proposed_goalposts_ignore_an_outlier_and_keep_those_given(tmp_path, run):
    rows = "".join(f"\nU{n},{n},{n},{n},7" for n in [*range(1, 20), 10**6])
    scheme = "code,direction,worst,best\na\nb,cost\nc,,0,50\nd"
    study = write_study(tmp_path / "s", scheme=scheme, indicators=f"institution,a,b,c,d{rows}")
    run("goalposts", study, "--out", tmp_path / "proposed.csv")
    posts = [(row["worst"], row["best"]) for row in read_rows(tmp_path / "proposed.csv")]
    assert posts == [("2", "30"), ("30", "2"), ("0", "50"), ("0", "14")]
    run("goalposts", study, "--out", study / "indicators.csv", status=2)
    assert "two schemes" in run("goalposts", study, "--out", study / "scheme.xlsx", status=2).stderr


def test_goalposts_keep_the_schemes_own_headers_and_columns(tmp_path, run):
    study = write_study(tmp_path, scheme="代码,备注,最差值\na,mine,0\nb,,0")
    run("goalposts", study, "--out", study / "scheme.csv")
    assert read_rows(study / "scheme.csv")[0] == {
        "代码": "a",
        "备注": "mine",
        "最差值": "0",
        "best": "98",
    }


def test_the_example_is_skewed_spread_repeatable_and_labelled(tmp_path, run):
    for name in "ab":
        run("example", tmp_path / name, "--students", 12)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert "Synthetic data" in run("evaluate", tmp_path / "a", "--out", tmp_path / "out").stdout
    rows = read_rows(tmp_path / "out" / "scores.csv")
    assert len({row["grade"] for row in rows}) >= 4
    assert all(row["name"].startswith("Synthetic") for row in rows)
    assert entreval.read_table(tmp_path / "a" / "indicators.csv")["I21"].skew() > 1
    assert "Synthetic data" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing"], "No such file"),
        ([".", "--draws", "-1"], "--draws"),
        ([".", "--language", "fr"], "fr"),
    ],
)
def test_bad_usage_ends_with_status_2(tmp_path, run, arguments, message):
    assert message in run("evaluate", *arguments, "--out", tmp_path / "out", status=2).stderr


def test_messages_come_in_chinese_on_request(tmp_path, run):
    study = write_study(tmp_path, indicators="institution,a,b\nU1,x,1")
    assert "不是数字" in run("check", study, "--language", "zh", status=2).stderr


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "entreval_services", "--help"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "evaluate" in shown.stdout
    imported = {line.split("|")[-1].strip() for line in shown.stderr.splitlines()}
    assert not imported & {"numpy", "pandas", "pydantic", "flask", "rich", "sqlalchemy"}


def test_file_names_are_safe_and_distinct():
    names = [
        "../x",
        "..",
        "a/b",
        "a_b",
        "a\\b",
        "CON",
        "nul.txt",
        "=1+1",
        "<b>",
        "x" * 300,
        "x" * 301,
        "a.",
    ]
    stems = [file_stem(name) for name in names]
    assert len(set(stems)) == len(names)
    assert all(
        len(stem) < 60 and stem[0] not in ".-" and not set(stem) & set('/\\<>:"=') for stem in stems
    )
    assert [file_stem(name) for name in ("IR-E-U-0456", "甲大学")] == ["IR-E-U-0456", "甲大学"]
