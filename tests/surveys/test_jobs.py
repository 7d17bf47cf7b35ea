"""The quality and mentality jobs, from a file to their results."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from sklearn.metrics import roc_auc_score

from benchmarks.synthetic_survey import MENTALITY, survey
from entreval.errors import InputError
from entreval_jobs.execution import execute, list_tasks
from entreval_jobs.folders import FolderFiles, move
from entreval_jobs.kinds import load_kind
from entreval_jobs.unit import Workspace
from entreval_services.cli import cli
from tests.models import without_hash

KINDS = ["quality", "mentality"]
SMALL = survey(2, 60)
MINDS = survey(2, 60, sizes=MENTALITY, prefix="M")


def questionnaire(kind, universities, students, seed=0):
    own = {"sizes": MENTALITY, "prefix": "M"} if kind == "mentality" else {}
    return survey(universities, students, seed, **own)


@pytest.fixture(scope="module", params=KINDS)
def province(request, job):
    """U001 has 9 respondents, U002 has 40, U003 has one class and U004 an unreadable cell."""
    rows = questionnaire(request.param, 6, 250).astype(object)
    rows = rows.drop([*range(9, 250), *range(290, 500)])
    rows.loc[rows["institution"] == "U003", "outcome"] = 0
    rows.loc[800, rows.columns[4]] = "banana"
    return job(request.param, rows, target="outcome")


def test_a_university_with_a_bad_cell_is_set_aside_and_the_rest_go_on(province):
    assert province.result["status"] == "partial"
    assert list(province.result["set_aside"]) == ["U004"]
    assert "banana" in province.result["set_aside"]["U004"]
    assert province.result["province"]["respondents"] == 40 + 3 * 250
    assert len(province.table("respondents.csv")) == 9 + 40 + 3 * 250
    assert not (province.out / "universities/U004").exists()


def test_a_group_under_ten_is_suppressed_everywhere(province):
    row = province.table("scores.csv").set_index("institution").loc["U001"]
    assert row.dropna().index.tolist() == ["note"]
    for name in ("screening.csv", "reliability.csv", "items.csv"):
        assert "U001" not in province.text(name)
    own = json.loads(province.text("universities/U001/findings.json"))
    assert set(own) == {"format", "kind", "institution", "suppressed"}


def figures(ran, name):
    return json.loads(ran.text(name), parse_float=lambda text: round(float(text), 8))


@pytest.mark.parametrize("kind", KINDS)
def test_no_figure_of_the_province_depends_on_a_withheld_university(job, kind):
    rows = questionnaire(kind, 7, 20)
    rows = pd.concat([rows.assign(wave="pre")[::2], rows.assign(wave="post")[14:]])
    ran, without = (
        job(kind, each, target="outcome") for each in (rows, rows.query("institution != 'U001'"))
    )
    assert "U001" in ran.text("scores.csv")
    assert figures(ran, "result.json")["province"] == figures(without, "result.json")["province"]
    own = "universities/U002/findings.json"
    assert figures(ran, own) == figures(without, own)
    for name in ("items.csv", "change.csv"):
        assert ran.text(name) == without.text(name)
    assert "by subtraction" in ran.text("report.html")


def test_withheld_universities_count_when_together_they_have_ten(job):
    rows = questionnaire("mentality", 3, 20).drop([*range(15), *range(20, 35)])
    assert job("mentality", rows).result["province"]["respondents"] == 30


def test_a_topic_or_wave_that_few_of_one_university_answered_is_not_in_the_provinces_mean(job):
    rows = MINDS.astype(object)
    rows.loc[4:59, "M1":"M5"] = ""
    found = job("mentality", rows, before=MINDS[55:])
    province, other = found.result["province"], found.table("scores.csv").set_index("institution")
    topic = province["scores"][1]
    assert topic["score"] == other.loc["U002", topic["name"]]
    assert province["items"][0]["mean"] == pytest.approx(25 * (MINDS["M1"][60:].mean() - 1))
    assert {each["before_count"] for each in province["change"]} == {60}


def test_a_survey_too_small_for_a_model_gets_its_profiles_or_advice(job):
    ran = job("mentality", MINDS[:20], target="outcome")
    assert ran.text("scores.csv") == job("mentality", MINDS[:20]).text("scores.csv")
    assert "No model was fitted" in ran.text("report.html")
    with pytest.raises(InputError, match=r"needs 30 responses.*run mentality"):
        job("quality", SMALL[:20], target="outcome")


def test_a_sample_too_small_for_the_forests_has_no_tqe_in_its_headline(job):
    ran = job("quality", SMALL[:45], target="outcome")
    assert ran.result["headline"][0].endswith("45 respondents are too few for the forests")
    for name in ("report.html", "universities/U001/report.html"):
        assert "too small for the forests" in ran.text(name)
        assert "found nothing" not in ran.text(name)


def test_too_few_answers_or_one_class_get_the_pooled_model_and_a_note(province):
    scores = province.table("scores.csv").set_index("institution")
    for name, note in {"U002": "Too few answers", "U003": "outcomes are alike"}.items():
        assert note in scores.loc[name, "note"]
        assert scores.loc[name, "rank"] > 0
        assert not (province.out / "universities" / name / "model.json").exists()
    assert (province.out / "universities/U005/model.npz").exists()


def test_a_universitys_score_is_its_students_mean_with_a_t_interval(province):
    whole = province.result["province"]["scores"][0]["name"]
    students = province.table("respondents.csv").query("institution == 'U005'")[whole]
    scores = province.table("scores.csv").set_index("institution")
    expected = (students.mean(), *stats.ttest_1samp(students, 0).confidence_interval())
    found = scores.loc["U005", [whole, f"{whole}_low", f"{whole}_high"]].tolist()
    assert found == pytest.approx(expected, abs=0.011)
    assert scores["rank"].dropna().to_dict() == {"U006": 1, "U005": 2, "U003": 3, "U002": 4}


def test_a_universitys_files_hold_nothing_of_anothers(province):
    for file in (province.out / "universities/U005").iterdir():
        assert not any(name in file.read_bytes() for name in (b"U002", b"U003", b"U006"))
    own = json.loads(province.text("universities/U005/findings.json"))
    assert {entry["province"] for entry in own["scores"]} == {None}


def test_the_saved_models_predict_new_answers(province, saved):
    fresh = questionnaire(province.result["kind"], 6, 300, seed=1)
    found = province.predict(saved(fresh.drop(columns="outcome").iloc[:, ::-1]))
    column = "tqe" if "tqe" in found else "probability"
    assert found["student"].tolist() == fresh["student"].tolist()
    assert roc_auc_score(fresh["outcome"], found[column]) > 0.76
    own = found[f"own_{column}"].dropna()
    assert set(found.loc[own.index, "institution"]) == {"U005", "U006"}
    assert roc_auc_score(fresh["outcome"][own.index], own) > 0.7


def test_a_damaged_model_is_refused(province, saved, tmp_path):
    kind, folder = province.result["kind"], shutil.copytree(province.out, tmp_path / "out")
    with np.load(folder / "model.npz") as stored:
        arrays = dict(stored)
    np.savez(folder / "model.npz", **arrays | {"logit": np.ones(2), "weights": np.ones(2)})
    with pytest.raises(InputError, match="not a whole saved model"):
        load_kind(kind).predict(folder, saved(questionnaire(kind, 1, 5)))
    without_hash(folder / "model.json")
    with pytest.raises(InputError, match="not a whole saved model"):
        load_kind(kind).predict(folder, saved(questionnaire(kind, 1, 5)))


def test_the_report_has_charts_and_every_method(province):
    methods = {"quality": ["indices", "logit"], "mentality": ["ga-bp", "bp", "logit"]}
    metrics = province.table("metrics.csv").query("institution == 'All respondents'")
    assert metrics["method"].tolist() == methods[province.result["kind"]]
    assert province.text("report.html").count("<figure>") >= 2


@pytest.mark.parametrize("kind", KINDS)
def test_on_shuffled_labels_the_report_says_that_the_model_found_nothing(job, kind):
    rows = questionnaire(kind, 6, 90)
    ran = job(
        kind,
        rows.assign(outcome=np.random.default_rng(0).permutation(rows["outcome"])),
        target="outcome",
    )
    assert ran.table("metrics.csv")["auc"].between(0.42, 0.58).all()
    for name in ("report.html", "universities/U001/report.html"):
        assert "The model found nothing" in ran.text(name)
    assert ran.table("scores.csv")["rank"].isna().all() == (kind == "quality")


@pytest.mark.parametrize("kind", KINDS)
def test_responses_sent_three_times_do_not_flatter_a_model(job, kind):
    rows = questionnaire(kind, 1, 250).drop(columns=["institution", "student"])
    rows["outcome"] = np.random.default_rng(0).permutation(rows["outcome"])
    assert (
        job(kind, pd.concat([rows] * 3), target="outcome").table("metrics.csv")["auc"].max() < 0.6
    )


def test_names_that_differ_only_in_case_are_refused(job):
    with pytest.raises(InputError, match=r"row 62.*“u001” differs from “U001”"):
        job("mentality", MINDS.replace({"institution": {"U002": "u001"}}))


def test_nobody_is_ranked_on_a_topic_that_predicts_nothing(job):
    rows = survey(3, 150)
    rows[["X6", "X7"]] = np.random.default_rng(0).integers(1, 6, (450, 2))
    scores = job("quality", rows, target="outcome").table("scores.csv")
    assert scores["Training and skills_rank"].isna().all()
    assert scores["Teachers_rank"].notna().all()


def test_the_order_of_rows_changes_no_figure(job):
    first, second = (job("quality", rows, target="outcome") for rows in (SMALL, SMALL[::-1]))
    for name in ("scores.csv", "metrics.csv", "items.csv"):
        assert first.text(name) == second.text(name)


def test_the_factors_weigh_as_in_the_papers_table(job):
    rows = MINDS.assign(**dict.fromkeys(MINDS.filter(like="M"), 1)).assign(M1=5, M23=3)
    ran = job("mentality", rows)
    row = ran.table("respondents.csv").iloc[0]
    assert row["score"] == pytest.approx(100 * (34 + 33 / 2) / 528, abs=0.005)
    assert row["Entrepreneurial expectations"] == pytest.approx(100 * 34 / 110, abs=0.005)
    assert row["grade"] == "very poor"
    assert not (ran.out / "metrics.csv").exists()


def test_the_papers_own_codes_run_across_the_sets(job):
    codes = [1, 6, 11, 16, 21, 2, 7, 12, 17, 3, 8, 13, 18, 22, 4, 9, 14, 19, 23, 5, 10, 15, 20]
    ran = job("mentality", MINDS.rename(columns={f"M{m}": f"F{f}" for m, f in enumerate(codes, 1)}))
    assert ran.text("scores.csv") == job("mentality", MINDS).text("scores.csv")
    assert "F6 = M2 Interest" in ran.text("report.html")


def test_the_papers_experiment_says_that_its_labels_are_derived(job):
    ran = job("mentality", MINDS, compare=True)
    assert "labels are derived" in ran.text("report.html")
    assert ran.table("metrics.csv")["auc"].min() > 0.95


def test_careless_responses_are_counted_and_dropped_only_on_request(job):
    rows = MINDS.assign(duration=[10] * 2 + [300] * 118)
    rows.loc[3:5, "M1":"M23"], rows.loc[70, "student"] = 4, rows.loc[69, "student"]
    kept = job("mentality", rows, reverse=["M2"])
    counts = kept.table("screening.csv").set_index("institution")
    assert counts.loc["U001"].tolist() == [60, 3, 2, 0, 0]
    assert counts.loc["U002"].tolist() == [60, 0, 0, 1, 0]
    assert len(kept.table("respondents.csv")) == 120
    dropped = job("mentality", rows, drop=["straight-lining", "duplicates"])
    assert len(dropped.table("respondents.csv")) == 116


def test_a_reversed_item_is_pointed_out_and_can_be_turned(job):
    turned = MINDS.assign(M7=6 - MINDS["M7"])
    assert "may need --reverse: M7." in job("mentality", turned).text("report.html")
    mended = job("mentality", turned, reverse=["M7"])
    assert mended.text("scores.csv") == job("mentality", MINDS).text("scores.csv")


def test_before_and_after_from_one_file_or_two(job):
    before = MINDS.assign(M1=np.maximum(MINDS["M1"] - 1, 1))
    both = pd.concat([before.assign(wave="前测"), MINDS.assign(wave="后测")])
    one, two = job("mentality", both), job("mentality", MINDS, before=before[::-1])
    first = one.table("change.csv").iloc[0]
    assert (first["paired"], first["after_count"]) == (True, 120)
    assert first["change"] == pytest.approx((MINDS["M1"] > 1).mean() / 5, abs=1e-4)
    assert one.text("change.csv") == two.text("change.csv")
    assert one.text("scores.csv") == job("mentality", MINDS).text("scores.csv")
    anonymous = job("mentality", both.drop(columns="student")).table("change.csv")
    assert not anonymous["paired"].any()


@pytest.mark.parametrize("sevens", [["U001"], ["U002", "U003"]])
def test_a_university_on_another_scale_is_set_aside(job, sevens):
    rows = questionnaire("mentality", 3, 30)
    rows.loc[rows["institution"].isin(sevens), "M1":"M23"] += 2
    assert list(job("mentality", rows).result["set_aside"]) == ["U001"]


def test_a_fault_in_every_university_fails_the_job_and_names_the_label(job):
    with pytest.raises(InputError, match="“super”"):
        job("mentality", MINDS.assign(M4="super"))


def test_a_fault_that_leaves_too_few_for_a_model_is_named(job):
    rows = SMALL[:70].astype(object)
    rows.loc[0, "X1"] = "banana"
    with pytest.raises(InputError, match=r"(?s)A model needs.*row 2.*banana"):
        job("quality", rows, target="outcome")


def test_rows_without_a_university_an_answer_or_an_outcome(job):
    rows = SMALL.astype(object)
    rows.loc[0, "institution"], rows.loc[1, "X1":"X17"], rows.loc[2:4, "outcome"] = "", "", ""
    ran = job("quality", rows, target="outcome")
    assert ran.table("respondents.csv")["tqe"].count() == 118
    assert ran.table("metrics.csv")["rows"][0] == 115
    assert sum("left out" in note for note in ran.result["notes"]) == 2


MEAN = SMALL.loc[:, "X1":"X5"].mean(axis=1)


@pytest.mark.parametrize(
    ("outcome", "named"),
    [
        (SMALL["X9"] * 20, "X9"),
        (SMALL["X9"] >= 4, "X9"),
        (MEAN.round(1), "X1, X2, X3, X4, X5"),
        (MEAN.round(), "X1, X2, X3, X4, X5"),
        (MEAN > 3.3, "X1, X2, X3, X4, X5"),
        (SMALL["X2"] + 6 - SMALL["X8"] + SMALL["X16"], "X2, X8, X16"),
    ],
)
def test_an_item_that_is_the_outcome_in_disguise_is_refused(job, outcome, named):
    with pytest.raises(InputError, match=f"part of them: {named}\\. "):
        job("quality", SMALL.assign(outcome=outcome), target="outcome")


@pytest.mark.parametrize(
    ("topics", "message"),
    [
        ({"item": ["X1", "X100"], "topic": "A"}, "X100.*Did you mean"),
        ({"item": ["X1", "X2"], "topic": "rank_low"}, "Rename the topic"),
        ({"item": ["X1", "x1"], "topic": ["A", "B"]}, "row 3.*twice"),
        ({"item": ["X1", "X2"], "topic": "A", "weight": [1, -1]}, "row 3.*weight"),
    ],
)
def test_a_faulty_table_of_topics_is_refused(job, topics, message):
    with pytest.raises(InputError, match=message):
        job("mentality", SMALL, topics=pd.DataFrame(topics))


def test_users_text_stays_text(job):
    name, topic = "../=1+1<script>", "<img src=x>"
    rows = SMALL.replace({"institution": {"U001": name, "U002": "=2+2"}})
    topics = pd.DataFrame({"item": ["X1", "X11", "X2"], "topic": [topic, "B", topic]})
    ran = job("quality", rows, target="outcome", topics=topics)
    for page in ran.out.rglob("*.html"):
        assert "<script>" not in page.read_text(encoding="utf-8")
        assert topic not in page.read_text(encoding="utf-8").replace(f'aria-label="{topic}', "")
    assert "'=2+2" in ran.text("scores.csv")
    assert len(list((ran.out / "universities").iterdir())) == 2


@pytest.mark.parametrize("kind", KINDS)
def test_each_university_owns_its_folder(kind, saved, tmp_path):
    definition, files, owners = load_kind(kind), FolderFiles(tmp_path / "done"), {}
    params = definition.params(survey=saved(questionnaire(kind, 2, 40)), target="outcome")
    workspace = Workspace(files=files, asides={})
    for stage in definition.stages:
        for task in list_tasks(stage, params, workspace):
            written = execute(stage, params, task, workspace, tmp_path / "unit").files
            owners |= written
            for name in written:
                move(tmp_path / "unit" / name, files.root / name)
    for name, owner in owners.items():
        assert owner == (name.split("/")[1] if name.startswith("universities/") else None)
    assert "universities/U002/findings.json" in owners


def test_the_command_line_trains_and_predicts(saved, tmp_path):
    path, out, scored = map(str, (saved(SMALL), tmp_path / "out", tmp_path / "scored.csv"))
    options = ["--target", "outcome", "--drop", "speeding", "--skip", "9", "--language", "zh"]
    trained = CliRunner().invoke(cli, ["quality", path, "--out", out, *options])
    assert (trained.exit_code, "留出样本 AUC" in trained.stdout) == (0, True)
    assert CliRunner().invoke(cli, ["predict", out, path, "--out", scored]).exit_code == 0
    assert pd.read_csv(scored)["tqe"].between(0, 100).sum() == 120
