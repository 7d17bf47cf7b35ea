"""The cluster job, on attributes and on ratings, on every engine."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from entreval import InputError
from entreval.clusters import ratings as long_tables
from entreval.clusters.attributes import Encoder, summarise
from entreval.clusters.students import AttributeSpace
from entreval.errors import Place
from entreval.privacy import withheld
from entreval.tables.typed import table_of
from entreval_jobs.kinds.cluster import KIND, ClusterParams
from entreval_jobs.local import run_job
from tests.models import without_hash
from tests.spark_servers import local_spark  # noqa: F401


def students(count=600):
    """Three groups of unequal size, and each student's true group."""
    rng = np.random.default_rng(0)
    group = np.array([0, 0, 0, 1, 1, 2])[np.arange(count) % 6]
    frame = pd.DataFrame(
        {
            "student": [f"{at:06}" for at in range(count)],
            "remark": [f"Student {at}" for at in range(count)],
            "手机": rng.integers(13 * 10**9, 14 * 10**9, count),
            "major": np.array(["Law", "计算机", "<b>Art</b>"])[group],
            "age": (20 + 10 * group + rng.normal(size=count)).round(1),
            "hours": (50 - 20 * group + rng.normal(size=count)).round(1),
            "country": "CN",
        }
    )
    return frame, group


def ratings(count=300):
    """Each student rates 12 of their taste's 15 courses. The rows are shuffled."""
    rng = np.random.default_rng(0)
    student = np.arange(count).repeat(12)
    course = student % 3 * 15 + rng.random((count, 15)).argsort()[:, :12].ravel()
    frame = pd.DataFrame({"student": student, "course": course, "rating": 4 + course % 2})
    return frame.assign(course="C" + frame["course"].astype(str)).sample(frac=1, random_state=0)


def run(folder, frame, name="table.csv", out="out", **options):
    path = folder / name
    if name.endswith(".csv"):
        frame.to_csv(path, index=False)
    else:
        frame.to_parquet(path, index=False, row_group_size=5000)
    result = run_job("cluster", ClusterParams(table=path, **options), folder / out, workers=1)
    return result, written(folder / out / "clusters.csv")


def written(path):
    return pd.read_csv(path, dtype={"student": str})


def test_mixed_attributes_give_their_groups_with_true_profiles(tmp_path):
    frame, group = students()
    frame.loc[::50, "age"] = np.nan
    result, found = run(tmp_path, frame)
    assert found["student"].tolist() == frame["student"].tolist()
    assert found["cluster"].tolist() == (group + 1).tolist()
    profiles = written(tmp_path / "out/profiles.csv").set_index(["attribute", "cluster"])
    ages = frame.groupby(group)["age"].agg(["mean", "count"])
    np.testing.assert_allclose(profiles.loc["age"][["mean", "students"]], ages, atol=1e-3)
    assert "major is 计算机 for 100% (all students: 33%)" in result["profiles"][1]["traits"]
    assert [note.split(":")[0] for note in result["notes"]] == [
        "table.csv, column remark",
        "table.csv, column 手机",
        "table.csv, column country",
    ]
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert (report.count("<svg"), "<b>Art" in report) == (3, False)


def test_a_saved_model_assigns_the_same_clusters(tmp_path):
    frame, _group = students()
    _result, found = run(tmp_path, frame, clusters=3)
    new = tmp_path / "new.xlsx"
    frame.iloc[:, ::-1].assign(major=frame["major"].str.upper()).to_excel(new, index=False)
    pd.testing.assert_frame_equal(KIND.predict(tmp_path / "out", new), found, check_dtype=False)
    frame.drop(columns="age").to_excel(new, index=False)
    with pytest.raises(InputError, match="No column is headed “age”"):
        KIND.predict(tmp_path / "out", new)


def test_what_is_blank_or_unseen_takes_the_mean():
    known = pd.DataFrame({"age": [18.0, 22, 18, 22], "major": ["law", "Law", "Law", "7"]})
    table = table_of(known, Place())
    encoder = Encoder.from_summaries(summarise(table, table.columns), table)
    space = AttributeSpace(Encoder.from_json(json.loads(json.dumps(encoder.to_json()))), None)
    new = pd.DataFrame({"major": ["LAW", None, "music", "7.0"], "age": [24, np.nan, 20, 20]})
    expected = [[2, 1, 0], [0, 0.75, 0.25], [0, 0.75, 0.25], [0, 0, 1]]
    assert space.place(table_of(new, Place())).points.x.tolist() == expected


def test_long_numbers_under_any_header_are_no_attribute(tmp_path):
    frame, group = students(60)
    result, found = run(tmp_path, frame.rename(columns={"手机": "reach me at"}), clusters=3)
    assert "column reach me at: This column holds ids or phone numbers" in result["notes"][1]
    assert found["cluster"].tolist() == (group + 1).tolist()


def test_a_serial_number_is_no_attribute_and_a_code_can_be_nominal(tmp_path):
    frame = pd.DataFrame({"no": range(1, 61), "campus": [1, 2, 90] * 20})
    result, found = run(tmp_path, frame, nominal=("Campus",))
    assert "numbers the rows" in result["notes"][0]
    assert found["row"].tolist() == list(range(2, 62))
    assert adjusted_rand_score(frame["campus"], found["cluster"]) == 1


def test_no_figure_describes_fewer_than_ten_students(tmp_path):
    frame, _group = students()
    frame.loc[:2, ["major", "age", "hours"]] = ["Rare", 777.0, 888.0]
    frame.loc[6:8, "major"] = "Scarce"
    result, _found = run(tmp_path, frame, clusters=4)
    assert result["profiles"][3] == {"cluster": 4, "students": 3, "traits": []}
    assert written(tmp_path / "out/profiles.csv")["students"].min() >= 10
    centres = written(tmp_path / "out/centres.csv").set_index("cluster")
    assert centres.loc[4].isna().all()
    assert np.isnan(centres.loc[1, "major = Scarce"])


def two_groups(**columns):
    """300 young students and 100 old ones, whom age and hours alone tell apart."""
    ages = np.r_[np.tile([19, 20, 21], 100), np.tile([59, 61], 50)]
    return pd.DataFrame({"age": ages, "hours": 100 - ages, "term": ages // 2, **columns})


def described(folder, *index):
    profiles = written(folder / "out/profiles.csv").set_index(["cluster", *index]).sort_index()
    return profiles, written(folder / "out/centres.csv").set_index("cluster")


def test_a_clusters_size_less_its_shares_leaves_no_small_remainder(tmp_path):
    majors = ["Law"] * 200 + ["Art"] * 97 + ["Rare"] * 3 + ["Art"] * 96 + ["Law"] * 4
    result, _found = run(tmp_path, two_groups(major=majors), clusters=2)
    profiles, centres = described(tmp_path, "attribute")
    shown = profiles.xs("major", level="attribute")
    assert shown[["value", "students"]].to_numpy().tolist() == [["Law", 200]]
    assert centres.filter(like="major").notna().sum(axis=1).tolist() == [1, 1]
    assert centres.loc[2, "major = Rare"] == 0
    # The 4 who are withheld count as 5, as any number from 1 to 9 would; and the 193 as 195.
    assert shown.share_of_all[1] == pytest.approx(205 / 400, abs=1e-4)
    assert "major is Art for most (all students: 49%)" in result["profiles"][1]["traits"]


def test_published_figures_are_the_same_whichever_few_are_withheld(tmp_path):
    def published(few):
        frame = two_groups(major=["Law"] * 200 + ["Art"] * (200 - few) + ["Law"] * few)
        frame["married"] = (frame.major == "Law").astype(int)
        frame = frame.assign(**{f"age {n}": frame.age for n in range(6)})
        result, _found = run(tmp_path, frame, clusters=2)
        profiles, centres = described(tmp_path, "attribute")
        traits = [sorted(profile["traits"]) for profile in result["profiles"]]
        return profiles.to_csv(), centres.to_csv(), traits

    assert published(2) == published(7)


def test_the_mean_of_all_does_not_give_away_a_cluster_of_one(tmp_path):
    frame = two_groups()
    frame.loc[400] = [999, 999, 999]
    result, _found = run(tmp_path, frame, clusters=3)
    assert [profile["students"] for profile in result["profiles"]] == [300, 100, 1]
    assert described(tmp_path, "attribute")[0].mean_of_all[1, "age"] == 30


def test_the_few_who_skipped_or_disliked_a_course_cannot_be_counted(tmp_path):
    rows = [(at, f"{'AB'[at >= 60]}{n}", 1) for at in range(100) for n in range(6)]
    rows += [(at, "skipped", 1) for at in range(57)]
    rows += [(at, "disliked", int(at > 1)) for at in range(60)]
    frame = pd.DataFrame(rows, columns=["student", "course", "rating"])
    run(tmp_path, frame, clusters=2)
    profiles, centres = described(tmp_path, "course")
    assert (1, "skipped") not in profiles.index
    assert profiles.loc[(1, "disliked"), ["students", "mean", "contrast"]].isna().tolist() == [
        False,
        True,
        True,
    ]
    assert centres.loc[1, ["skipped", "disliked"]].isna().all()
    assert profiles.loc[(1, "A0"), ["share", "share_of_all", "mean"]].tolist() == [1, 0.6, 1]


@given(st.lists(st.integers(0, 25), min_size=1, max_size=6))
def test_what_is_withheld_of_a_total_is_nothing_or_enough_students(parts):
    parts, hidden = np.array(parts), withheld(parts)
    assert all(part == 0 or part >= 10 for part in parts[~hidden])
    assert parts[hidden].sum() in (0, parts.sum()) or parts[hidden].sum() >= 10
    assert (parts[hidden] >= 10).sum() <= 1


@pytest.mark.parametrize("bucket", [200, 10**6])
def test_ratings_cluster_by_taste_and_the_last_repeat_counts(tmp_path, monkeypatch, bucket):
    monkeypatch.setattr(long_tables, "BUCKET_ROWS", bucket)
    frame = ratings()
    result, found = run(tmp_path, pd.concat([frame[:500].assign(rating=1), frame]))
    found = found.set_index(found["student"].astype(int)).sort_index()
    assert adjusted_rand_score(np.arange(300) % 3, found["cluster"]) == 1
    matrix = frame.pivot_table("rating", "student", "course", fill_value=0)
    gaps = matrix - matrix.groupby(found["cluster"]).transform("mean")
    assert result["sse"] == pytest.approx((gaps**2).sum().sum())
    assert "500 rows repeat" in result["notes"][0]
    new = tmp_path / "new.csv"
    new.write_text("student,course,rating\n007,C16,4\n007,C17,5\n007,unheard of,5\n")
    predicted = KIND.predict(tmp_path / "out", new)
    assert predicted.iloc[0].tolist()[:2] == ["007", found["cluster"][1]]


@pytest.mark.parametrize("answers", [("like", "dislike"), (1, 0), (4, 0)])
def test_a_dislike_is_not_an_unrated_course(tmp_path, answers):
    rows = [(at, "shared", answers[0]) for at in range(60)]
    rows += [(at, "other", answers[1]) for at in range(20)]
    _result, found = run(tmp_path, pd.DataFrame(rows, columns=["student", "course", "rating"]))
    assert adjusted_rand_score(found["student"].astype(int) < 20, found["cluster"]) == 1


def assert_engines_agree(folder, engine):
    for name, frame in (("a.parquet", students(30_000)[0]), ("r.parquet", ratings(12_000))):
        here, expected = run(folder, frame, name, "here", clusters=5, engine="memory")
        there, found = run(folder, frame, name, "there", clusters=5, engine=engine, memory="128MB")
        assert there["engine"] == engine
        assert there["sse"] == pytest.approx(here["sse"], rel=1e-9)
        pd.testing.assert_frame_equal(found, expected)


def test_streaming_agrees_with_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(long_tables, "BUCKET_ROWS", 40_000)
    assert_engines_agree(tmp_path, "local")


@pytest.mark.spark
@pytest.mark.usefixtures("local_spark")
def test_spark_agrees_with_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(long_tables, "BUCKET_ROWS", 40_000)
    assert_engines_agree(tmp_path, "spark")


def test_each_university_gets_its_own_and_a_bad_one_is_set_aside(tmp_path):
    frame, _group = students()
    frame = frame.astype({"age": object}).assign(school=np.repeat(["U1", "U2", "U3"], 200))
    frame.loc[450, "age"] = "about 30"
    frame.loc[200:399, "major"] = "Only at U2"
    result, found = run(tmp_path, frame, by="school")
    assert (result["status"], len(found)) == ("partial", 400)
    assert "row 452, column age" in result["set_aside"]["U3"]
    own = tmp_path / "out/universities/U1"
    assert written(own / "clusters.csv")["student"].tolist() == frame["student"][:200].tolist()
    assert not any(b"U2" in file.read_bytes() for file in own.glob("*.[cj]s*"))


def test_universities_may_use_the_same_student_ids(tmp_path):
    frame = pd.concat([ratings(30).assign(institution=name) for name in "AB"])
    result, found = run(tmp_path, frame, by="institution", clusters=3)
    assert (result["students"], found["student"][0]) == (60, "A/0")
    assert [own["students"] for own in result["universities"]] == [30, 30]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("student,age\n", {}, "no students"),
        ("student,age\na,1\nb,1\n", {}, "nothing to cluster by"),
        ("student,age\na,1\nb,2\n", {"clusters": 3}, "2 students cannot make 3"),
        ("student,age\na,1\n,2\n", {}, "row 3, column student"),
        ("student,age\na,1\nb,2\n", {"ignore": ("agee",)}, "Did you mean “age”"),
        ("student,lecture,rating\na,c,1\na,d,2\nb,c,3\n", {}, "--course-column"),
        ("Who,What,How\nstudent,course,rating\na,c,good\n", {}, "row 3, column rating"),
        ("student,course,rating\na,c,1\na,d,good\n", {}, r"row 3, column rating \(C3\)"),
    ],
)
def test_bad_input_is_named(tmp_path, text, options, message):
    path = tmp_path / "table.csv"
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        run_job("cluster", ClusterParams(table=path, **options), tmp_path / "out")


def test_a_published_file_of_ratings_works_unedited(shared, tmp_path):
    params = ClusterParams(table=shared / "data/itm-rec/ratings.csv", language="zh")
    result = run_job("cluster", params, tmp_path / "out")
    assert result["students"] == pd.read_csv(params.table)["UserID"].nunique()
    assert "修读了" in result["profiles"][0]["traits"][0]


def shared_ids(frame):
    return pd.concat([frame.assign(institution=name) for name in "AB"])


@pytest.mark.parametrize(
    "options",
    [{}, {"engine": "local", "name": "t.parquet"}, {"ignore": ["institution"]}],
)
def test_deleted_students_shape_no_cluster(tmp_path, options):
    frame = shared_ids(students(60)[0]).reset_index(drop=True)
    choices = tmp_path / "choices.csv"
    choices.write_text(
        "institution,student,choice\nA,000001,deleted\n,000002,deleted\nA,000003,opted-out\n"
    )
    found = run(tmp_path, frame, choices=choices, clusters=3, **options)[1]
    wanted = run(tmp_path, frame.drop([1, 2, 62]), out="plain", clusters=3, **options)[1]
    pd.testing.assert_frame_equal(found, wanted)


@pytest.mark.parametrize("by", [None, "institution"])
def test_a_deleted_students_ratings_are_dropped(tmp_path, by):
    (choices := tmp_path / "choices.csv").write_text("institution,student,choice\nA,7,deleted\n")
    frame = shared_ids(ratings(30)) if by else ratings(30)
    found = set(run(tmp_path, frame, choices=choices, clusters=3, by=by)[1].student)
    everyone = {f"{home}{n}" for home in (["A/", "B/"] if by else [""]) for n in range(30)}
    assert everyone - found == {"A/7" if by else "7"}


def test_two_universities_students_of_one_id_are_never_merged(tmp_path):
    with pytest.raises(InputError, match="--by institution"):
        run(tmp_path, shared_ids(ratings(30)))
    frame = shared_ids(students(60)[0])
    run(tmp_path, frame, out="pooled", clusters=3)
    notes = json.loads((tmp_path / "pooled/result.json").read_bytes())["notes"]
    assert any("student id: 60." in note for note in notes)
    found = run(tmp_path, frame, out="each", clusters=3, by="institution")[1]
    assert found.student.tolist() == (frame.institution + "/" + frame.student).tolist()


def test_opting_out_is_no_attribute_and_a_zero_has_no_sign(tmp_path):
    married = np.arange(70) % 7 < 3
    frame = pd.DataFrame({"married": married.astype(int), "opt_out": ["yes", "no"] * 35})
    run(tmp_path, frame, clusters=2)
    centres = (tmp_path / "out/centres.csv").read_text(encoding="utf-8-sig").split()
    assert centres == ["cluster,married", "1,0.0000", "2,1.0000"]


def test_ratings_in_exponent_notation_are_numbers(tmp_path):
    frame = ratings(30)
    found = run(tmp_path, frame.assign(rating=frame.rating.map("{:.0E}".format)), clusters=3)[1]
    pd.testing.assert_frame_equal(found, run(tmp_path, frame, out="plain", clusters=3)[1])


def test_ratings_sorted_by_course_are_known_however_late_a_student_repeats(tmp_path):
    frame = pd.DataFrame(
        {"student": np.tile(range(10_100), 2), "course": np.repeat(["a", "b"], 10_100)}
    )
    frame = frame.assign(rating=frame.student % 5 + 1, term=frame.student % 2)
    result, _found = run(tmp_path, frame, "sorted.parquet", clusters=2)
    assert (result["holds"], result["students"]) == ("ratings", 10_100)


def test_shared_ids_do_not_turn_a_list_of_students_and_their_degrees_into_ratings(tmp_path):
    frame = shared_ids(students(60)[0].rename(columns={"major": "course"}))
    assert run(tmp_path, frame, by="institution", clusters=3)[0]["holds"] == "attributes"


def test_ratings_under_an_unknown_header_get_the_recommenders_hint(tmp_path):
    result, _found = run(tmp_path, ratings(30).rename(columns={"rating": "q7"}), clusters=3)
    assert result["holds"] == "enrolments"
    assert any("--rating-column" in note for note in result["notes"])


def test_courses_that_were_not_rated_are_not_placed_as_ratings_of_one(tmp_path):
    run(tmp_path, ratings(30), clusters=3)
    (new := tmp_path / "new.csv").write_text("student,course,rating\nnew,C1,\n")
    with pytest.raises(InputError, match="no ratings"):
        KIND.predict(tmp_path / "out", new)


@pytest.mark.parametrize("named", ["institution,student,choice\nA", "hall,student,choice\nNorth"])
def test_a_deletion_holds_when_the_job_is_split_by_another_column(tmp_path, named):
    (choices := tmp_path / "choices.csv").write_text(f"{named},000001,deleted\n")
    frame = students(60)[0].assign(institution="A", hall=np.repeat(["North", "South"], 30))
    found = run(tmp_path, frame, choices=choices, clusters=3, by="hall")[1]
    assert set(frame.student) - set(found.student) == {"000001"}


def test_deletions_that_cannot_be_matched_to_rows_are_noted(tmp_path):
    (choices := tmp_path / "choices.csv").write_text("student,choice\n000001,deleted\n")
    frame = students(60)[0].rename(columns={"student": "matriculation"})
    assert "could not be left out" in run(tmp_path, frame, choices=choices)[0]["notes"][-1]


def test_one_models_centres_are_refused_beside_anothers_description(tmp_path):
    run(tmp_path, students(60)[0], out="other", clusters=3)
    run(tmp_path, ratings(30), clusters=3)
    (tmp_path / "other/model.npz").replace(tmp_path / "out/model.npz")
    with pytest.raises(InputError, match="do not belong together"):
        KIND.predict(tmp_path / "out", tmp_path / "table.csv")
    without_hash(tmp_path / "out/model.json")
    with pytest.raises(InputError, match="do not belong together"):
        KIND.predict(tmp_path / "out", tmp_path / "table.csv")


@pytest.mark.parametrize("exact", [False, True])
def test_a_textbook_table_has_centres_with_exact_counts_and_else_a_note(tmp_path, exact):
    points = pd.DataFrame({"x": [1, 2, 3, 11, 12], "y": [1, 1, 4, 8, 9]})
    run(tmp_path, points, clusters=2, exact_counts=exact)
    expected = [[2, 2], [11.5, 8.5]] if exact else np.full((2, 2), np.nan)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out/centres.csv")[["x", "y"]], expected)
    assert ("--exact-counts" in (tmp_path / "out/result.json").read_text()) != exact


def test_a_courses_name_serves_for_its_code(tmp_path):
    run(tmp_path, ratings(30).set_axis(["学号", "课程名称", "评分"], axis=1), clusters=2)
    assert len(pd.read_csv(tmp_path / "out/clusters.csv")) == 30


def test_a_column_that_plainly_holds_ratings_must_be_named(tmp_path):
    with pytest.raises(InputError, match=r"column mark: .*--rating-column"):
        run(tmp_path, ratings(30).rename(columns={"rating": "mark"}), clusters=3)
