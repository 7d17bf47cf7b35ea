import hashlib
import json

import pytest

from tests.studies import INDICATORS, write_study


@pytest.fixture
def edition(tmp_path, run):
    run("evaluate", write_study(tmp_path / "study"), "--out", tmp_path / "draft", "--draws", 50)
    run("publish", tmp_path / "draft", "--out", tmp_path / "first")
    return tmp_path / "first"


def test_an_edition_is_hashed_and_replays(edition, run):
    listed = json.loads((edition / "edition.json").read_bytes())["files"]
    assert (
        listed["scores.csv"]["sha256"]
        == hashlib.sha256((edition / "scores.csv").read_bytes()).hexdigest()
    )
    assert listed["profiles/U1.json"]["owner"] == "U1"
    shown = run("replay", edition).stdout
    assert "all 3 scores replay" in shown
    assert hashlib.sha256((edition / "edition.json").read_bytes()).hexdigest() in shown


def test_an_edition_is_never_written_over_and_a_change_to_it_is_found(edition, tmp_path, run):
    assert "never changes" in run("evaluate", tmp_path / "study", "--out", edition, status=2).stderr
    run("publish", tmp_path / "draft", "--out", edition, status=2)
    (edition / "points.csv").chmod(0o600)
    (edition / "points.csv").write_text("edited")
    assert "changed since publication: points.csv" in run("replay", edition, status=2).stderr


def test_a_draft_whose_scores_were_edited_is_not_published(edition, tmp_path, run):
    path = tmp_path / "draft" / "scores.csv"
    path.write_bytes(path.read_bytes().replace(b"56.00", b"66.00"))
    assert (
        "does not give these scores"
        in run("publish", path.parent, "--out", tmp_path / "x", status=2).stderr
    )
    assert not (tmp_path / "x").exists()


def test_a_correction_names_what_it_replaces(edition, tmp_path, run):
    write_study(tmp_path / "study", indicators=INDICATORS.replace("U1,50", "U1,60"))
    run("evaluate", tmp_path / "study", "--out", tmp_path / "draft")
    run(
        "publish",
        tmp_path / "draft",
        "--out",
        tmp_path / "second",
        "--replaces",
        edition,
        "--reason",
        "Appeal",
    )
    manifest = json.loads((tmp_path / "second" / "edition.json").read_bytes())
    assert (
        manifest["replaces"] == hashlib.sha256((edition / "edition.json").read_bytes()).hexdigest()
    )
    assert "Scores changed: 1." in run("diff", edition, tmp_path / "second").stdout


def test_scores_that_a_spreadsheet_saved_again_are_refused_by_name(edition, tmp_path, run):
    (tmp_path / "draft" / "scores.csv").write_bytes("院校,得分\r\n甲,1,2\r\n".encode("gbk"))
    refused = run("publish", tmp_path / "draft", "--out", tmp_path / "x", status=2)
    assert "scores.csv: Its snapshot does not give these scores" in refused.stderr


@pytest.mark.parametrize(
    "tables",
    [
        {"indicators": "institution,a,b\nU1,50,5\nU2,,"},
        {"indicators": "institution,year,a,b\nU1,2025,50,5\nU2,2024,80,2"},
        {"indicators": "institution,a\nU1,50\nU2,80", "reviews": "institution,code,grade\nU1,b,4"},
        {"indicators": "institution,a\nU1,50\nU2,80", "survey": "institution,b\nU1,5"},
    ],
    ids=["blank", "absent", "reviews", "survey"],
)
def test_an_institutions_missing_data_is_published_only_when_accepted(tmp_path, run, tables):
    study = write_study(tmp_path / "s", **tables)
    run("evaluate", study, "--out", tmp_path / "draft", "--draws", 0)
    publish = ("publish", tmp_path / "draft", "--out", tmp_path / "edition")
    assert "go ungraded: U2." in run(*publish, status=2).stderr
    assert not (tmp_path / "edition").exists()
    run(*publish, "--accept-missing")
    run("replay", tmp_path / "edition")
