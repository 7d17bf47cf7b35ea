"""Reliability, change and metrics, against published values and other libraries."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import entreval
from entreval.surveys.change import change
from entreval.surveys.metrics import measure, roc_curve
from entreval.surveys.reliability import reliability


def correlated(rows, items, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, 1)) + rng.normal(size=(rows, items))


def test_alpha_matches_the_reference_case(shared):
    case = json.loads((shared / "reference/cases/cronbach-tci.json").read_text())
    table = case["input"]["table"]
    assert entreval.cronbach_alpha(table) == pytest.approx(case["expected"]["alpha"], abs=1e-9)
    gappy = pd.DataFrame([*table, [None, 1, 5]], dtype="Int64")
    assert entreval.cronbach_alpha(gappy) == pytest.approx(case["expected"]["alpha"], abs=1e-9)


def test_alpha_needs_two_items():
    with pytest.raises(entreval.InputError):
        entreval.cronbach_alpha([[1], [2]])


def test_alphas_interval_covers_the_true_value_95_times_in_100():
    found = [reliability(correlated(40, 4, seed)) for seed in range(600)]
    # Four items that correlate at 0.5 have an alpha of 0.8, by Spearman and Brown.
    assert np.mean([r.alpha_low < 0.8 < r.alpha_high for r in found]) == pytest.approx(
        0.95, abs=0.025
    )


def test_item_figures_kmo_and_bartlett_follow_their_definitions():
    values = correlated(100, 3)
    found, r = reliability(values), np.corrcoef(values.T)
    triples = [(0, 1, 2), (0, 2, 1), (1, 2, 0)]
    plain = sum(r[i, j] ** 2 for i, j, _k in triples)
    partial = sum(
        (r[i, j] - r[i, k] * r[j, k]) ** 2 / (1 - r[i, k] ** 2) / (1 - r[j, k] ** 2)
        for i, j, k in triples
    )
    statistic = -(99 - 11 / 6) * np.log(np.linalg.det(r))
    assert found.kmo == pytest.approx(plain / (plain + partial))
    assert (found.bartlett, found.bartlett_df) == pytest.approx((statistic, 3))
    assert found.bartlett_p == pytest.approx(stats.chi2.sf(statistic, 3), rel=1e-9, abs=0)
    assert found.item_total[0] == pytest.approx(
        stats.pearsonr(values[:, 0], values[:, 1:].sum(1))[0]
    )
    assert found.alpha_without[0] == pytest.approx(entreval.cronbach_alpha(values[:, 1:]))


@pytest.mark.parametrize("items", [2, 3, 6])
@pytest.mark.parametrize("turned", [0, 1])
def test_only_the_reversed_item_looks_reversed(items, turned):
    values = correlated(300, items + 4)
    assert not any(reliability(values[:, :items], values[:, items:]).looks_reversed)
    values[:, turned] *= -1
    found = reliability(values[:, :items], values[:, items:])
    assert np.flatnonzero(found.looks_reversed).tolist() == [turned]


def test_a_constant_or_copied_item_gives_no_false_figure():
    values = correlated(50, 3)
    assert np.isnan(reliability(np.c_[values, np.ones(50)]).item_total[3])
    assert np.isnan(reliability(np.c_[values, values[:, 0]]).kmo)


def test_change_is_paired_by_student_whatever_the_order():
    before, after = correlated(30, 2).T + np.c_[[0, 0.5]]
    ids = [f"s{at}" for at in range(30)]
    found = change(pd.Series(before, ids), pd.Series(after, ids)[::-1])
    expected = stats.ttest_rel(after, before)
    assert found.paired
    assert (found.change_low, found.change_high) == pytest.approx(expected.confidence_interval())
    assert (found.p, found.effect) == pytest.approx((expected.pvalue, expected.statistic / 30**0.5))


def test_anonymous_waves_are_compared_by_welchs_test():
    before, after = correlated(30, 1)[:, 0], 2 * correlated(20, 1, 1)[:, 0] + 1
    found = change(pd.Series(before, [""] * 30), pd.Series(after, [""] * 20))
    welch, student = (stats.ttest_ind(after, before, equal_var=same) for same in (False, True))
    assert not found.paired
    assert (found.change_low, found.change_high) == pytest.approx(welch.confidence_interval())
    assert found.effect == pytest.approx(student.statistic * (1 / 30 + 1 / 20) ** 0.5)
    assert change(pd.Series(before[:9], [""] * 9), pd.Series(after, [""] * 20)) is None


def test_the_effect_sizes_interval_covers_the_true_effect():
    rng, index = np.random.default_rng(0), [""] * 40
    draws = (rng.normal([[0], [0.5]], 1, (2, 40)) for _draw in range(400))
    found = [change(pd.Series(a, index), pd.Series(b, index)) for a, b in draws]
    covered = np.mean([each.effect_low < 0.5 < each.effect_high for each in found])
    assert covered == pytest.approx(0.95, abs=0.03)


def test_the_six_metrics_and_the_curve_match_scikit_learn():
    rng = np.random.default_rng(0)
    chance = rng.random(500).round(1)
    truth, said = rng.random(500) < chance, chance > 0.5
    found = measure(truth, chance)
    assert found.auc == pytest.approx(metrics.roc_auc_score(truth, chance))
    assert found.accuracy == pytest.approx(metrics.accuracy_score(truth, said))
    assert found.sensitivity == pytest.approx(metrics.recall_score(truth, said))
    assert found.specificity == pytest.approx(metrics.recall_score(~truth, ~said))
    assert found.youden == pytest.approx(
        metrics.balanced_accuracy_score(truth, said, adjusted=True)
    )
    assert found.kappa == pytest.approx(metrics.cohen_kappa_score(truth, said))
    assert metrics.auc(*roc_curve(truth, chance)) == pytest.approx(found.auc)
