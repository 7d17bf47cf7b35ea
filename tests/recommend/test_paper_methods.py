import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from entreval import InputError, Recommender
from entreval.recommend import factors, training
from tests.recommend.campus import campus, table


def test_one_neighbour_is_the_most_similar_other_student():
    ratings = table(
        "student,course,rating u1,a,5 u1,b,3 u1,c,1 u2,a,4 u2,b,3 u2,c,2 u2,d,5 "
        "u3,a,1 u3,b,3 u3,c,5 u3,d,1"
    )
    for neighbourhood in ("course", "student"):
        model = Recommender("user-cf", n_neighbors=1, neighbourhood=neighbourhood).fit(ratings)
        # u1's mean of 3, plus how far u2 rated each course from their own mean of 3.5.
        assert model.predict(table("student,course u1,d u1,a")).tolist() == [4.5, 3.5]


def by_the_equations(grid, student, course, count, similarity, neighbourhood):
    """Equations 2 to 4, on a grid that is NaN where there is no rating."""
    means = np.nanmean(grid, axis=1)
    alike = np.zeros(len(grid))
    for other in set(range(len(grid))) - {student}:
        one, two = grid[[student, other]]
        if similarity == "pearson":
            both = ~np.isnan(one + two)
            one, two = one[both] - means[student], two[both] - means[other]
        one, two = np.nan_to_num(one), np.nan_to_num(two)
        alike[other] = one @ two / (np.linalg.norm(one) * np.linalg.norm(two) or 1)
    nearest = [other for other in np.argsort(-alike.round(6), kind="stable") if alike[other] > 1e-6]
    nearest = nearest[:count] if neighbourhood == "student" else nearest
    nearest = [other for other in nearest if not np.isnan(grid[other, course])][:count]
    if not nearest:
        return means[student]
    return means[student] + np.average(
        grid[nearest, course] - means[nearest], weights=alike[nearest]
    )


@given(
    st.integers(0, 10**6),
    st.integers(1, 6),
    st.sampled_from(["pearson", "cosine"]),
    st.sampled_from(["course", "student"]),
)
def test_user_cf_follows_the_papers_equations(seed, count, similarity, neighbourhood):
    random = np.random.default_rng(seed)
    grid = random.uniform(1, 5, (9, 8)).round(2)
    grid[random.random(grid.shape) < 0.35] = np.nan
    grid[:, 0] = random.uniform(1, 5, 9).round(2)
    pairs = pd.DataFrame(np.ndindex(grid.shape), columns=["student", "course"])
    options = {"n_neighbors": count, "similarity": similarity, "neighbourhood": neighbourhood}
    model = Recommender("user-cf", **options).fit(pairs.assign(rating=grid.ravel()))
    expected = [by_the_equations(grid, *pair, *options.values()) for pair in np.ndindex(grid.shape)]
    expected = np.clip(expected, np.nanmin(grid), np.nanmax(grid))
    np.testing.assert_allclose(model.predict(pairs), expected, atol=1e-4)


def test_cosine_tells_a_shared_dislike_from_silence():
    likes = table(
        "student,course,rating me,a,0 me,b,0 twin,a,0 twin,b,0 twin,c,1 rival,a,1 rival,c,0"
    )
    model = Recommender("user-cf", similarity="cosine").fit(likes)
    assert model.predict(table("student,course me,c")) == pytest.approx([2 / 3])


OPPOSED = table("student,course,rating me,a,5 me,b,1 x,a,5 x,b,1 x,c,5 y,a,5 y,b,1 y,c,1")


@pytest.mark.parametrize("method", ["attribute-cf", "kmeans-cf", "ga-kmeans-cf"])
def test_attributes_decide_between_equally_similar_raters(method):
    def predicted(own):
        students = table(f"student,major me,{own} x,Law y,Art")
        model = Recommender(method, n_neighbors=1, n_clusters=2).fit(OPPOSED, students)
        return model.predict(table("student,course me,c"))[0]

    assert predicted("Law") == pytest.approx(3 + (5 - 11 / 3))
    assert predicted("Art") == pytest.approx(3 + (1 - 7 / 3))


@pytest.mark.parametrize("clusters", [3, "auto"])
def test_without_attributes_the_clusters_come_from_the_ratings(clusters):
    ratings, students, _courses = campus()
    model = Recommender("ga-kmeans-cf", n_clusters=clusters).fit(ratings)
    majors = students.set_index("student").major[model.students_].to_numpy()
    crossed = pd.crosstab(model.model_.neighbours.clusters, majors)
    assert crossed.max(axis=1).sum() > 0.9 * len(students)


def test_the_bias_baseline_is_the_ridge_regression():
    ratings = campus(40)[0]
    design = pd.get_dummies(ratings[["student", "course"]]).to_numpy(float)
    ridge = factors.BIAS_RIDGE * np.eye(design.shape[1])
    mean = ratings.rating.mean()
    biases = np.linalg.solve(design.T @ design + ridge, design.T @ (ratings.rating - mean))
    predicted = Recommender("bias-only").fit(ratings).predict(ratings)
    np.testing.assert_allclose(predicted, mean + design @ biases, atol=1e-4)


def test_a_sweep_solves_each_students_regression_and_knows_its_error():
    random = np.random.default_rng(0)
    grid = random.normal(size=(7, 9)).astype(np.float32) * (random.random((7, 9)) < 0.7)
    courses, prior = random.normal(size=(9, 4)), random.normal(size=(7, 4)).astype(np.float32)
    precision, shocks = np.arange(1.0, 5), random.normal(size=(7, 4)).astype(np.float32)
    fit, draws = factors.Alternation(courses, noise=0.5), shocks.copy()
    means = fit.solve_students(csr_array(grid), prior, precision, draws)
    design = np.column_stack([np.ones(9), courses[:, 1:]])
    for student, ratings in enumerate(grid):
        x, y = design[ratings != 0], (ratings - courses[:, 0])[ratings != 0]
        matrix = x.T @ x / 0.5 + np.diag(precision)
        mean = np.linalg.solve(matrix, x.T @ y / 0.5 + precision * prior[student])
        spread = np.linalg.solve(np.linalg.cholesky(matrix).T, shocks[student])
        np.testing.assert_allclose(
            [means[student], draws[student]], [mean, mean + spread], atol=1e-4
        )
    errors = (draws @ design.T + courses[:, 0] - grid)[grid != 0]
    assert fit.squared_error(csr_array(grid)) == pytest.approx((errors**2).sum(), rel=1e-4)


def test_too_many_students_for_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(training, "MOST_VISITS", 1000)
    with pytest.raises(InputError, match="Use the method auto"):
        Recommender("user-cf").fit(campus(30)[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "magic"}, "method must be one of auto"),
        ({"n_neighbors": 0}, "n_neighbors must be"),
        ({"n_clusters": "many"}, "n_clusters must be"),
        ({"method": "attribute-cf"}, "needs a table of students"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        Recommender(**options).fit(OPPOSED)
