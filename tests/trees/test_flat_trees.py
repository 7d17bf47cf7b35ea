import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from entreval import InputError
from entreval.trees.prediction import predict_proba
from entreval.trees.tree import Tree, from_sklearn


@pytest.fixture(scope="module")
def fitted():
    random = np.random.default_rng(0)
    values = random.integers(0, 30, (3000, 6)) / 10
    labels = (values[:, 0] + values[:, 1] + random.normal(size=3000)).round().clip(2, 4)
    values[random.random(values.shape) < 0.1] = np.nan
    return RandomForestClassifier(12, min_samples_leaf=3, random_state=0).fit(values, labels)


def test_a_stored_forest_predicts_as_scikit_learn_does_even_on_its_thresholds(fitted):
    random = np.random.default_rng(1)
    values = random.integers(0, 60, (9000, 6)) / 20
    values[random.random(values.shape) < 0.1] = np.nan
    stored = Tree.from_arrays(from_sklearn(fitted).arrays("topic/"), "topic/")
    np.testing.assert_allclose(predict_proba(stored, values), fitted.predict_proba(values))


@pytest.mark.parametrize(
    ("name", "value"), [("first_child", 0), ("first_child", 10**6), ("missing", 2), ("roots", 3)]
)
def test_a_damaged_tree_is_refused(fitted, name, value):
    arrays = from_sklearn(fitted).arrays()
    arrays[name][0] = value
    with pytest.raises(InputError, match="damaged"):
        Tree.from_arrays(arrays)
