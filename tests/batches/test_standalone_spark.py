"""A standalone master: with no worker, and with two, one of which dies in the middle of a pass."""

import operator
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from entreval_spark.engine import WAIT_SETTING, spark_engine
from tests.batches.slices import sliced
from tests.spark_servers import PATIENCE, spark_master, standalone_spark  # noqa: F401

pytestmark = pytest.mark.spark


@pytest.mark.usefixtures("spark_master")
def test_a_job_that_no_worker_takes_says_so_and_nothing_else(tmp_path):
    (tmp_path / "table.csv").write_text("x,result\n1,a\n2,b\n")
    command = [sys.executable, "-m", "entreval_services", "tree", "table.csv", "--target=result"]
    done = subprocess.run(
        [*command, "--engine=spark", "--out=out"],
        cwd=tmp_path,
        env=os.environ | {WAIT_SETTING: "1", "SPARK_CONF_DIR": ""},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
    assert "No Spark worker on spark://127.0.0.1" in done.stderr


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
