import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import psutil
import pytest

from entreval import C45Classifier
from entreval.batches.files import open_parquet
from entreval.trees.datasets import dataset_of
from entreval.trees.settings import Settings
from entreval.trees.streaming import train_on
from entreval_spark.engine import spark_engine
from scripts.cluster import CORE, lacking
from tests.service.servers import running
from tests.spark_servers import PATIENCE, spark_master, standalone_spark  # noqa: F401
from tests.trees.tables import assert_same_tree, students

pytestmark = pytest.mark.spark


def wait_until(done):
    deadline = time.monotonic() + PATIENCE
    while not done():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_tree_survives_the_loss_of_an_executor(standalone_spark, tmp_path):  # noqa: F811
    frame = students(20_000).drop(columns="town")
    frame.to_parquet(tmp_path / "table.parquet", row_group_size=5000)
    stalled = tmp_path / "stalled"

    def stall_once(marker, batch):
        """The first task to count the second batch says who it is, and waits to be killed."""
        if batch.start == 5000 and not marker.exists():
            marker.with_suffix(".part").write_text(str(os.getpid()))
            marker.with_suffix(".part").rename(marker)
            time.sleep(240)
        return batch.rows

    def kill_its_executor():
        wait_until(stalled.exists)
        above = psutil.Process(int(stalled.read_text())).parents()
        (executor,) = (one.pid for one in above if one.parent() in standalone_spark.workers)
        standalone_spark.kill(executor)

    with spark_engine(tmp_path, 2**22) as engine, ThreadPoolExecutor() as pool:
        wait_until(lambda: engine.context._jsc.sc().getExecutorIds().size() == 2)
        killed = pool.submit(kill_its_executor)
        table = open_parquet(tmp_path / "table.parquet")
        dataset = dataset_of(table.source(engine, rows=5000), table.layout, "result")
        stalling = dataset.source.through(partial(stall_once, stalled))
        grown = train_on(replace(dataset, source=stalling), Settings(raising=False))
        killed.result()
    expected = C45Classifier(raising=False).fit(frame.drop(columns="result"), frame.result)
    assert grown.passes > 1
    assert_same_tree(grown.tree, expected.tree_)


@pytest.mark.cluster
def test_a_spark_job_runs_through_celery(missing, tmp_path):
    roles = [*CORE, "spark-queue"]
    if absent := lacking(roles):
        missing(f"the cluster needs {absent}")
    frame = students(3000).drop(columns="town")
    frame.to_csv(tmp_path / "table.csv", index=False)
    with running(roles, ENTREVAL_SPARK_MASTER="local[2]", ENTREVAL_LEASE_SECONDS="60") as cluster:
        api = cluster.client("analyst")
        table = api.upload(tmp_path / "table.csv")
        job = api.submit("tree", table=table, target="result", engine="spark")
        result = api.result(job, seconds=300)
    expected = C45Classifier().fit(frame.drop(columns="result"), frame.result)
    assert (result["engine"], result["nodes"]) == ("spark", expected.get_n_nodes())
