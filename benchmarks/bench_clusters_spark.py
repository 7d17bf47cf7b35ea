"""GA-K-means on Spark beside MLlib's KMeans, on ten million ratings."""

import multiprocessing
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from benchmarks.cluster_data import ratings
from benchmarks.harness import DATA, Figure, peer, record
from entreval.batches.files import open_parquet
from entreval.clusters.model import find_clusters
from entreval.clusters.ratings import rating_cohort
from entreval.clusters.search import Settings
from entreval.recommend.ratings import RatingColumns
from entreval.threads import cores
from entreval_spark.engine import spark_engine

K, RESTARTS = 20, 10
TABLE, VECTORS = DATA / "clusters-10m.parquet", DATA / "clusters-10m.libsvm"


def generate() -> None:
    """The same ratings twice: as a shuffled long table, and as MLlib's ready-made vectors."""
    from sklearn.datasets import dump_svmlight_file

    DATA.mkdir(exist_ok=True)
    matrix = ratings(200_000, seed=100)
    dump_svmlight_file(matrix, np.zeros(matrix.shape[0]), str(VECTORS), zero_based=False)
    entries = matrix.tocoo()
    long = pd.DataFrame({"student": entries.row, "course": entries.col, "rating": entries.data})
    long.sample(frac=1, random_state=0).to_parquet(TABLE, index=False)


def _ours() -> tuple[float, float, float, float]:
    """Seconds, SSE, and the peak megabytes of the driver's Python and Java."""
    with tempfile.TemporaryDirectory(dir=DATA) as folder, spark_engine(Path(folder)) as engine:
        start = time.perf_counter()
        table = open_parquet(TABLE)
        columns = RatingColumns("student", "course", "rating")
        cohort = rating_cohort(table.source(engine), table.layout, columns)
        model, _found = find_clusters(cohort, Settings(K))
        error = sum(census.error for _rows, census in model.assign_all(cohort.students))
        seconds = time.perf_counter() - start
        (java,) = (child for child in psutil.Process().children() if child.name() == "java")
        return seconds, error, _peak_megabytes(psutil.Process()), _peak_megabytes(java)


def _mllib(goal: float) -> tuple[list[float], list[float]]:
    """Each restart's seconds and SSE, until one reaches `goal`."""
    from pyspark.ml.clustering import KMeans
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master(f"local[{cores()}]").config("spark.ui.enabled", "false")
    builder = builder.config("spark.driver.host", "127.0.0.1").config("spark.driver.memory", "4g")
    vectors = builder.getOrCreate().read.format("libsvm").load(str(VECTORS), numFeatures=3500)
    vectors = vectors.repartition(cores()).cache()
    vectors.count()
    times: list[float] = []
    errors: list[float] = []
    while len(times) < RESTARTS and min(errors, default=np.inf) > goal:
        start = time.perf_counter()
        errors.append(KMeans(k=K, seed=len(times)).fit(vectors).summary.trainingCost)
        times.append(time.perf_counter() - start)
    return times, errors


def _peak_megabytes(process: psutil.Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def _apart(work: Callable[..., Any], *arguments: Any) -> Any:
    """In a process of its own, with its own Java and its own peak of memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main() -> None:
    if not TABLE.exists():
        _apart(generate)
    ours, error, python, jvm = _apart(_ours)
    times, errors = _apart(_mllib, error)
    work = f"{len(open_parquet(TABLE)):,} ratings by 200,000 students"
    outcome = (
        f"{sum(times) / ours:.1f}×, SSE {error / min(errors) - 1:+.2%} against its best of "
        f"{len(times)} runs of {np.mean(times):.1f} s"
    )
    figures = [
        Figure(
            work,
            peer("pyspark", "MLlib KMeans"),
            f"{sum(times):.1f} s",
            f"{ours:.1f} s",
            outcome,
            "2×",
            sum(times) >= 2 * ours,
        ),
        Figure(
            "The same, against one run",
            peer("pyspark", "MLlib KMeans"),
            f"{np.mean(times):.1f} s",
            f"{ours:.1f} s",
            f"{ours / np.mean(times):.1f}× the time, SSE {error / np.mean(errors) - 1:+.2%}",
            lost=ours > np.mean(times),
        ),
        Figure(
            "The driver's peak memory",
            "",
            "",
            f"{python + jvm:.0f} MB",
            f"Python {python:.0f} MB, Java {jvm:.0f} MB",
            "under 1 GB",
            python + jvm < 1024,
        ),
    ]
    method = (
        "K = 20, on synthetic ratings, on Spark in local mode, whose start is not timed. Our time "
        "runs from a shuffled long table in Parquet to each student's cluster, and includes "
        "starting Python workers. "
        "MLlib's is only that of fitting cached vectors, with its defaults, restarted "
        "until it reaches our sum of squared errors (SSE), ten times at most."
    )
    record("clusters_spark", "GA-K-means on Spark", method, figures)


if __name__ == "__main__":
    main()
