import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import ndcg_score

from entreval import InputError, Recommender
from entreval.recommend.metrics import list_quality, ndcg
from tests.recommend.campus import campus


def test_list_measures_by_hand():
    wanted = csr_array([[1.0, 0, 1, 0, 0], [0, 0, 0, 0, 0], [1, 0, 0, 0, 0]])
    found = list_quality(np.array([[1, 0], [1, 2], [2, -1]]), wanted, offered=5)
    second = 1 / np.log2(3)
    expected = {
        "precision": 0.25,
        "recall": 0.25,
        "ndcg": second / (1 + second) / 2,
        "coverage": 0.6,
    }
    assert found == pytest.approx(expected)


def test_ndcg_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    gains, scores = random.integers(0, 3, (20, 30)).astype(float), random.random((20, 30))
    ours = ndcg(np.argsort(-scores, axis=1)[:, :10], csr_array(gains)).mean()
    assert ours == pytest.approx(ndcg_score(gains, scores, k=10))


def test_every_method_is_measured_at_each_number_of_neighbours():
    rows = Recommender(n_clusters=3).compare(*campus(300))
    known, new = (rows[rows.students == kind].set_index("method") for kind in ("known", "new"))
    for method in ("user-cf", "attribute-cf", "kmeans-cf", "ga-kmeans-cf"):
        assert known.neighbours[method].tolist() == [5, 10, 15, 20, 25, 30]
    assert {"mf", "bias-only", "most-popular"} < set(known.index)
    assert known.ndcg.idxmax() == known.rmse.idxmin() == "auto"
    assert new.tested.tolist() == [90] * 3
    assert new.ndcg["auto"] > 1.5 * new.ndcg["most-popular"]


def test_nothing_held_out_reaches_the_models():
    random = np.random.default_rng(0)
    noise = pd.DataFrame(
        random.integers(0, [300, 100, 5], (4000, 3)), columns=["student", "course", "rating"]
    )
    rows = Recommender().compare(noise)
    # Chance gives an RMSE of √2, and a recall of 10 in about 90.
    assert rows.rmse.min() > 1.35
    assert rows.recall.max() < 0.17


def test_enrolments_are_compared_by_their_lists_alone():
    rows = Recommender(n_clusters=3).compare(campus()[0].drop(columns="rating"))
    assert rows.rmse.isna().all()
    best = rows[rows.students == "known"].groupby("method").ndcg.max()
    assert (best[["auto", "user-cf"]] > 1.3 * best["most-popular"]).all()


def test_too_little_data_is_refused():
    with pytest.raises(InputError, match="at least 20 students"):
        Recommender().compare(campus(10)[0])
