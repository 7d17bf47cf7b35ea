import numpy as np
import pandas as pd
import pytest

from benchmarks.recommend_data import split, synthetic
from entreval import Recommender, read_table
from entreval.recommend import gibbs, links, training
from tests.recommend.campus import MAJORS, campus, table


def rmse(model, test):
    return np.sqrt(np.mean((model.predict(test) - test.rating) ** 2))


def test_a_score_is_the_closed_form_times_the_liking_and_the_reason_is_its_largest_term():
    ratings = campus()[0]
    model = Recommender().fit(ratings)
    taken = pd.crosstab(ratings.student, ratings.course)
    x = taken.to_numpy(float)
    gram = x.T @ (x / np.sqrt(x.sum(axis=1, keepdims=True)))
    ridge = model.model_.links.ridge * (np.diag(gram) + np.diag(gram).mean())
    weights = pd.DataFrame(
        np.linalg.solve(gram + np.diag(ridge), gram), taken.columns, taken.columns
    )
    lists = model.recommend(top=3)
    for row, rating in zip(lists.itertuples(), model.predict(lists), strict=True):
        terms = weights[row.course] * taken.loc[row.student]
        assert row.score == pytest.approx(terms.sum() * rating / 5, abs=1e-5)
        assert row.reason == f"Because you took {terms.idxmax()}."


def test_hidden_tastes_are_found():
    train, test = split(synthetic(1000, 150, 40_000)[0], 0)
    auto, plain, biases = (
        rmse(Recommender(m).fit(train), test) for m in ("auto", "mf", "bias-only")
    )
    assert auto < 0.9 * biases
    assert auto < plain < biases


def test_a_burn_in_on_a_sample_of_students_loses_little(monkeypatch):
    train, test = split(synthetic(2000, 100, 60_000)[0], 0)
    whole = rmse(Recommender().fit(train), test)
    monkeypatch.setattr(gibbs, "BURN_IN_RATINGS", 15_000)
    assert rmse(Recommender().fit(train), test) < 1.02 * whole


def test_the_number_of_threads_changes_no_list(monkeypatch):
    ratings, students = synthetic(6000, 60, 110_000)
    found = []
    for threads in "13":
        monkeypatch.setenv("ENTREVAL_THREADS", threads)
        found.append(Recommender().fit(ratings, students).recommend(top=3))
    pd.testing.assert_frame_equal(*found)


def test_errors_on_insteval_are_below_surprises_best(shared):
    rows = read_table(shared / "data/insteval/InstEval.csv").rename(columns={"y": "rating"})
    train, test = split(rows, 0)
    model = Recommender(student_column="s", course_column="d").fit(train)
    # Surprise 1.1.5's best on this split, BaselineOnly, gives 1.2036.
    assert rmse(model, test) < 1.2


@pytest.fixture(scope="module")
def fitted():
    ratings, students, courses = campus()
    students.loc[:3, "major"] = "Latin"
    courses.loc[len(courses)] = ["Fresh", "Street art", "Art"]
    return Recommender().fit(ratings, students, courses)


@pytest.mark.parametrize("major", [*MAJORS, " art"])
def test_a_new_student_gets_the_courses_of_their_major(fitted, major):
    lists = fitted.recommend(top=3, students=pd.DataFrame({"student": ["new"], "Major": [major]}))
    assert lists.course.str.startswith((major.strip().title(), "Fresh")).all()
    assert set(lists.basis) == {"attributes"}
    assert lists.reason.str.endswith("like you in: major.").all()


@pytest.mark.parametrize("major", ["Latin", "Astrology", ""])
def test_a_major_that_is_rare_unheard_of_or_blank_falls_back(fitted, major):
    lists = fitted.recommend(students=table(f"student,major,shoe new,{major},40"))
    pd.testing.assert_frame_equal(lists, fitted.recommend("new"))
    assert set(lists.basis) == {"fallback"}


def test_a_new_students_ratings_follow_their_major(fitted):
    students = table("student,major artist,Art lawyer,Law")
    artist, lawyer = fitted.predict(table("student,course artist,Art0 lawyer,Art0"), students)
    assert artist > lawyer + 1


def test_of_very_many_attribute_values_the_commonest_still_shape_ratings(monkeypatch):
    monkeypatch.setattr(training, "MOST_REGRESSORS", 4)
    ratings, students, _courses = campus()
    students.insert(1, "hall", [f"hall {n // 5}" for n in range(150)])
    model = Recommender().fit(ratings, students)
    new = table("student,major artist,Art lawyer,Law")
    artist, lawyer = model.predict(table("student,course artist,Art0 lawyer,Art0"), new)
    assert artist > lawyer + 1


def test_a_new_course_goes_to_students_of_its_category(fitted):
    lists = fitted.recommend()
    fresh = lists[lists.course == "Fresh"]
    artists = fresh.student.str[1:].astype(int) % 3 == 1
    assert artists.sum() > 40
    assert artists.mean() > 0.7
    assert fresh.reason.str.startswith("New in Art, ").all()
    artist, lawyer = fitted.predict(table("student,course s4,Fresh s6,Fresh"))
    assert artist > lawyer + 1


@pytest.mark.parametrize("seed", range(5))
def test_attributes_that_say_nothing_leave_the_popular_list_as_it_is(seed):
    ratings, students, _courses = campus(seed=seed)
    students["major"] = np.random.default_rng(seed).permutation(students.major)
    lists = Recommender().fit(ratings, students).recommend(students=table("student,major new,Art"))
    assert lists.equals(
        Recommender("most-popular").fit(ratings).recommend("new").assign(reason=lists.reason)
    )


def test_two_attributes_are_clustered_together():
    random = np.random.default_rng(0)
    students = pd.DataFrame(
        {
            "student": range(600),
            "major": random.choice(MAJORS, 600),
            "age": random.uniform(18, 30, 600),
        }
    )
    stage = np.where(students.age > 24, "late", "early")
    kinds = [students.major, stage, students.major + stage]
    ratings = pd.concat([pd.DataFrame({"student": range(600), "course": kind}) for kind in kinds])
    model = Recommender().fit(ratings, students)
    lists = model.recommend(top=3, students=table("student,major,age a,Law,19 b,Art,29"))
    assert lists.groupby("student").course.agg(set).tolist() == [
        {"Law", "early", "Lawearly"},
        {"Art", "late", "Artlate"},
    ]


def test_courses_past_the_limit_on_links_are_still_listed_by_popularity(monkeypatch):
    monkeypatch.setattr(links, "MOST_LINKED", 10)
    ratings, students, courses = campus()
    courses.loc[len(courses)] = ["Fresh", "Street art", "Art"]
    lists = Recommender().fit(ratings, students, courses).recommend("s0", top=99)
    assert len(lists) == len(courses) - 6
    assert 0 < (lists.basis != "fallback").sum() <= 11
