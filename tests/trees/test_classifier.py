import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numba.core.registry import cpu_target
from sklearn.ensemble import AdaBoostClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from entreval import C45Classifier, InputError
from entreval.trees import kernels
from tests.trees.tables import assert_same_tree, students


@parametrize_with_checks([C45Classifier()])
def test_it_follows_scikit_learns_conventions(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def table():
    frame = students(3000).drop(columns="town")
    return frame.drop(columns="result"), frame.result


def test_an_unseen_category_gets_the_majority_from_the_tree_and_its_rules():
    x, y = pd.DataFrame({"side": ["east"] * 3 + ["west"] * 2}), list("AAABB")
    tree, new = C45Classifier().fit(x, y), pd.DataFrame({"side": ["north", "west"]})
    assert tree.predict(new).tolist() == tree.rules(x, y).predict(new).tolist() == ["A", "B"]


@pytest.mark.parametrize("blank", [None, np.nan, "", "?"])
def test_a_blank_is_shared_among_the_branches(blank):
    tree = C45Classifier().fit(pd.DataFrame({"level": ["low"] * 2 + ["high"] * 4}), list("BBAAAA"))
    found = tree.predict_proba(pd.DataFrame({"level": [blank]}))
    np.testing.assert_allclose(found, [[2 / 3, 1 / 3]])


def test_columns_are_found_by_name_and_a_missing_one_is_named(table):
    x, y = table
    tree = C45Classifier().fit(x, y)
    shuffled = x[x.columns[::-1]].assign(extra=1)
    np.testing.assert_array_equal(tree.predict_proba(shuffled), tree.predict_proba(x))
    with pytest.raises(InputError, match="missing: hours"):
        tree.predict(x.drop(columns="hours"))
    with pytest.raises(InputError, match=r"column hours.*“many” is not a number"):
        tree.predict(x.assign(hours="many"))


def test_a_columns_storage_does_not_change_the_tree(table):
    x, y = table
    expected = C45Classifier().fit(x, y).tree_
    for other in (x.convert_dtypes(), x.astype(object), x.to_numpy(), x.to_numpy().tolist()):
        assert_same_tree(C45Classifier().fit(other, y.tolist()).tree_, expected)


def test_numbers_named_as_nominal_match_however_they_are_written():
    x, y = pd.DataFrame({"code": [1, 2, 3] * 5}), ["a", "b", "a"] * 5
    tree = C45Classifier(nominal=["code"]).fit(x, y)
    assert tree.export_text().splitlines()[1] == "code = 2: b (5)"
    assert tree.predict(pd.DataFrame({"code": [2.0, "2", "2.0", 3]})).tolist() == list("bbba")


def test_a_date_matches_however_it_is_stored():
    days = ["2024-09-01", "2025-09-01"]
    tree = C45Classifier().fit(pd.DataFrame({"intake": pd.to_datetime(days * 5)}), ["a", "b"] * 5)
    assert tree.predict(pd.DataFrame({"intake": days})).tolist() == ["a", "b"]


def test_rows_without_a_target_are_dropped_and_counted(table):
    x, y = table
    tree = C45Classifier().fit(x, y)
    assert tree.n_dropped_ == C45Classifier().fit(x, y.fillna("?")).n_dropped_ == y.isna().sum() > 0
    assert_same_tree(tree.tree_, C45Classifier().fit(x[y.notna()], y.dropna()).tree_)


def test_a_weight_counts_as_that_many_rows(table):
    x, y = table
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    repeated = C45Classifier().fit(x.loc[x.index.repeat(weights)], y.repeat(weights))
    assert_same_tree(C45Classifier().fit(x, y, weights).tree_, repeated.tree_)


@pytest.mark.parametrize(
    ("columns", "y"),
    [
        ({"x": [1.5]}, ["a"]),
        ({"x": range(6)}, ["a"] * 6),
        ({"same": [7] * 6, "word": ["w"] * 6, "empty": np.nan, "none": None}, list("aaaabb")),
    ],
    ids=["one row", "one class", "constant and empty columns"],
)
def test_nothing_to_learn_gives_one_leaf(columns, y):
    x = pd.DataFrame(columns)
    tree = C45Classifier().fit(x, y)
    assert tree.get_n_leaves() == 1
    assert set(tree.predict(x)) == set(tree.rules(x, y).predict(x)) == {"a"}


def test_a_tree_may_be_thousands_deep():
    x = np.arange(100_000.0)[:, None]
    y = np.arange(100_000) // 40 % 2
    tree = C45Classifier().fit(x, y)
    assert tree.get_depth() > 2000
    assert tree.score(x, y) == 1
    np.testing.assert_allclose(tree.predict_proba([[np.nan]]), [[0.5, 0.5]])
    assert len(tree.export_text()) < 250 * tree.get_n_nodes()


@pytest.mark.parametrize("scale", [1e-300, 1e-7, 1e290])
def test_thresholds_are_exact_at_any_scale(scale):
    x = np.random.default_rng(0).normal(size=(5000, 1))
    tree = C45Classifier().fit(x * scale, x[:, 0] > 0.3)
    assert tree.tree_.threshold[0] == x[x <= 0.3].max() * scale


def test_hundreds_of_classes_are_told_apart():
    y = np.arange(3000) % 300
    x = pd.DataFrame({"tens": (y // 10).astype(str), "ones": y % 10})
    assert C45Classifier().fit(x, y).score(x, y) == 1


def test_an_identifier_is_left_out_with_a_warning(table):
    x, y = table
    with pytest.warns(UserWarning, match="“name” is left out"):
        tree = C45Classifier().fit(x.assign(name=[f"s{n // 3 * 2 + n % 2}" for n in x.index]), y)
    assert tree.left_out_ == ["name"]
    assert tree.feature_importances_.argmax() == 0
    assert tree.feature_importances_[-1] == 0
    assert len(tree.predict(x)) == len(x)


def test_blanks_do_not_hide_an_identifier():
    x = pd.DataFrame({"contact": [f"p{n}@example.org" for n in range(20)] + [""] * 80})
    with pytest.warns(UserWarning, match="“contact” is left out"):
        C45Classifier().fit(x, [0, 1] * 50)


def test_kernels_compile_on_a_numba_without_its_private_options(monkeypatch):
    for owner in cpu_target.options.__mro__:
        for name in {"_nrt", "no_cfunc_wrapper"} & vars(owner).keys():
            monkeypatch.delattr(owner, name)
    assert kernels._compiled(lambda number: number + 1)(1) == 2


def test_bad_targets_and_settings_are_refused(table):
    x, y = table
    with pytest.raises(ValueError, match="continuous"):
        C45Classifier().fit(x, x.hours)
    with pytest.raises(InputError, match="criterion must be one of gain_ratio"):
        C45Classifier("gini").fit(x, y)
    with pytest.raises(InputError, match=r"column q2.*infinite"):
        C45Classifier().fit(x.assign(q2=np.inf), y)


def test_depth_and_confidence_limit_the_tree(table):
    sizes = [
        C45Classifier(**options).fit(*table).get_n_nodes()
        for options in ({"prune": False}, {}, {"confidence": 0.01})
    ]
    assert sizes[0] > sizes[1] > sizes[2]
    assert C45Classifier(max_depth=3, prune=False).fit(*table).get_depth() == 3


@pytest.mark.parametrize("missing", [0, 0.04])
def test_the_number_of_threads_does_not_change_the_tree(missing, monkeypatch):
    frame, trees = students(60_000, missing=missing), []
    for threads in ("1", "5"):
        monkeypatch.setenv("ENTREVAL_THREADS", threads)
        trees.append(C45Classifier().fit(frame.drop(columns="result"), frame.result).tree_)
    assert_same_tree(*trees)


def test_each_rules_support_and_confidence_are_those_of_the_table():
    random = np.random.default_rng(0)
    x = pd.DataFrame(random.integers(1, 6, (4000, 4)), columns=list("abcd"))
    y = np.where((x.a > 3) & (x.b > 2) | (x.c <= 1), "yes", "no")
    y[:80] = "yes"
    rules = C45Classifier().fit(x, y).rules(x, y)
    assert {"a is above 3 and b is above 2", "c is at most 1"} <= set(rules.table.rule)
    assert rules.table.confidence.min() < 1
    for words, label, _rows, support, confidence in rules.table.to_numpy():
        met = x.eval(words.replace("is above", ">").replace("is at most", "<="))
        assert (support, confidence) == pytest.approx((met.mean(), (y[met] == label).mean()))
    assert (rules.predict(x) == y)[80:].all()


def test_weighted_rules_are_the_rules_of_repeated_rows(table):
    x, y = (part[:600] for part in table)
    tree, weights = C45Classifier().fit(x, y), np.arange(600) % 3
    repeated = tree.rules(x.loc[x.index.repeat(weights)], y.repeat(weights))
    assert str(tree.rules(x, y, weights)) == str(repeated)


def test_a_second_process_compiles_nothing_whatever_the_columns(table):
    x, y = table
    C45Classifier().fit(x, y).predict(x)
    script = (
        "import entreval, numpy\n"
        "x = numpy.random.default_rng(0).normal(size=(900, 3)).astype('f4')\n"
        "entreval.C45Classifier('balanced').fit(x, x[:, 0] > 0).predict(x)\n"
    )
    settings = os.environ | {"NUMBA_DEBUG_CACHE": "1"}
    log = subprocess.check_output([sys.executable, "-c", script], env=settings, text=True)
    assert "data loaded" in log
    assert "data saved" not in log


@pytest.mark.parametrize("kind", [int, float, str])
def test_truth_values_may_come_back_as_numbers_or_text(kind):
    x = pd.DataFrame({"flag": [True, False] * 20})
    tree = C45Classifier().fit(x, ["yes", "no"] * 20)
    assert tree.predict_proba(x.head(2).astype(kind)).tolist() == [[0, 1], [1, 0]]


def test_a_column_named_as_nominal_is_used_whatever_its_header():
    x = pd.DataFrame({"user": list(range(8)) * 10})
    assert C45Classifier(nominal=["user"]).fit(x, x["user"] % 2).score(x, x["user"] % 2) == 1


def test_it_can_be_boosted():
    x = np.random.default_rng(0).normal(size=(600, 4))
    y = x.sum(axis=1) > 0
    stump = C45Classifier(max_depth=1)
    boosted = AdaBoostClassifier(stump, n_estimators=40, random_state=0).fit(x[:400], y[:400])
    assert boosted.score(x[400:], y[400:]) > 0.85
