"""What holds for every method's lists and predictions."""

from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from entreval import InputError, Recommender
from entreval.language import speaking
from entreval.recommend.settings import Method
from tests.models import without_hash
from tests.recommend.campus import campus, table

METHODS = get_args(Method)
SCALES = [
    [1, 2, 3, 4, 5],
    [0, 1],
    [-1, 1],
    [1],
    [3],
    [0],
    [-2.5, 0, 10],
    [np.nan, 2, 4],
    [0, 55, 100],
]


@pytest.mark.parametrize("method", METHODS)
@given(seed=st.integers(0, 10**6), scale=st.sampled_from(SCALES), top=st.integers(1, 9))
def test_lists_keep_the_rules_on_any_small_data(method, seed, scale, top):
    random = np.random.default_rng(seed)
    students, courses, count = random.integers(1, [9, 9, 40])
    ratings = pd.DataFrame(
        {
            "student": random.integers(students, size=count).astype(str),
            "course": random.integers(courses, size=count).astype(str),
            "rating": random.choice(scale, count),
        }
    )
    listed = pd.DataFrame(
        {
            "course": np.arange(9).astype(str),
            "category": random.choice(["x", "y", ""], 9),
            "prerequisites": random.choice(["", "", "0", "1"], 9),
            "withdrawn": random.random(9) < 0.2,
        }
    )
    roll = pd.DataFrame({"student": range(10), "year": np.arange(10) % 3})
    model = Recommender(method).fit(ratings, roll, listed)
    lists = model.recommend([*range(10), "stranger"], top)
    assert np.isfinite(lists.score).all()
    assert lists.reason.str.len().gt(0).all()
    for student in [*map(str, range(10)), "stranger"]:
        taken = set(ratings.course[ratings.student == student])
        eligible = ~listed.withdrawn & listed.prerequisites.isin(["", *taken])
        allowed, own = set(listed.course[eligible]) - taken, lists[lists.student == student]
        assert set(own.course) <= allowed
        assert own["rank"].tolist() == list(range(1, min(top, len(allowed)) + 1))
        assert own.course.is_unique
        assert own.score.is_monotonic_decreasing
    predicted = model.predict(pd.DataFrame(np.ndindex(11, 10), columns=["student", "course"]))
    assert ((model.scale_[0] <= predicted) & (predicted <= model.scale_[1])).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_answers_as_it_did(method, tmp_path):
    ratings, students, courses = campus(60)
    model = clone(Recommender(method, n_clusters=3)).fit(ratings, students, courses)
    model.save(tmp_path / "model.json")
    loaded = Recommender.load(tmp_path / "model.json")
    newcomer = table("student,major new,Art")
    for asked in ({}, {"students": newcomer}):
        pd.testing.assert_frame_equal(loaded.recommend(**asked), model.recommend(**asked))
    assert loaded.predict(ratings).tolist() == model.predict(ratings).tolist()


def test_a_model_of_the_first_format_still_opens():
    model = Recommender.load(Path(__file__).parent / "format1" / "model.json")
    lists = model.recommend(top=2, students=table("student,major s0,Law new,Art"))
    assert lists.course.str[:3].tolist() == ["Art", "Art", "Law", "Law"]


def test_one_models_arrays_are_refused_beside_anothers_description(tmp_path):
    for name, size in (("one", 30), ("other", 40)):
        Recommender().fit(campus(size)[0]).save(tmp_path / f"{name}.json")
    (tmp_path / "other.npz").replace(tmp_path / "one.npz")
    with pytest.raises(InputError, match="not a whole saved model"):
        Recommender.load(tmp_path / "one.json")
    without_hash(tmp_path / "one.json")
    with pytest.raises(InputError, match="not a whole saved model"):
        Recommender.load(tmp_path / "one.json")


def test_a_number_finds_the_student_and_a_stranger_is_marked_as_a_fallback():
    model = Recommender().fit(table("student,course,rating 17,a,5 18,a,4 18,b,5 19,c,2 20,a,3"))
    lists = model.recommend([17, "99"], top=1)
    assert lists[["student", "course", "basis"]].to_numpy().tolist() == [
        ["17", "b", "history"],
        ["99", "a", "fallback"],
    ]
    assert lists.reason[0] == "Because you took a."
    assert "most popular" in lists.reason[1]
    assert model.recommend(17.0 * np.ones(1), top=1).equals(model.recommend("17", top=1))
    assert list(model.recommend([])) == list(lists)
    with speaking("zh"):
        assert model.recommend(17).reason[0] == "因为你修过《a》。"


@pytest.mark.parametrize(
    ("cell", "admitted"),
    [
        ("a", {"a", "ab"}),
        ("a; b", {"ab"}),
        ("a、b", {"ab"}),
        ("a b", {"ab"}),
        ("A and B", {"ab"}),
        ("a or b", {"a", "b", "ab"}),
        ("(a or 007) and b", {"ab"}),
        ("(a and b) or 007", {"ab", "7"}),
        ("007 或（a、b）", {"ab", "7"}),
        ("(a and 007) or (b and (a or 007))", {"ab"}),
        ("['a', 'b']", {"ab"}),
        ("a;", {"a", "ab"}),
        ("Law and Ethics", {"b", "ab"}),
        ("a, Law and Ethics", {"ab"}),
        ("law and ethics or 007", {"b", "ab", "7"}),
        ("a和b", {"ab"}),
        ("《a》或者《b》", {"a", "b", "ab"}),
        ("创新与创业、b", {"ab"}),
        ("a or ()", {"a", "ab"}),
        ("007", {"7"}),
        ("无", {"a", "b", "ab", "7"}),
        ("calculus", set()),
    ],
)
def test_prerequisites_are_read_as_people_write_them(cell, admitted):
    courses = pd.DataFrame(
        {
            "course": ["a", "b", "007", "next"],
            "name": ["创新与创业", "Law and Ethics", "", ""],
            "prerequisites": ["", "", "", cell],
        }
    )
    model = Recommender().fit(table("student,course a,a b,b ab,a ab,b 7,007"), courses=courses)
    lists = model.recommend()
    assert set(lists.student[lists.course == "next"]) == admitted
    assert any("calculus" in notice for notice in model.notices_) == (cell == "calculus")


def test_a_student_who_opts_out_gets_popular_courses_that_they_have_not_taken():
    ratings, students, courses = campus()
    students["opt_out"] = np.where(students.student == "s1", "yes", "")
    model = Recommender().fit(ratings, students, courses, opted_out=["s2"])
    popular = ratings.groupby("course").rating.sum()
    for student in ("s1", "s2"):
        lists = model.recommend(student, top=5)
        untaken = popular.drop(ratings.course[ratings.student == student])
        assert popular[lists.course].tolist() == untaken.nlargest(5).tolist()
        assert lists.reason.str.contains("opted out").all()
    ours, strangers = (model.predict(courses.assign(student=name)) for name in ("s1", "nobody"))
    assert ours.tolist() == strangers.tolist()


def test_a_deleted_student_leaves_no_trace_in_the_model(tmp_path):
    ratings, students, courses = campus(60)
    ratings.loc[len(ratings)] = ["s7", "Secret1", 9]
    Recommender().fit(ratings, students, courses, deleted=["s7"]).save(tmp_path / "deleted.json")
    never = (rows[rows.student != "s7"] for rows in (ratings, students))
    Recommender().fit(*never, courses).save(tmp_path / "never.json")
    assert (tmp_path / "deleted.json").read_bytes() == (tmp_path / "never.json").read_bytes()
    with np.load(tmp_path / "deleted.npz") as one, np.load(tmp_path / "never.npz") as other:
        np.testing.assert_equal(dict(one), dict(other))


@pytest.mark.parametrize(
    "cell", [" or ".join(["(a and b)"] * 20), "(" * 2000 + "a, b" + ")" * 2000]
)
def test_prerequisites_past_all_reason_are_refused_at_once(cell):
    courses = pd.DataFrame({"course": ["a", "b", "c"], "prerequisites": ["", "", cell]})
    with pytest.raises(InputError, match="too many brackets"):
        Recommender().fit(table("student,course s,a s,b"), courses=courses)


def test_a_course_that_their_like_never_take_is_not_said_to_suit_a_new_student():
    rows = [(n, f"{'AB'[n % 2]}{(n // 2 + step) % 5}") for n in range(60) for step in range(3)]
    students = pd.DataFrame({"student": range(61), "major": [*"AB" * 30, "A"]})
    courses = pd.DataFrame({"course": [major + str(n) for major in "AB" for n in range(6)]})
    model = Recommender().fit(
        pd.DataFrame(rows, columns=["student", "course"]),
        students,
        courses.assign(category=courses.course.str[0]),
    )
    reasons = model.recommend([60], top=12).set_index("course").reason
    assert set(reasons.index[reasons.str.contains("students like you")]) == set(courses.course[:6])
    assert reasons["B0"] == "Among the most popular courses open to you."
    assert reasons["B5"] == "A new course, which nobody has taken yet."


def test_plain_k_means_may_lose_a_cluster_without_a_warning():
    random = np.random.default_rng(1)
    students = pd.DataFrame({"student": range(64), "age": random.integers(18, 25, 64)})
    ratings = pd.DataFrame({"student": range(64), "course": random.integers(0, 9, 64)})
    students["major"] = ["Law", "Art"] * 32
    for seed in range(6):
        model = Recommender("kmeans-cf", random_state=seed).fit(ratings, students)
        assert len(model.recommend(top=1)) == 64
