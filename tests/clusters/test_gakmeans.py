"""GA-K-means finds the best clusters that others find, and behaves as an estimator should."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.utils.estimator_checks import check_estimator

from entreval import GAKMeans
from entreval.clusters.narrowing import narrowed
from entreval.clusters.operators import ward_merge
from entreval.clusters.points import Points
from entreval.clusters.silhouette import distances, silhouette

SEEDS = st.integers(0, 2**31 - 1)


def error_of(x, labels):
    return sum(((x[labels == k] - x[labels == k].mean(axis=0)) ** 2).sum() for k in set(labels))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_it_passes_scikit_learns_checks():
    check_estimator(GAKMeans(), on_skip=None)


@given(SEEDS, st.integers(1, 600), st.integers(1, 20), st.booleans())
def test_the_kernel_agrees_with_plain_arithmetic(seed, rows, clusters, is_sparse):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 11)) * (rng.random((rows, 11)) < 0.6)
    weights, centres = rng.random(rows), rng.normal(size=(clusters, 11))
    squares = cdist(x, centres, "sqeuclidean")
    members = np.eye(clusters)[squares.argmin(axis=1)].T * weights
    tally = Points(sparse.csr_array(x) if is_sparse else x, weights).tally(centres)
    np.testing.assert_allclose(tally.sizes, members.sum(axis=1))
    np.testing.assert_allclose(tally.sums, members @ x, atol=1e-9)
    assert tally.error == pytest.approx(squares.min(axis=1) @ weights)


@given(SEEDS, st.integers(1, 29))
def test_merging_is_wards(seed, count):
    x = np.random.default_rng(seed).normal(size=(30, 3))
    labels = fcluster(ward(x), count, "maxclust")
    expected = sorted(x[labels == k].mean(axis=0).tolist() for k in set(labels))
    np.testing.assert_allclose(sorted(ward_merge(x.copy(), np.ones(30), count).tolist()), expected)


@given(SEEDS)
def test_a_weighted_silhouette_is_that_of_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    x, labels, counts = rng.normal(size=(20, 3)), np.arange(20) % 13, rng.integers(1, 3, 20)
    expected = silhouette_score(x.repeat(counts, axis=0), labels.repeat(counts))
    found = silhouette(distances(Points(x, counts)), labels, counts.astype(float))
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_it_finds_the_optimum_of_a_case_small_enough_to_enumerate(seed):
    x = np.random.default_rng(seed).normal(size=(8, 2))
    best = min(error_of(x, np.array((0, *labels))) for labels in product(range(3), repeat=7))
    assert GAKMeans(3, random_state=0).fit(x).inertia_ == pytest.approx(best)


@pytest.mark.parametrize("clusters", [3, 6, 10])
def test_on_iris_it_matches_many_restarts(clusters):
    x = load_iris().data
    best = KMeans(clusters, n_init=200, random_state=0).fit(x).inertia_
    assert GAKMeans(clusters, random_state=0).fit(x).inertia_ <= best * 1.002


def test_evolution_improves_on_its_founders_and_on_restarts():
    x = np.random.default_rng(0).random((2000, 2))
    model = GAKMeans(60, random_state=0).fit(x)
    best = model.history_[:, 0]
    assert (np.diff(best) <= 0).all()
    assert best[-1] < 0.995 * best[0]
    assert model.inertia_ < KMeans(60, n_init=10, random_state=0).fit(x).inertia_


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.coo_array, np.float32])
def test_a_large_table_is_clustered_from_samples(form):
    x, truth = make_blobs(80_000, 8, centers=12, random_state=3)
    model = GAKMeans(12, random_state=0).fit(form(x))
    assert adjusted_rand_score(truth, model.labels_) > 0.99
    assert model.inertia_ == pytest.approx(error_of(x, model.labels_), rel=1e-5)
    assert (model.predict(form(x)) == model.labels_).all()


def test_a_few_distant_rows_are_not_lost_in_sampling():
    x, _ = make_blobs(200_000, 4, centers=4, random_state=0)
    x[[7, 150_000]] = [[1e4] * 4, [-1e4] * 4]
    sizes = np.bincount(GAKMeans(6, random_state=0).fit(x).labels_)
    assert sizes[-2:].tolist() == [1, 1]


@pytest.mark.parametrize(("rows", "groups"), [(300, 2), (900, 7), (30_000, 5)])
def test_auto_finds_the_number_of_groups(rows, groups):
    x, _ = make_blobs(rows, centers=12 * np.eye(groups), random_state=0)
    model = GAKMeans("auto", random_state=0).fit(x)
    assert model.n_clusters_ == len(model.cluster_centers_) == groups
    expected = silhouette_score(x, model.labels_, sample_size=2000, random_state=0)
    assert model.silhouettes_[groups] == pytest.approx(expected, abs=0.01)


def test_the_threads_change_nothing(monkeypatch):
    x = np.random.default_rng(0).normal(size=(40_000, 32))
    centres = []
    for threads in "13":
        monkeypatch.setenv("ENTREVAL_THREADS", threads)
        centres.append(GAKMeans(3, max_generations=1, random_state=0).fit(x).cluster_centers_)
    np.testing.assert_array_equal(*centres)


@pytest.mark.parametrize(("offset", "kind"), [(1e5, np.float32), (1e12, np.float64)])
def test_rows_far_from_the_origin_lose_no_precision(offset, kind):
    x, truth = make_blobs(500, centers=8 * np.eye(4), cluster_std=0.5, random_state=0)
    model = GAKMeans(4, random_state=0).fit((x + offset).astype(kind))
    assert adjusted_rand_score(truth, model.labels_) == 1


def test_every_distinct_row_can_have_a_cluster():
    patterns = np.array([np.eye(6)[[a, b]].sum(axis=0) for a, b in combinations(range(6), 2)])
    model = GAKMeans(15, random_state=0).fit(patterns.repeat(4, axis=0))
    assert np.bincount(model.labels_).tolist() == [4] * 15


def test_too_few_distinct_rows_give_a_warning():
    with pytest.warns(ConvergenceWarning, match="only 1 distinct"):
        model = GAKMeans(3).fit(np.ones((20, 2)))
    assert (model.inertia_, set(model.labels_)) == (0, {0})
    assert GAKMeans("auto").fit(sparse.csr_array((20, 2))).n_clusters_ == 1


def test_the_chosen_silhouette_is_that_of_the_clusters_returned(shared):
    x = pd.read_csv(shared / "data/student-dropout/data.csv", sep=";").iloc[:2500, :-1]
    x = (x - x.mean()) / x.std()
    model = GAKMeans("auto", max_clusters=6, random_state=0).fit(x)
    expected = silhouette_score(x, model.labels_)
    assert max(model.silhouettes_.values()) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("density", [1, 0.003])
def test_wide_rows_are_searched_in_few_columns_at_the_same_distances(density):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 3000)) * (rng.random((40, 3000)) < density)
    given = x if density == 1 else sparse.csr_array(x)
    narrow = narrowed(Points(given, np.ones(40)))
    assert narrow.x.shape[1] < 100
    np.testing.assert_allclose(distances(narrow), cdist(x, x), atol=1e-5)
    model = GAKMeans(4, random_state=0).fit(given)
    means = [x[model.labels_ == k].mean(axis=0) for k in range(4)]
    np.testing.assert_allclose(model.cluster_centers_, means, atol=1e-9)
    assert model.inertia_ <= KMeans(4, n_init=10, random_state=0).fit(x).inertia_


@pytest.mark.parametrize(("count", "expected"), [(2, [0.5, 9]), (4, [0, 5, 1, 9])])
def test_empty_clusters_are_the_first_to_go(count, expected):
    centres, sizes = np.array([[0.0], [5], [1], [7], [9]]), np.array([1.0, 0, 1, 0, 1])
    assert ward_merge(centres, sizes, count).ravel().tolist() == expected
