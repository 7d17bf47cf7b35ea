"""Batches merge in one order, whichever engine runs them."""

import operator
import os

import numpy as np
import pandas as pd
import pytest

from entreval import InputError
from entreval.batches.engine import LocalEngine
from entreval.batches.files import open_large
from entreval.errors import Problems
from entreval.language import speaking
from entreval_spark.engine import spark_engine
from tests.batches.slices import sliced
from tests.spark_servers import local_spark  # noqa: F401

# Magnitudes so unlike that any other order of summing gives another result.
VALUES = np.random.default_rng(0).normal(size=20_000) * np.logspace(-8, 8, 20_000)


def total(source):
    return source.fold(lambda batch: batch.rows["x"].sum(), operator.add)


def scores(path, engine):
    def parsed(batch):
        problems = Problems()
        values = batch.rows.numbers("score", problems).values
        problems.raise_any()
        return {"x": values}

    return open_large(path, path.with_suffix(".pq")).source(engine, rows=100).through(parsed)


def test_a_float_sum_does_not_depend_on_the_threads(monkeypatch):
    sums = set()
    for threads in "137":
        monkeypatch.setenv("ENTREVAL_THREADS", threads)
        sums.add(total(sliced({"x": VALUES}, 100)))
    assert list(sums) == [pytest.approx(VALUES.sum())]


@pytest.mark.parametrize("memory", [1, 2**30])
def test_stored_batches_are_made_once_and_keep_their_order(tmp_path, memory):
    made = []

    def doubled(batch):
        made.append(batch.start)
        return {"x": 2 * batch.rows["x"]}

    stored = sliced({"x": VALUES}, 300, LocalEngine(memory, tmp_path)).through(doubled).stored()
    for _ in range(2):
        rows = np.concatenate(list(stored.map(lambda batch: batch.rows["x"])))
        np.testing.assert_array_equal(rows, 2 * VALUES)
    assert sorted(made) == list(range(0, len(VALUES), 300))


@pytest.mark.spark
@pytest.mark.usefixtures("local_spark")
def test_spark_sums_to_the_same_bit(tmp_path):
    path = tmp_path / "scores.parquet"
    pd.DataFrame({"score": VALUES}).to_parquet(path, row_group_size=250)
    local = scores(path, LocalEngine(folder=tmp_path))
    with spark_engine(tmp_path) as engine:
        source = scores(path, engine)
        assert total(source) == total(local)
        assert total(source.stored()) == total(local.stored())
        assert os.getpid() not in source.map(lambda _batch: os.getpid())


@pytest.mark.spark
@pytest.mark.usefixtures("local_spark")
def test_bad_input_on_spark_names_its_cell_in_the_users_language(tmp_path):
    path = tmp_path / "scores.parquet"
    pd.DataFrame({"score": ["1"] * 700 + ["many"]}).to_parquet(path, row_group_size=100)
    with speaking("zh"), spark_engine(tmp_path) as engine:
        with pytest.raises(InputError) as here:
            total(scores(path, LocalEngine()))
        with pytest.raises(InputError) as there:
            total(scores(path, engine))
    assert there.value.problems == here.value.problems
    assert there.value.problems[0].place.row == 701


def test_rows_that_are_kept_are_numbered_anew_and_empty_batches_go():
    source = sliced({"x": np.arange(12)}, 3).keeping(lambda rows: rows["x"][rows["x"] % 7 > 3])
    found = list(source.map(lambda batch: (batch.start, batch.rows.tolist())))
    assert (source.size, found) == (4, [(0, [4, 5]), (2, [6]), (3, [11])])
