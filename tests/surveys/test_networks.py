"""GA-BP's defaults: they learn sharp boundaries from any seed, and do not learn noise."""

import numpy as np
import pytest
from sklearn.datasets import make_circles, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.synthetic_survey import MENTALITY, survey
from entreval import GABPClassifier


def circles(rows, seed):
    return make_circles(rows, noise=0.05, random_state=seed)


def moons(rows, seed):
    return make_moons(rows, noise=0.1, random_state=seed)


def xor(rows, seed):
    values = np.random.default_rng(seed).uniform(-1, 1, (rows, 2))
    return values, values.prod(axis=1) > 0


def parity(rows, seed):
    bits = np.random.default_rng(seed).integers(0, 2, (rows, 5))
    return bits, bits.sum(axis=1) % 2


def spirals(rows, seed):
    rng = np.random.default_rng(seed)
    radius, arm = rng.uniform(0.3, 3 * np.pi, rows), rng.integers(0, 2, rows)
    angle = radius + arm * np.pi
    return np.c_[radius * np.cos(angle), radius * np.sin(angle)], arm


def checkerboard(rows, seed):
    values = np.random.default_rng(seed).uniform(0, 4, (rows, 2))
    return values, values.astype(int).sum(axis=1) % 2


def answers(rows, seed):
    frame = survey(1, rows, seed, MENTALITY, "M")
    return frame.filter(like="M").to_numpy(float), frame["outcome"].to_numpy()


@pytest.mark.parametrize(
    ("problem", "rows"),
    [
        (circles, 100),
        (circles, 500),
        (moons, 100),
        (xor, 150),
        (parity, 200),
        (spirals, 300),
        (spirals, 2000),
        (checkerboard, 1000),
    ],
)
def test_every_seed_learns_a_boundary_that_no_line_helps_with(problem, rows):
    fresh = problem(2000, 99)
    for seed in range(6):
        assert GABPClassifier(random_state=seed).fit(*problem(rows, seed)).score(*fresh) > 0.85


@pytest.mark.parametrize("copies", [1, 2])
def test_a_noisy_survey_gets_a_strong_decay_even_if_sent_twice(copies):
    fresh, truth = answers(4000, 99)
    behind = []
    for seed in range(6):
        values, outcome = (np.repeat(each, copies, axis=0) for each in answers(400, seed))
        ours = GABPClassifier(random_state=seed).fit(values, outcome)
        assert ours.decay_[0] >= 3
        logit, network = (
            roc_auc_score(truth, model.predict_proba(fresh)[:, 1])
            for model in (LogisticRegression().fit(values, outcome), ours)
        )
        behind.append(logit - network)
    assert np.mean(behind) < 0.01


def test_each_class_has_a_decay_of_its_own():
    rng = np.random.default_rng(0)
    values, inner = circles(600, 0)
    labels = np.where(rng.random(600) < 0.1, "chance", np.where(inner, "inner", "outer"))
    decays = GABPClassifier(random_state=0).fit(values, labels).decay_
    assert decays[0] >= 1 > decays[1:].max()
    assert GABPClassifier(decay=2, random_state=0).fit(values, inner).decay_.tolist() == [2]


def test_training_ends_at_max_iter_or_after_three_steps_under_tol():
    def steps(**options):
        return GABPClassifier(decay=0.1, random_state=0, **options).fit(*moons(200, 0)).n_iter_

    assert (steps(tol=0, max_iter=7), steps(tol=1)) == (7, 3)


def test_nan_is_refused():
    with pytest.raises(ValueError, match="NaN"):
        GABPClassifier().fit([[0.0], [np.nan]], [0, 1])
