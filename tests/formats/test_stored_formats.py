"""What each release stored still opens, and gives the figures that it gave then.

If a test here fails, mend the code that reads the format. Never make the sample again.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from entreval_jobs.kinds import kind_summaries, load_kind
from tests.formats.make_sample import MODELS, prediction_name
from tests.service.servers import EMBEDDED, expect, running
from tests.studies import read_rows, set_figure

SAMPLES = sorted(Path(__file__).parent.glob("release-*.zip"))


@pytest.fixture(scope="module", params=SAMPLES, ids=lambda path: path.stem)
def stored(request, tmp_path_factory):
    shutil.unpack_archive(request.param, folder := tmp_path_factory.mktemp("stored"))
    return folder


def assert_same_figures(now, then, leaving=()):
    """A later release may add columns, and another processor may round differently."""
    expected = pd.read_csv(then).drop(columns=list(leaving))
    assert len(expected)
    pd.testing.assert_frame_equal(pd.read_csv(now)[expected.columns], expected, atol=1e-3)


def test_there_is_a_sample_of_every_kind_of_model():
    assert SAMPLES
    with_models = {kind for kind in kind_summaries() if load_kind(kind).predict}
    assert with_models == {Path(result).name for result in MODELS}


@pytest.mark.parametrize("result", MODELS)
def test_a_stored_model_predicts_what_it_did(stored, run, tmp_path, result):
    run("predict", stored / result, stored / "new" / MODELS[result], "--out", tmp_path / "p.csv")
    assert_same_figures(tmp_path / "p.csv", stored / prediction_name(result))


@pytest.mark.parametrize("study", ["province/snapshot.zip", "study"])
def test_a_stored_snapshot_or_study_scores_as_it_did(stored, run, tmp_path, study):
    run("evaluate", stored / study, "--draws", 100, "--out", tmp_path)
    then = stored / "province"
    assert_same_figures(tmp_path / "scores.csv", then / "scores.csv", ["rank_low", "rank_high"])
    for name in ("weights.csv", "points.csv", "memberships.csv", "trend.csv"):
        assert_same_figures(tmp_path / name, then / name)


def test_a_stored_edition_replays_and_a_stored_draft_can_replace_it(stored, run, tmp_path):
    run("replay", stored / "edition")
    replacing = ["--replaces", stored / "edition", "--reason", "again"]
    run("publish", stored / "province", "--out", tmp_path / "next", *replacing)
    first = hashlib.sha256((stored / "edition" / "edition.json").read_bytes()).hexdigest()
    assert json.loads((tmp_path / "next" / "edition.json").read_bytes())["replaces"] == first


def test_a_stored_edition_is_compared_with_a_new_draft(stored, run, tmp_path):
    study = shutil.copytree(stored / "study", tmp_path / "study")
    set_figure(study, "SYN001", "I21", "0")
    run("evaluate", study, "--draws", 0, "--out", tmp_path / "draft")
    run("diff", stored / "edition", tmp_path / "draft", "--out", tmp_path / "changes.csv")
    changes = pd.read_csv(tmp_path / "changes.csv", index_col="institution")
    published = {
        row["institution"]: row["score"] for row in read_rows(stored / "edition/scores.csv")
    }
    assert changes["score_before"].to_dict() == pytest.approx(
        {code: float(score) for code, score in published.items()}, abs=0.01
    )
    assert changes.index[changes["change"] != 0].tolist() == ["SYN001"]


@pytest.fixture(scope="module")
def api(stored):
    with running([], **EMBEDDED) as server:
        shutil.copytree(stored / "data", server.data)
        server.start("api")
        yield server.client()


@pytest.fixture(scope="module")
def said(stored):
    return json.loads((stored / "answers.json").read_bytes())


def within(now, then):
    """`now` without the fields that were added since `then`."""
    if isinstance(then, dict):
        return {name: within(now[name], value) for name, value in then.items()}
    if isinstance(then, list):
        return [within(*pair) for pair in zip(now, then, strict=True)]
    return now


def test_a_stored_data_folder_answers_as_it_did(api, said):
    for path, then in said["answers"].items():
        assert within(expect(api.get(path)), then) == then, path


def test_a_stored_return_joins_a_new_job_which_matches_the_stored_edition(api, said):
    ids = said["ids"]
    job = api.submit("evaluate", study=ids["datasets"], draws=50)
    # 60% of a out of 100, and 40% of b out of 10. First's 50 and 5 came in its return.
    assert {s["name"]: s["score"] for s in api.result(job)["scores"]} == {"First": 50, "Second": 56}
    expect(api.get(f"/editions/{ids['editions']}/replay"))
    changes = expect(api.get("/diff", params={"before": ids["editions"], "after": job["id"]}))
    assert [row["change"] for row in changes["scores"]] == [0, 0]


def test_a_stored_schedule_resumes(api, said):
    path = f"/schedules/{said['ids']['schedules']}"
    resumed = expect(api.post(f"{path}/resume"))
    expect(api.post(f"{path}/pause"))
    assert "-09-01T06:00" in resumed["next_runs"][0]
