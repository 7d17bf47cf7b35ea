"""The two estimators."""

import tracemalloc
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.plain_quality import TOPICS, PlainModel
from benchmarks.synthetic_survey import survey
from entreval import GABPClassifier, InputError, QualityIndexModel, fuzzy_evaluate
from entreval.surveys import network
from entreval.surveys.backpropagation import Jacobian, gradient_of, levenberg_marquardt
from entreval.surveys.forests import grow
from entreval.surveys.genetic import evolve
from entreval.surveys.logit import fit_logit
from entreval.surveys.mentality import profiles

ROWS, FRESH = survey(1, 1500), survey(1, 8000, seed=1)


@pytest.fixture(scope="module")
def model():
    return QualityIndexModel(TOPICS, random_state=0).fit(ROWS, ROWS["outcome"])


def test_the_quality_model_predicts_as_well_as_plain_forests(model):
    ours = roc_auc_score(FRESH["outcome"], model.predict_proba(FRESH)[:, 1])
    assert ours > roc_auc_score(FRESH["outcome"], PlainModel(ROWS).probability(FRESH)) - 0.005


def test_tqe_is_the_logit_of_the_indices(model):
    indices = model.transform(FRESH)
    total = 1 / (1 + np.exp(-indices @ model.coef_[0] - model.intercept_))
    np.testing.assert_allclose(model.predict_proba(FRESH)[:, 1], total)


def test_an_index_depends_on_its_own_topic_alone(model):
    changed = model.transform(FRESH.assign(X6=1)) != model.transform(FRESH)
    assert changed.any(axis=0).tolist() == [False, True, False, False, False]


def test_a_topic_left_blank_has_no_index_but_the_rest_still_count(model):
    gappy = FRESH.assign(X1=np.nan, X6=np.nan, X7=np.nan)
    assert np.isnan(model.transform(gappy)).any(axis=0).tolist() == [False, True] + [False] * 3
    assert roc_auc_score(gappy["outcome"], model.predict_proba(gappy)[:, 1]) > 0.77


def test_every_leaf_holds_twenty_respondents(model):
    for trees in model.model_.forests:
        assert trees.weight.min() >= 20 - 1e-9


def test_no_respondents_outcome_reaches_their_own_index():
    answers, outcome = ROWS[TOPICS["T1"]].to_numpy(float), ROWS["outcome"].to_numpy(bool)
    folds = np.arange(len(ROWS)) % 5
    first, second = (
        grow(answers, each, folds, 10, 20, 0).unseen(answers, folds)
        for each in (outcome, outcome ^ (folds == 0))
    )
    np.testing.assert_array_equal(first[0], second[0])
    assert (first[1] != second[1]).any()


def test_shuffled_labels_leave_the_held_out_auc_near_a_half():
    areas = []
    for seed in range(8):
        labels = np.random.default_rng(seed).permutation(ROWS["outcome"])
        fitted = QualityIndexModel(TOPICS, n_estimators=20, random_state=seed).fit(ROWS, labels)
        areas.append(roc_auc_score(labels, fitted.held_out_))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.02)


def test_the_item_that_drives_the_outcome_matters_most():
    rng = np.random.default_rng(0)
    answers = pd.DataFrame(rng.integers(1, 6, (800, 4)), columns=list("abcd"))
    labels = np.where(answers["c"] + rng.normal(size=800) > 3, "yes", "no")
    fitted = QualityIndexModel({"A": ["a", "b"], "B": ["c", "d"]}, random_state=0)
    falls = fitted.fit(answers, labels).importances(answers, labels)
    assert falls[2] > 0.2 > 0.03 > np.abs(falls[[0, 1, 3]]).max()
    assert set(fitted.predict(answers)) == {"yes", "no"}


def test_importances_never_hold_a_copy_of_the_answers_for_each_item():
    answers = np.random.default_rng(0).integers(1, 6, (1000, 120)).astype(float)
    labels = answers[:, 119] > 3
    fitted = QualityIndexModel(n_estimators=50, random_state=0).fit(answers, labels)
    tracemalloc.start()
    falls = fitted.importances(answers, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert falls.argmax() == 119
    assert peak < 120 * answers.nbytes / 2


def test_the_quality_model_works_in_scikit_learns_tools():
    values, topics = ROWS.filter(like="X").to_numpy(), {"A": [0, 1, 2], "B": [10, 11]}
    fitted = QualityIndexModel(topics, n_estimators=10, random_state=0)
    assert cross_val_score(fitted, values, ROWS["outcome"], cv=2, scoring="roc_auc").min() > 0.7
    named = fitted.set_output(transform="pandas").fit_transform(values, ROWS["outcome"])
    assert list(named) == ["A", "B"]


def test_a_missing_item_is_named():
    with pytest.raises(InputError, match="X99"):
        QualityIndexModel({"A": ["X99"]}).fit(ROWS, ROWS["outcome"])


@parametrize_with_checks([GABPClassifier(hidden=4, generations=3)])
def test_gabp_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def small_network(rows):
    rng = np.random.default_rng(0)
    values, ends = rng.uniform(-1, 1, (rows, 3)), np.array([[-1.0] * 3, [1.0] * 3])
    weights = rng.uniform(-1, 1, network.weight_count(3, 4))
    return weights, network.scaled(values, ends, np.float64), rng.choice([-1.0, 1.0], rows)


def plain_outputs(weights, inputs):
    return np.tanh(weights[16:20] @ np.tanh(weights[:16].reshape(4, 4) @ inputs) + weights[20])


def test_the_jacobian_matches_finite_differences():
    weights, inputs, targets = small_network(30)
    expected = [
        (plain_outputs(weights + step, inputs) - plain_outputs(weights - step, inputs)) / 2e-6
        for step in 1e-6 * np.eye(len(weights))
    ]
    jacobian = Jacobian(weights, inputs)
    columns = [jacobian.times(step) for step in np.eye(len(weights))]
    np.testing.assert_allclose(columns, expected, atol=1e-8)
    np.testing.assert_allclose(jacobian.back(targets), expected @ targets, atol=1e-7)


def test_sums_over_blocks_equal_sums_over_the_whole():
    weights, inputs, targets = small_network(70_001)
    whole = Jacobian(weights, inputs).back(plain_outputs(weights, inputs) - targets)
    np.testing.assert_allclose(gradient_of(weights, inputs, targets), whole)
    population = np.array([weights, -weights, weights / 2])
    each = [np.sum((plain_outputs(member, inputs) - targets) ** 2) for member in population]
    np.testing.assert_allclose(network.squared_errors(population, inputs, targets), each)


@pytest.mark.parametrize("rows", [300, 9000])
def test_training_reaches_the_optimum_that_minpack_finds(rows):
    start, inputs, _targets = small_network(rows)
    targets, decay = np.sign(inputs[0] * inputs[1] + inputs[2] / 4), 3.0

    def residuals(weights):
        return np.append(plain_outputs(weights, inputs) - targets, np.sqrt(decay) * weights)

    found, _steps = levenberg_marquardt(start, inputs, targets, decay=decay, steps=300, tol=1e-8)
    least = 2 * least_squares(residuals, found, method="lm").cost
    assert np.sum(residuals(found) ** 2) == pytest.approx(least, rel=1e-4)


def test_the_ga_finds_as_good_a_start_on_its_sample_as_on_every_row():
    values, outcome = FRESH.filter(like="X")[:3000], FRESH["outcome"][:3000]

    def error(rows, seed):
        model = GABPClassifier(ga_rows=rows, random_state=seed, decay=0)
        return np.mean((model.fit(values, outcome).predict_proba(values)[:, 1] - outcome) ** 2)

    with patch("entreval.surveys.learning.levenberg_marquardt", lambda start, *_, **__: (start, 0)):
        sampled, whole = (np.mean([error(rows, s) for s in range(4)]) for rows in (600, None))
    assert sampled < 1.03 * whole < 0.25


@pytest.mark.parametrize("noise", [1, 0])
def test_the_logit_is_scikit_learns(noise):
    rng = np.random.default_rng(0)
    values = np.c_[rng.normal(3, [1, 5, 0.1], (400, 3)), np.ones(400)]
    outcome = values[:, 0] + noise * rng.logistic(size=400) > 4.5
    peer = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10)).fit(values, outcome)
    found = fit_logit(values, outcome).probability(values)
    np.testing.assert_allclose(found, peer.predict_proba(values)[:, 1], atol=1e-4)


def test_training_never_holds_the_whole_jacobian(monkeypatch):
    monkeypatch.setenv("ENTREVAL_THREADS", "2")
    values = np.random.default_rng(0).normal(size=(60_000, 23))
    tracemalloc.start()
    GABPClassifier(generations=1, max_iter=1, decay=1).fit(values, values[:, 0] > 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60_000 * 351 * 4 / 2


def test_the_ga_improves_and_never_loses_its_best():
    settings = {"size": 30, "generations": 80, "crossover": 0.8, "mutation": 0.2}
    best, least = evolve(lambda p: ((p - 0.5) ** 2).sum(1), 6, np.random.default_rng(0), **settings)
    assert (np.diff(least) <= 0).all()
    assert ((best - 0.5) ** 2).sum() == least[-1] < least[0] / 10


@pytest.mark.parametrize("decay", ["auto", 0])
def test_the_network_learns_what_no_logit_can(decay):
    values = np.random.default_rng(0).uniform(-1, 1, (900, 2))
    labels = values[:, 0] * values[:, 1] > 0
    fitted = GABPClassifier(decay=decay, random_state=0).fit(values[:400], labels[:400])
    assert fitted.score(values[400:], labels[400:]) > 0.92


def test_the_number_of_threads_changes_no_weight(monkeypatch):
    found = []
    for threads in "12":
        monkeypatch.setenv("ENTREVAL_THREADS", threads)
        fitted = GABPClassifier(generations=2, max_iter=2, decay=1, random_state=0)
        found.append(fitted.fit(FRESH.filter(like="X"), FRESH["outcome"]).networks_[0].weights)
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize("operator", ["weighted-average", "min-max", "product-max", "min-sum"])
def test_a_profile_is_a_two_level_fuzzy_evaluation(operator):
    grade = np.eye(5)
    first = fuzzy_evaluate([3, 1], grade[[0, 2]], operator)
    second = fuzzy_evaluate([2, 4], grade[[3, 1]], operator)
    whole = fuzzy_evaluate([4, 6], [first.membership, second.membership], operator)
    found = profiles(np.array([[1, 0.5, 0.25, 0.75]]), [[0, 1], [2, 3]], [3, 1, 2, 4], operator)
    assert found.scores[0] == pytest.approx([whole.score(), first.score(), second.score()])
    assert found.membership[0] == pytest.approx(whole.membership)


def test_an_unanswered_factor_gives_its_weight_to_its_set():
    answers = np.array([[1, np.nan, 0], [np.nan, np.nan, 0.5]])
    found = profiles(answers, [[0, 1], [2]], [1, 2, 1])
    np.testing.assert_allclose(found.scores, [[75, 100, 0], [50, np.nan, 50]])
