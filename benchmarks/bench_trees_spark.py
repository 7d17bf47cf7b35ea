"""C4.5 on Spark, beside MLlib's DecisionTreeClassifier in the same session."""

import os
import tempfile
import time
from pathlib import Path

from pyspark.ml.classification import DecisionTreeClassifier
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import SparkSession

from benchmarks.harness import Figure, peer, record
from benchmarks.tree_data import answers, answers_file
from entreval.batches.files import open_parquet
from entreval.trees.datasets import dataset_of
from entreval.trees.prediction import predict_proba
from entreval.trees.settings import Settings
from entreval.trees.streaming import train_on
from entreval_spark.engine import spark_engine
from entreval_spark.session import spark_context

_ROWS, _DEPTH = 10_000_000, 10


def _ours(path, megabytes):
    with (
        tempfile.TemporaryDirectory() as folder,
        spark_engine(Path(folder), megabytes * 2**20) as engine,
    ):
        table = open_parquet(path)
        dataset = dataset_of(table.source(engine), table.layout, "label")
        return train_on(dataset, Settings(max_depth=_DEPTH))


def _features(session, path):
    rows = session.read.parquet(str(path))
    assembler = VectorAssembler(inputCols=rows.columns[:-1], outputCol="features")
    return assembler.transform(rows).select("features", "label")


def _theirs(session, path):
    tree = DecisionTreeClassifier(maxDepth=_DEPTH, impurity="entropy", maxMemoryInMB=1024)
    return tree.fit(_features(session, path))


def _timed(work, *arguments):
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def main():
    small, large = answers_file(500_000), answers_file(_ROWS)
    x, y = answers(200_000, 1)
    os.environ["PYSPARK_SUBMIT_ARGS"] = "--driver-memory 10g pyspark-shell"
    with spark_context() as context:
        session = SparkSession(context)
        _ours(small, 128), _theirs(session, small)
        ours = {megabytes: _timed(_ours, large, megabytes) for megabytes in (4096, 256)}
        model, their_time = _timed(_theirs, session, large)
        with tempfile.TemporaryDirectory() as folder:
            x.assign(label=y).to_parquet(test := Path(folder, "test.parquet"))
            right = model.transform(_features(session, test)).where("prediction = label").count()
    figures = [
        Figure(
            f"Fit 10M × 28 to depth 10, with {megabytes} MB ({grown.passes} counting passes)",
            peer("pyspark", "MLlib"),
            f"{their_time:.1f} s, {right / len(y):.1%} right",
            f"{our_time:.1f} s, {(predict_proba(grown.tree, x).argmax(1) == y).mean():.1%} right",
            f"{their_time / our_time:.1f}×",
            "at least 3×",
            their_time / our_time >= 3,
        )
        for megabytes, (grown, our_time) in ours.items()
    ]
    method = (
        "Synthetic answers in Parquet, in one local Spark session that both have warmed up on "
        "500,000 rows. Each time runs from the file to the tree, pruned in our case; one run each. "
        "MLlib has a 10 GB heap, which holds its cached rows. Accuracy is on 200,000 new rows."
    )
    record("trees_spark", "C4.5 on Spark", method, figures)


if __name__ == "__main__":
    main()
