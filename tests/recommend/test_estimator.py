"""The recommender in Python: its parameters, its files, and what it says of a doubtful table."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, KFold

from entreval import InputError, Recommender
from tests.recommend.campus import campus, table

ROWS = " a,x,5 a,y,1 b,x,4 b,z,2"
RATINGS = table("student,course,rating" + ROWS)


def test_each_name_has_arrays_of_its_own(tmp_path):
    names = ["model.v1", "model.v2", "model", "model.json", "only.npz"]
    for at, name in enumerate(names):
        Recommender("bias-only").fit(RATINGS, RATINGS.rating.astype(int) + at).save(tmp_path / name)
    scales = [Recommender.load(tmp_path / name).scale_ for name in names]
    assert scales == [(1 + at, 5 + at) for at in range(5)]
    (tmp_path / "model.v2.arrays.npz").replace(tmp_path / "model.npz")
    with pytest.raises(InputError, match="do not belong together"):
        Recommender.load(tmp_path / "model.json")


def test_both_formats_open_and_the_first_under_any_name(tmp_path):
    here = Path(__file__).parent
    for old, new in (("model.json", "model.v1"), ("model.npz", "model.npz")):
        (tmp_path / new).write_bytes((here / "format1" / old).read_bytes())
    assert len(Recommender.load(tmp_path / "model.v1").recommend())
    assert Recommender.load(here / "format2/model.json").n_neighbors == 7


def test_a_loaded_model_keeps_its_parameters(tmp_path):
    model = Recommender(
        "user-cf", n_neighbors=3, similarity="cosine", n_clusters=4, random_state=9
    ).set_params(attributes=("major",), neighbourhood="student")
    model.fit(RATINGS).save(tmp_path / "m.json")
    assert Recommender.load(tmp_path / "m.json").get_params() == model.get_params()


@pytest.mark.parametrize("header", ["grade", "y", "rate", "value", "成绩"])
def test_a_column_that_plainly_holds_ratings_must_be_named(header):
    with pytest.raises(InputError, match=rf"column {header}: .*rating_column"):
        Recommender().fit(table(f"student,course,{header}" + ROWS))


def test_enrolments_beside_another_column_give_a_warning():
    with pytest.warns(UserWarning, match="counts as an enrolment"):
        model = Recommender("bias-only").fit(table("student,course,year" + ROWS))
    assert model.feedback_ == "enrolments"


@pytest.mark.parametrize("headers", ["学号,课程名称,评分", "userId,movieId,rating"])
def test_other_usual_headers(headers):
    ratings = table(headers + ROWS)
    model = Recommender("bias-only").fit(ratings)
    assert (list(model.courses_), len(model.predict(ratings))) == (["x", "y", "z"], 4)


def test_a_grid_is_told_to_have_a_row_for_each_rating():
    with pytest.raises(InputError, match="one row for each rating"):
        Recommender().fit(table("student,Law,Art a,1,2 b,3,4"))


def test_numbered_columns_and_a_single_attribute():
    model = Recommender("bias-only", student_column=0, course_column=1, rating_column=2)
    model.set_params(attributes="major")
    model.fit(RATINGS.set_axis(range(3), axis=1), table("student,major,sex a,Law,f b,Art,m"))
    assert (model.scale_, list(model.model_.encoder.spans)) == ((1, 5), ["major"])


def test_a_grid_search_tunes_it():
    ratings = campus(60)[0]
    search = GridSearchCV(
        Recommender("user-cf"),
        {"n_neighbors": [1, 20]},
        scoring="neg_root_mean_squared_error",
        cv=KFold(2, shuffle=True, random_state=0),
    ).fit(ratings[["student", "course"]], ratings.rating)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    assert search.best_estimator_.feedback_ == "ratings"
