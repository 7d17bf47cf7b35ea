import numpy as np
import pytest

from entreval.trees import coding
from entreval.trees.attributes import Attribute
from entreval.trees.settings import CRITERIA, Settings
from entreval.trees.training import Examples, train
from tests.trees.naive import Naive, by_class


def generated(seed):
    """Small whole numbers, so that ties are common; some tables have gaps, and some weights."""
    random = np.random.default_rng(seed)
    rows, classes = random.integers(40, 130), random.integers(2, 5)
    sizes = [None, *random.choice(np.array([None, None, 2, 3, 6]), 4)]
    columns = [random.integers(0, size or random.choice([4, 16]), rows) * 1.0 for size in sizes]
    signal = sum(column / column.max() for column in columns[:4]) + random.normal(0, 0.3, rows)
    labels = (signal.argsort().argsort() * classes) // rows
    for column in columns:
        column[random.random(rows) < [0, 0.01, 0.15][seed % 3]] = np.nan
    weights = random.uniform(0.5, 3, rows) if seed % 4 == 0 else np.ones(rows)
    attributes = [Attribute("x", size and tuple("abcdef"[:size])) for size in sizes]
    return Examples(attributes, columns, labels, int(classes), weights=weights), sizes


def naive_tree(examples, sizes, **options):
    values = [[None if np.isnan(v) else v for v in row] for row in np.array(examples.columns).T]
    rows = list(zip(values, examples.labels.tolist(), examples.weights.tolist(), strict=True))
    return Naive(rows, sizes, **options).tree()


def assert_agrees(tree, naive, node=0):
    expected = by_class(naive.rows, range(tree.counts.shape[1]))
    np.testing.assert_allclose(tree.counts[node], expected, atol=1e-9)
    assert tree.branches[node] == len(naive.children)
    if naive.test:
        assert tree.attribute[node] == naive.test.attribute
        threshold = naive.test.threshold
        np.testing.assert_equal(tree.threshold[node], np.nan if threshold is None else threshold)
    for child, twin in zip(tree.children(node), naive.children, strict=True):
        assert_agrees(tree, twin, child)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("seed", range(24))
def test_histograms_and_sorted_rows_both_grow_the_naive_tree(seed, criterion, monkeypatch):
    examples, sizes = generated(seed)
    options = {"criterion": criterion, "raising": seed % 5 > 0}
    naive = naive_tree(examples, sizes, **options)
    assert_agrees(train(examples, Settings(**options)), naive)
    monkeypatch.setattr(coding, "_MOST_NARROW_VALUES", seed % 2 * 3)
    assert_agrees(train(examples, Settings(**options)), naive)


def test_the_generated_tables_do_call_for_raising():
    def size(seed, raising):
        return len(train(generated(seed)[0], Settings(raising=raising)))

    raised = [seed for seed in range(24) if seed % 5 and size(seed, True) != size(seed, False)]
    assert {seed % 3 for seed in raised} == {0, 1, 2}
