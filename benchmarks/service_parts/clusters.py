"""A cluster with the product's own timings, and peers that run beside it."""

import itertools
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from scripts.cluster import CORE
from tests.service.servers import QUICK, Api, Server, running

_seeds = itertools.count()


def cluster(names: Iterable[str] = CORE, **environment: str) -> AbstractContextManager[Server]:
    defaults = {name: "" for name in QUICK if name.endswith("_SECONDS")}
    kinds = {"ENTREVAL_KINDS": "benchmarks.service_parts.kinds"}
    return running(list(names), **defaults | kinds | environment)


def run_job(api: Api, **params: object) -> dict:
    """Submit a job that no cache holds, and wait for it."""
    job = api.submit("spin", seed=next(_seeds), **params)
    while (status := api.job(job)["status"]) in ("queued", "running"):
        time.sleep(0.1 if params.get("steps") else 0.02)
    if status != "succeeded":
        raise RuntimeError(api.job(job)["failures"])
    return job


@contextmanager
def beside(server: Server, *arguments: str, **environment: str) -> Iterator[None]:
    command = [sys.executable, "-m", *arguments]
    with subprocess.Popen(command, env=server.environment() | environment) as process:
        try:
            yield
        finally:
            process.terminate()
