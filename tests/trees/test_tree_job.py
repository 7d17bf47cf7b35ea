import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from entreval import C45Classifier, InputError
from entreval.trees import analysis
from entreval_jobs.kinds.tree import KIND, TreeParams
from entreval_jobs.local import run_job
from entreval_jobs.reports.document import Chart, Facts, Note, Table, Text
from entreval_jobs.reports.separation import separation_blocks
from tests.trees.tables import students


@pytest.fixture
def learn(tmp_path):
    def learn(frame, target="result", **options):
        frame.to_csv(tmp_path / "table.csv", index=False)
        params = TreeParams(table=tmp_path / "table.csv", target=target, **options)
        return run_job("tree", params, tmp_path / "out", workers=1)

    return learn


def text(folder, name):
    return (folder / "out" / name).read_text(encoding="utf-8-sig")


def test_the_weather_example_gives_quinlans_figures(run, shared, tmp_path):
    table = shared / "data" / "arff" / "weather.nominal.arff"
    options = ["--target", "PLAY", "--compare", "--exact-counts"]
    said = run("tree", table, *options, "--out", tmp_path / "out").stdout
    assert "against 64.3% for the majority class" in said
    assert "outlook = overcast: yes (4)" in text(tmp_path, "tree.txt")
    assert "if outlook is overcast, then play is yes." in text(tmp_path, "rules.txt")
    # The textbook figures for outlook, temperature, humidity and windy.
    statistics = pd.read_csv(tmp_path / "out" / "attributes.csv")
    np.testing.assert_allclose(statistics.gain, [0.247, 0.029, 0.152, 0.048], atol=1e-3)
    np.testing.assert_allclose(statistics.split_information, [1.577, 1.557, 1, 0.985], atol=1e-3)
    np.testing.assert_allclose(statistics.gain_ratio, [0.157, 0.019, 0.152, 0.049], atol=1e-3)
    # Equation 25 by hand, for windy: (45/98 - 3/7) / (24/49).
    assert (statistics.log_free[3], statistics.log_free_m[3]) == pytest.approx((1 / 16, 1 / 8))
    result = json.loads(text(tmp_path, "result.json"))
    assert len({row["criterion"] for row in result["comparison"]}) == 4
    assert [sum(row) for row in result["confusion"]] == [9, 5]
    assert {rule["if"]: rule["rows"] for rule in result["rules"]}["outlook is overcast"] == 4
    noted = run("tree", table, "--target", "play", "--out", tmp_path / "out").stderr
    assert "--exact-counts" in noted
    rules = json.loads(text(tmp_path, "result.json"))["rules"]
    assert all(rule["rows"] is None for rule in rules), "each covers under ten rows"


@pytest.mark.parametrize("engine", ["memory", "local"])
def test_the_saved_model_predicts_as_the_classifier_does(learn, tmp_path, engine):
    frame, new = students(2000).drop(columns="town"), students(300, seed=1)
    result = learn(frame.assign(student=np.arange(2000) + 7), engine=engine)
    assert (result["dropped_rows"], result["left_out"]) == (frame.result.isna().sum(), ["student"])
    new.loc[0, "major"] = "unseen"
    new[new.columns[::-1]].assign(student="007").to_csv(tmp_path / "new.csv", index=False)
    found = KIND.predict(tmp_path / "out", tmp_path / "new.csv")
    expected = C45Classifier().fit(frame.drop(columns="result"), frame.result)
    np.testing.assert_allclose(found.filter(like="prob"), expected.predict_proba(new), atol=1e-6)
    assert found.prediction.tolist() == expected.predict(new).tolist()
    assert set(found.student) == {"007"}
    new[:1].drop(columns="q1").assign(hours="x").to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(InputError, match=r"(?s)row 2, column hours.*No column is headed “q1”"):
        KIND.predict(tmp_path / "out", tmp_path / "new.csv")


@pytest.mark.parametrize("engine", ["memory", "local"])
def test_no_text_file_gives_the_results_of_fewer_than_ten_students(learn, tmp_path, engine):
    groups = {("north", "pass"): 40, ("south", "pass"): 12, ("isle", "fail"): 7}
    rows = [group for group, size in groups.items() for _ in range(size)]
    learn(pd.DataFrame(rows, columns=["home", "result"]), engine=engine)
    assert text(tmp_path, "tree.txt").splitlines()[:2] == [
        "home = isle: fail (<10)",
        "home = north: pass (40)",
    ]
    assert "then result is fail.\n    It covers fewer than 10 rows." in text(tmp_path, "rules.txt")
    # Were the south listed, the isle's counts would follow from the totals.
    assert text(tmp_path, "counts.csv").splitlines()[1:] == [
        "home,north,fail,0",
        "home,north,pass,40",
        "home,(pooled),fail,7",
        "home,(pooled),pass,12",
    ]


def test_labels_that_are_noise_earn_no_held_out_accuracy(learn):
    frame = students(1500, missing=0).assign(result=np.random.default_rng(9).integers(0, 2, 1500))
    result = learn(frame, prune=False, nominal=["q1", "q2", "q3", "q4"], ignore=["town"])
    assert result["leaves"] > 20
    assert result["accuracy"] < 0.55
    assert "Do not rely on its rules" in result["notes"][-1]


@pytest.mark.parametrize(("refit", "every_row"), [(10**6, True), (10, False)])
def test_a_large_table_holds_rows_out_and_measures_rules_on_all(
    learn, monkeypatch, refit, every_row
):
    monkeypatch.setattr(analysis, "SAMPLE_ROWS", 2000)
    monkeypatch.setattr(analysis, "REFIT_ROWS", refit)
    frame = students(9000, missing=0)[["q1", "result"]]
    result = learn(frame, max_depth=1)
    held = result["validation"]["rows"]
    assert held == pytest.approx(900, rel=0.15)
    assert result["training_rows"] == (9000 if every_row else 9000 - held)
    assert sum(rule["rows"] for rule in result["rules"]) == 9000


@pytest.mark.parametrize("engine", ["memory", "local"])
@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1], "result": ["a"]},
        {"result": list("aab")},
        {"x": range(4), "result": "a"},
        {"x": [3] * 5, "empty": None, "result": list("aaabb")},
    ],
)
def test_nothing_to_learn_gives_one_leaf(learn, tmp_path, columns, engine):
    assert learn(pd.DataFrame(columns), engine=engine, compare=True)["leaves"] == 1
    assert set(KIND.predict(tmp_path / "out", tmp_path / "table.csv").prediction) == {"a"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "reslt"}, "No column is headed “reslt”.*result"),
        ({"target": "hours"}, "column hours: The target is continuous"),
        ({"target": "town"}, "too many different values"),
        ({"target": "blank"}, "No row has a value"),
        ({"ignore": ["result"]}, "cannot also be ignored"),
    ],
)
def test_a_bad_target_is_named(learn, options, message):
    with pytest.raises(InputError, match=message):
        learn(students(100).assign(blank=None), **options)


def test_a_word_among_numbers_is_an_error_unless_the_column_is_nominal(learn):
    frame = students(200, missing=0).astype({"q1": str})
    frame.loc[5, "q1"] = "about 3"
    with pytest.raises(InputError, match="row 7, column q1"):
        learn(frame)
    assert "q1" in learn(frame, nominal=["q1"], ignore=["hours"])["importance"]


def test_two_spellings_of_one_category_are_pointed_out(learn):
    result = learn(pd.DataFrame({"major": ["law", "LAW", "art"], "result": ["ok", "ok.", "no"]}))
    assert "“major”, “LAW” and “law”" in result["notes"][0]
    assert "“result”, “ok” and “ok.”" in result["notes"][1]


def test_each_university_gets_a_tree_of_its_own_rows_alone(learn, tmp_path):
    answers = np.tile([1, 2, 3, 4], 10)
    frame = pd.concat(
        pd.DataFrame({"institution": name, "q": q, "club": f"{name}-club", "result": result})
        for name, q, result in [
            ("north", answers, np.where(answers > 2, "pass", "fail")),
            ("south", answers, np.where(answers > 2, "fail", "merit")),
            ("tiny", [1, 2], "pass"),
            ("typo", ["two", *answers], "pass"),
        ]
    )
    result = learn(frame, by="institution")
    assert (result["status"], list(result["set_aside"])) == ("partial", ["tiny", "typo"])
    assert [own["accuracy"] for own in result["universities"]] == [1, 1]
    for name in result["files"]:
        if name.startswith("universities/north/") and not name.endswith(".npz"):
            assert "south" not in text(tmp_path, name)
            assert "merit" not in text(tmp_path, name)
    (tmp_path / "new.csv").write_text("institution,q,club\nnorth,1,\nsouth,1,\nelse,1,\n")
    found = KIND.predict(tmp_path / "out", tmp_path / "new.csv")
    assert found.prediction.tolist()[:2] == ["fail", "merit"]
    assert found.tree.tolist() == ["own", "own", "pooled"]


@pytest.mark.parametrize("engine", ["memory", "local"])
def test_numbered_or_repeated_identifiers_enter_no_rule(learn, tmp_path, engine):
    row = np.arange(120)
    identifiers = {
        "Student No.": 20230000 + row,
        "序号": row,
        "3、您的手机号：": ["无", *(13800000000 + row[1:])],
        "姓名": [f"person{n // 10}" for n in row],
    }
    others = {"student": ["yes", "no"] * 60, "result": np.where(row < 60, "pass", "fail")}
    result = learn(pd.DataFrame(identifiers | others), engine=engine)
    assert (result["left_out"], result["leaves"]) == (list(identifiers), 1)
    assert set(pd.read_csv(tmp_path / "out" / "counts.csv").attribute) == {"student"}
    with pytest.warns(UserWarning, match="left out as an identifier"):
        tree = C45Classifier().fit(pd.DataFrame(identifiers), others["result"])
    assert (tree.left_out_, tree.get_n_leaves()) == (list(identifiers), 1)


def test_the_row_numbers_that_pandas_writes_enter_no_rule(run, tmp_path):
    pd.DataFrame({"q": [1, 2] * 20, "result": sorted("ab" * 20)}).to_csv(tmp_path / "table.csv")
    run("tree", tmp_path / "table.csv", "--target", "result", "--out", tmp_path / "out")
    assert text(tmp_path, "tree.txt") == "result: a (40/20)\n"


@pytest.fixture
def two_universities():
    q = np.tile([1, 2, 3, 4], 10)
    contact = [f"p{n}@example.org" if n % 20 < 8 else "" for n in range(40)]
    columns = {"institution": np.repeat(["north", "south"], 20), "q": q, "contact": contact}
    return pd.DataFrame(columns | {"result": np.where(q > 2, "pass", "fail")})


def test_an_identifier_stays_out_of_each_universitys_files(learn, tmp_path, two_universities):
    result = learn(two_universities, by="institution")
    assert result["left_out"] == ["contact"]
    for name in result["files"]:
        assert b"example.org" not in (tmp_path / "out" / name).read_bytes()


def test_a_lone_remark_is_in_no_file(learn, tmp_path, two_universities):
    result = learn(two_universities.assign(remark=["I am the twin from the isle", *[""] * 39]))
    assert result["left_out"] == ["contact"]
    for name in result["files"]:
        assert b"the twin" not in (tmp_path / "out" / name).read_bytes()


def test_a_table_with_no_university_column_can_be_predicted(learn, tmp_path, two_universities):
    learn(two_universities, by="institution")
    (tmp_path / "new.csv").write_text("q\n1\n4\n")
    assert KIND.predict(tmp_path / "out", tmp_path / "new.csv").tree.tolist() == ["pooled"] * 2
    own = tmp_path / "out" / "universities" / "north"
    assert KIND.predict(own, tmp_path / "new.csv").prediction.tolist() == ["fail", "pass"]
    files = json.loads((own / "result.json").read_text(encoding="utf-8"))["files"]
    assert files == sorted(path.name for path in own.iterdir())


def test_splitting_by_student_is_refused(learn, two_universities):
    with pytest.raises(InputError, match="column student: No value of it has 10 rows"):
        learn(two_universities.assign(student=range(40)), by="student")


def test_a_prediction_names_the_categories_that_are_new(learn, tmp_path):
    learn(pd.DataFrame({"major": ["law", "art"] * 5, "result": ["a", "b"] * 5}))
    (tmp_path / "new.csv").write_text("id,major\n1,LAW\n2,法学\n3,\n4,?\n", encoding="utf-8")
    found = KIND.predict(tmp_path / "out", tmp_path / "new.csv")
    assert found.unseen.tolist() == ["", "major", "", ""]


@pytest.mark.parametrize("engine", ["memory", "local"])
@pytest.mark.parametrize("edge", [3.3, 3.4])  # single precision rounds one down, and one up
def test_a_value_on_the_threshold_keeps_its_side_in_either_precision(tmp_path, engine, edge):
    frame = pd.DataFrame({"gpa": [edge, 3.5] * 5, "result": ["low", "high"] * 5})
    frame.to_csv(tmp_path / "double.csv", index=False)
    frame.astype({"gpa": "float32"}).to_parquet(tmp_path / "single.parquet")
    params = TreeParams(table=tmp_path / "single.parquet", target="result", engine=engine)
    run_job("tree", params, tmp_path / "out", workers=1)
    assert f"gpa <= {edge}: low" in text(tmp_path, "tree.txt")
    for name in ("double.csv", "single.parquet"):
        found = KIND.predict(tmp_path / "out", tmp_path / name)
        assert found.prediction.tolist() == frame.result.tolist()
    tree = C45Classifier().fit(frame[["gpa"]], frame.result)
    for kind in ("float32", "Float32"):
        assert tree.score(frame[["gpa"]].astype(kind), frame.result) == 1


def test_users_text_stays_text_in_chinese_reports_and_drawings(learn, tmp_path):
    kinds = ["<script>{x}", "=1+1"] * 20
    learn(pd.DataFrame({"<b>系": kinds, "result": kinds}), language="zh")
    assert "<script>" not in text(tmp_path, "report.html")
    assert "如果<b>系为 =1+1" in text(tmp_path, "rules.txt")
    assert "'=1+1" in text(tmp_path, "counts.csv")
    assert "= <script>{x}" in ElementTree.fromstring(text(tmp_path, "tree.svg")).itertext()


@pytest.fixture
def scores():
    values = np.random.default_rng(0).uniform(0, 100, (90, 3))
    return pd.DataFrame(values, columns=["Courses", "Mentors", "Funding"])


def test_the_indicator_behind_the_grades_is_found(scores):
    grades = pd.cut(scores.Mentors, [0, 50, 100], labels=["poor", "good"])
    blocks = {type(block): block for block in separation_blocks(scores, grades, 0)}
    assert all(row[0].startswith("Mentors is") for row in blocks[Table].rows[:-1])
    assert blocks[Facts].items[1][1] == f"{grades.value_counts(normalize=True).max():.0%}"
    assert "Mentors" in blocks[Chart].svg
    assert "scores from 0 to 100, not the figures reported" in blocks[Text].text


def test_grades_that_nothing_separates_get_no_rules(scores):
    kinds = [type(block) for block in separation_blocks(scores, pd.Series(list("ab") * 45), 0)]
    assert Note in kinds
    assert Table not in kinds


def test_too_few_institutions_or_grades_get_no_section(scores):
    assert separation_blocks(scores[:28], pd.Series(list("ab") * 14), 0) == []
    assert separation_blocks(scores, pd.Series(["a"] * 86 + ["b"] * 4), 0) == []
