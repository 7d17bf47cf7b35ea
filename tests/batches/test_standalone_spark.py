"""A standalone master with two executors, one of which dies in the middle of a pass."""

import operator
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from entreval_spark.engine import spark_engine
from tests.batches.slices import sliced
from tests.spark_servers import PATIENCE, standalone_spark  # noqa: F401

pytestmark = pytest.mark.spark


def test_a_killed_executors_work_is_done_again(standalone_spark, tmp_path):  # noqa: F811
    started, go = tmp_path / "started", tmp_path / "go"
    started.mkdir()

    def slow_sum(batch):
        from pyspark import TaskContext

        task = TaskContext.get()
        (started / f"{task.partitionId()}-{task.attemptNumber()}").touch()
        while not go.exists():
            time.sleep(0.05)
        return int(batch.rows["x"].sum())

    with spark_engine(tmp_path) as engine, ThreadPoolExecutor(1) as pool:
        source = sliced({"x": np.arange(1000)}, 100, engine)
        total = pool.submit(source.fold, slow_sum, operator.add)
        try:
            deadline = time.monotonic() + PATIENCE
            while len(list(started.iterdir())) < 2 and time.monotonic() < deadline:
                time.sleep(0.05)
            standalone_spark.kill(standalone_spark.executors()[0])
        finally:
            go.touch()
        assert total.result() == 999 * 1000 // 2
    assert list(started.glob("*-1")), "no task was run again"
