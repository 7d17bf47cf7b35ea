import numpy as np
import pandas as pd
import pytest

from entreval import C45Classifier, InputError
from entreval.batches.engine import LocalEngine
from entreval.batches.files import open_parquet
from entreval.trees.datasets import EXACT_VALUES, dataset_of
from entreval.trees.prediction import predict_proba
from entreval.trees.settings import CRITERIA, Settings
from entreval.trees.statistics import statistics_of
from entreval.trees.streaming import train_on
from tests.trees.tables import assert_same_tree, students


def streamed(frame, folder, memory, batch=4000, **options):
    frame.to_parquet(folder / "table.parquet", row_group_size=batch)
    table = open_parquet(folder / "table.parquet")
    source = table.source(LocalEngine(memory, folder), rows=batch)
    return dataset_of(source, table.layout, "result", **options)


def in_memory(frame, **options):
    return C45Classifier(**options).fit(frame.drop(columns="result"), frame.result).tree_


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(("memory", "batch"), [(2**19, 1700), (2**22, 5003)])
def test_any_batches_and_budget_give_the_tree_of_memory(tmp_path, criterion, memory, batch):
    frame, options = students(12_000), {"criterion": criterion, "raising": False}
    grown = train_on(streamed(frame, tmp_path, memory, batch), Settings(**options))
    assert grown.passes > 1
    assert_same_tree(grown.tree, in_memory(frame, **options))


@pytest.mark.parametrize("options", [{"max_depth": 3}, {"prune": False}, {"min_leaf": 500}])
def test_a_tree_that_never_fits_in_memory_is_the_same_too(tmp_path, options):
    frame = students(1500, seed=1).drop(columns="town")
    grown = train_on(streamed(frame, tmp_path, 1), Settings(raising=False, **options))
    assert_same_tree(grown.tree, in_memory(frame, raising=False, **options))


def test_subtrees_that_fit_are_raised(tmp_path):
    dataset = streamed(students(12_000).drop(columns="town"), tmp_path, 2**21)
    raised, plain = (train_on(dataset, Settings(raising=raising)) for raising in (True, False))
    assert raised.passes > 1
    assert len(raised.tree) != len(plain.tree)


def test_many_values_are_cut_at_quantiles_that_batches_do_not_move(tmp_path):
    x = np.random.default_rng(0).lognormal(0, 3, 300_000)
    frame = pd.DataFrame({"x": x, "result": x > 2})
    datasets = [streamed(frame, tmp_path, 2**20, batch) for batch in (20_000, 70_001)]
    one, other = (train_on(dataset, Settings()).tree for dataset in datasets)
    assert datasets[0].binned == ("x",)
    assert_same_tree(one, other)
    assert (predict_proba(one, x[:, None]).argmax(1) != (x > 2)).mean() < 1 / EXACT_VALUES


def test_held_out_rows_are_the_ones_that_the_tree_did_not_learn_from(tmp_path):
    dataset = streamed(students(12_000), tmp_path, 2**20)
    held = dataset.sample(range(2**30))
    learned = train_on(dataset, Settings(), 2**30).tree.counts[0]
    assert len(held) == pytest.approx(dataset.size / 4, rel=0.1)
    expected = students(12_000).result.value_counts().sort_index()
    np.testing.assert_allclose(learned + np.bincount(held.labels), expected)


@pytest.mark.parametrize("exact", [True, False])
def test_the_counts_are_the_tables_own(tmp_path, exact):
    frame = students(12_000).dropna(subset="result")
    statistics = statistics_of(streamed(frame, tmp_path, 2**20, exact=exact), Settings())
    counts = statistics.counts.set_index(["attribute", "value", "class"])["count"]
    threshold = statistics.attributes.threshold[0]
    high = frame[frame.result == "high"]
    assert counts["hours", f"> {threshold:g}", "high"] == (high.hours > threshold).sum()
    assert counts["town", "t77", "high"] == (high.town == "t77").sum()
    assert counts["q1", "4", "high"] == (high.q1 == 4).sum()
    assert counts["major", "", "high"] == high.major.isna().sum()


def test_an_infinite_cell_is_named(tmp_path):
    frame = students(9000)
    frame.loc[8000, ["hours", "result"]] = np.inf, "low"
    with pytest.raises(InputError, match="row 8001, column hours"):
        streamed(frame, tmp_path, 2**20)
