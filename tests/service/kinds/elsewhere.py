"""Run on the spark queue, and count with Spark if a master is set."""

import os
from pathlib import Path

from entreval_jobs.kind import Kind, Params, Stage
from entreval_jobs.results import write_result


class ElsewhereParams(Params):
    local_file: Path | None = None


def count(params, unit):
    findings = {"parent": os.getppid()}
    if master := os.environ.get("ENTREVAL_SPARK_MASTER"):
        from pyspark import SparkContext

        with SparkContext(master, "count") as spark:
            squares = spark.parallelize(range(10), 2).map(lambda number: number * number)
            findings |= {"total": squares.sum(), "master": spark.master}
    write_result(unit, "elsewhere", params, findings, headline=[])


KIND = Kind("elsewhere", ElsewhereParams, [Stage("count", count, queue=lambda _params: "spark")])
