"""Listing and claiming with 100,000 finished jobs in the ledger, against 100."""

import itertools
import os
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial

from sqlalchemy import insert

from benchmarks.harness import Figure, record
from benchmarks.service_parts.clusters import cluster
from entreval_jobs.ledger.schema import jobs, new_id, runs, units
from entreval_jobs.runner.sweeping import sweep
from entreval_jobs.runner.working import take_turn
from entreval_jobs.service.access import OPERATOR, Caller
from entreval_jobs.service.context import Service
from entreval_jobs.service.jobs import JobFilter, list_jobs
from entreval_jobs.service.submission import NewJob, submit_job
from entreval_services.settings import load_settings, open_service
from tests.service.servers import EMBEDDED

SIZES, REPEATS, SAME = (100, 100_000), 60, 1.25
UNIVERSITY = Caller("university", "university", "university", "U0")


def fill(service: Service, count: int) -> None:
    """Fifty of the jobs, evenly spread, are one university's and failed."""
    rows = [
        {
            "id": (job := new_id()),
            "run_id": job,
            "key": job,
            "kind": "spin",
            "institution": "U0" if rare else f"U{1 + at % 200}",
            "status": "failed" if rare else "succeeded",
        }
        for at in range(count)
        for rare in [at % (count // 50) == 0]
    ]
    rest = {
        runs: {"version": "0", "params": {}, "served_at": 0},
        jobs: {"params": {}, "cached": False, "created_by": "operator", "created_at": 0},
        units: {"stage": 0, "stage_name": "spin", "position": 0, "queue": "", "status": "done"},
    }
    for table, values in rest.items():
        with service.ledger.write() as db:
            names = [name for name in rows[0] if name in table.c]
            db.execute(
                insert(table), [{name: row[name] for name in names} | values for row in rows]
            )
    with service.ledger.write() as db:
        if service.ledger.backend == "postgresql":
            db.exec_driver_sql("ANALYZE")  # as autovacuum does within a minute


@contextmanager
def ledger_of(count: int, postgres: bool) -> Iterator[Service]:
    with cluster(["postgres"] if postgres else []) as server:
        own = {"ENTREVAL_BROKER_URL": "", "ENTREVAL_CACHE_URL": ""} if postgres else EMBEDDED
        os.environ.update(server.settings | own)
        with closing(open_service(load_settings())) as service:
            fill(service, count)
            yield service


def operations(service: Service) -> dict[str, Callable[[], object]]:
    seeds = itertools.count()

    def whole_job() -> None:
        turns: list = []
        here = replace(service, publish=turns.append)
        submit_job(here, OPERATOR, NewJob(kind="spin", params={"seed": next(seeds)}))
        while turns:
            take_turn(here, turns.pop().id)

    def lists() -> None:
        list_jobs(service, OPERATOR, JobFilter())
        list_jobs(service, OPERATOR, JobFilter(status="failed"))
        list_jobs(service, UNIVERSITY, JobFilter())

    return {
        "List jobs: all, the failed, and one university's": lists,
        "Submit a job, then claim and finish its five turns": whole_job,
        "Sweep": partial(sweep, service),
    }


def medians(works: list[Callable[[], object]]) -> list[float]:
    """In milliseconds, taking turns so that each meets the same noise."""
    timings: list[list[float]] = [[] for _work in works]
    for _repeat in range(REPEATS):
        for work, taken in zip(works, timings, strict=True):
            start = time.perf_counter()
            work()
            taken.append(1000 * (time.perf_counter() - start))
    return [statistics.median(taken) for taken in timings]


def measure(database: str) -> Iterator[Figure]:
    with ExitStack() as stack:
        ledgers = [stack.enter_context(ledger_of(n, database == "PostgreSQL")) for n in SIZES]
        few, many = map(operations, ledgers)
        for work in few:
            small, large = medians([few[work], many[work]])
            yield Figure(
                f"{work} ({database}, 100,000 jobs)",
                "the same with 100 jobs",
                f"{small:.1f} ms",
                f"{large:.1f} ms",
                f"{large / small:.2f}× the time",
                f"at most {SAME}×",
                large / small <= SAME,
            )


def main() -> None:
    method = (
        "The service's own functions, called in process on two ledgers of synthetic finished jobs, "
        "in turn; the median of 60. Each page holds 50 jobs."
    )
    figures = [*measure("SQLite"), *measure("PostgreSQL")]
    record("service_ledger", "A large ledger", method, figures)


if __name__ == "__main__":
    main()
