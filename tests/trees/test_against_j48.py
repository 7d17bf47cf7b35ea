import numpy as np
import pandas as pd
import pytest

from entreval import C45Classifier, read_table


@pytest.fixture(scope="module")
def sets(shared):
    """Each ARFF set's attributes and classes, with what Weka 3.6.14 made of it."""
    reference = pd.read_csv(shared / "reference" / "j48.csv")
    frames = [read_table(shared / "data" / "arff" / f"{name}.arff") for name in reference.data]
    pairs = zip(reference.itertuples(), frames, strict=True)
    return [(j48, frame.iloc[:, :-1], frame.iloc[:, -1]) for j48, frame in pairs]


def test_the_trees_have_j48s_size_and_training_accuracy(sets):
    assert len(sets) == 10
    for j48, x, y in sets:
        tree = C45Classifier().fit(x, y)
        found = (tree.get_n_leaves(), tree.get_n_nodes(), (tree.predict(x) == y).sum())
        # J48 will not cut between values within 0.00001, as glass's refractive indices are.
        # With that column times 100,000, Weka 3.6.14 gives these figures.
        rescaled = (26, 51, 201)
        published = (j48.leaves, j48.nodes, j48.correct_in_training)
        assert found == (rescaled if j48.data == "glass" else published), j48.data


def test_cross_validated_accuracy_is_within_half_a_point_of_j48s(sets):
    gaps = []
    for j48, x, y in sets:
        folds = [np.arange(len(y)) % 10 == fold for fold in range(10)]
        right = sum((C45Classifier().fit(x[~f], y[~f]).predict(x[f]) == y[f]).sum() for f in folds)
        gaps.append((right - j48.correct_in_10_folds) / len(y))
    assert np.mean(gaps) >= -0.005


def test_missing_votes_are_shared_out_as_in_j48s_printed_tree(sets):
    _j48, x, y = next(found for found in sets if found[0].data == "vote")
    lines = C45Classifier().fit(x, y).export_text().splitlines()
    assert lines[0] == "physician-fee-freeze = n: democrat (253.41/3.75)"
    assert lines[-1] == "|   |   mx-missile = y: democrat (6.03/1.03)"
