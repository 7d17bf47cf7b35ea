"""Starting Spark: in local mode on loopback, or on the master that the environment names."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from entreval.batches.engine import DEFAULT_MEMORY
from entreval.errors import EntrevalError, InputError
from entreval.language import _
from entreval.threads import thread_count

if TYPE_CHECKING:
    from pyspark import SparkContext

MASTER_SETTING = "ENTREVAL_SPARK_MASTER"
_LOOPBACK = "127.0.0.1"
_SETTINGS = {
    "spark.app.name": "entreval",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    "spark.driver.maxResultSize": "0",
    # Results pass through Java's heap, which may grow to the budget. The serial collector
    # grows it only for live data, where the default one fills it with garbage. Java computes
    # nothing here, so it needs no optimising compiler.
    "spark.driver.defaultJavaOptions": "-Xms128m -XX:+UseSerialGC -XX:TieredStopAtLevel=1",
    # Spark runs a task on each core, so a task keeps to one thread.
    "spark.executorEnv.ENTREVAL_THREADS": "1",
    "spark.executorEnv.OPENBLAS_NUM_THREADS": "1",
}


def master() -> str | None:
    return os.environ.get(MASTER_SETTING) or None


def check_installed() -> None:
    if find_spec("pyspark") is None:
        raise InputError(
            _("Spark is not installed. Run pip install 'entreval[spark]', or use --engine local.")
        )
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        raise InputError(
            _("Spark needs Java 17 or later. Install it, or set JAVA_HOME, or use --engine local.")
        )


@contextmanager
def spark_context(memory: int = DEFAULT_MEMORY) -> Iterator[SparkContext]:
    """The process's running context; else a new one, which frees its executors at the end."""
    check_installed()
    from py4j.protocol import Py4JError  # type: ignore[import-untyped]
    from pyspark import SparkConf, SparkContext
    from pyspark.errors import PySparkRuntimeError
    from pyspark.java_gateway import launch_gateway

    if (running := SparkContext._active_spark_context) is not None:
        yield running
        return
    address = master() or f"local[{thread_count()}]"
    settings = _SETTINGS | {
        "spark.master": address,
        "spark.driver.memory": f"{max(memory >> 20, 1024)}m",
    }
    if address.startswith("local"):
        settings |= {"spark.driver.host": _LOOPBACK, "spark.driver.bindAddress": _LOOPBACK}
        os.environ.setdefault("SPARK_LOCAL_IP", _LOOPBACK)
    # Driver and executors share one image, so this interpreter is theirs too.
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    # No DataFrame passes through Spark.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
    conf = SparkConf().setAll(list(settings.items()))
    # Java warns before it reads any setting. Its log is for those who configure Spark themselves.
    log = {} if os.environ.get("SPARK_CONF_DIR") else {"stderr": subprocess.DEVNULL}
    try:
        gateway = SparkContext._gateway or launch_gateway(conf, log)  # type: ignore[no-untyped-call]
        context = SparkContext(conf=conf, gateway=gateway)
    except (PySparkRuntimeError, Py4JError) as error:
        message = _(
            "Spark did not start on {master}. Check that the master is running, and that Java is "
            "version 17 or later. To see Spark's own log, set SPARK_CONF_DIR.",
            master=address,
        )
        raise EntrevalError(message) from error
    with context:
        yield context
