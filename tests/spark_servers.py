"""Real Spark for tests: local mode, and a standalone master with two workers, all on loopback."""

import os
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from entreval.errors import InputError
from entreval_spark.session import MASTER_SETTING, check_installed, spark_context

LOOPBACK = "127.0.0.1"
PATIENCE = 240


def _require_spark(missing):
    try:
        check_installed()
    except InputError as error:
        missing(str(error))


def _eventually(find, what):
    deadline = time.monotonic() + PATIENCE
    while not (found := find()):
        assert time.monotonic() < deadline, f"no {what} after {PATIENCE} s"
        time.sleep(0.1)
    return found


@pytest.fixture(scope="module")
def local_spark(missing):
    """A running context, which `spark_engine` and the jobs take up."""
    _require_spark(missing)
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv(MASTER_SETTING, raising=False)
        with spark_context() as context:
            yield context


@dataclass
class Standalone:
    url: str
    workers: list[psutil.Process]

    def executors(self):
        """The process ids of the two executors, once an application has both."""

        def both():
            with suppress(psutil.NoSuchProcess):
                found = [
                    child.pid
                    for worker in self.workers
                    for child in worker.children()
                    if child.status() != psutil.STATUS_ZOMBIE
                    and any("CoarseGrainedExecutorBackend" in word for word in child.cmdline())
                ]
                return found if len(found) == 2 else None

        return _eventually(both, "two executors")

    def kill(self, pid):
        """Kill one of this cluster's executors, with its Python workers."""
        (executor,) = (c for worker in self.workers for c in worker.children() if c.pid == pid)
        _kill_tree(executor)


def _kill_tree(root):
    with suppress(psutil.NoSuchProcess):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _start(stack, log, role, *arguments):
    import pyspark

    home = Path(pyspark.__file__).parent
    command = [home / "bin" / "spark-class", f"org.apache.spark.deploy.{role}", *arguments]
    settings = {
        "SPARK_HOME": str(home),
        "SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -Dspark.master.rest.enabled=false",
    }
    process = psutil.Popen(
        [*command, "--host", LOOPBACK, "--webui-port", "0"],
        env=os.environ | settings,
        stdout=stack.enter_context(log.open("w")),
        stderr=subprocess.STDOUT,
    )
    stack.callback(process.wait)
    stack.callback(_kill_tree, process)
    return process


@pytest.fixture
def spark_master(missing, tmp_path_factory, monkeypatch):
    """A master with no worker, and its log. `ENTREVAL_SPARK_MASTER` names it."""
    _require_spark(missing)
    folder = tmp_path_factory.mktemp("spark")
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    url = f"spark://{LOOPBACK}:{port}"
    monkeypatch.setenv("SPARK_LOCAL_IP", LOOPBACK)
    monkeypatch.setenv(MASTER_SETTING, url)
    with ExitStack() as stack:
        log = folder / "master.log"
        _start(stack, log, "master.Master", "--port", str(port))
        _eventually(lambda: "ALIVE" in log.read_text(), "Spark master")
        yield log


@pytest.fixture
def standalone_spark(spark_master):
    """That master, with two workers of one core each."""
    log, folder, url = spark_master, spark_master.parent, os.environ[MASTER_SETTING]
    with ExitStack() as stack:
        size = ("--cores", "1", "--memory", "1g")
        workers = [
            _start(stack, folder / f"{n}.log", "worker.Worker", url, *size, "-d", folder / n)
            for n in ("one", "two")
        ]
        _eventually(lambda: log.read_text().count("Registering worker") >= 2, "Spark workers")
        yield Standalone(url, workers)
