"""Tiny units through the cluster, against bare Celery tasks; and two workers against one."""

import time
from concurrent.futures import ProcessPoolExecutor

from benchmarks.harness import Figure, peer, record, seconds
from benchmarks.service_parts import bare_celery
from benchmarks.service_parts.clusters import beside, cluster, run_job
from benchmarks.service_parts.kinds.spin import count

UNITS, HEAVY_UNITS, STEPS = 1000, 100, 2_500_000


def bare_seconds(server) -> float:
    url = f"redis://:{server.password('redis')}@127.0.0.1:{server.ports['broker']}/1"
    bare_celery.app.conf.broker_url = url
    worker = ["celery", "-q", "-A", bare_celery.__name__, "worker", "-c", "2", "-l", "error"]
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    with (
        beside(server, *worker, *quiet, BARE_BROKER=url),
        server.redis("broker") as broker,
    ):
        broker.select(1)

        def drain() -> None:
            with bare_celery.app.producer_or_acquire() as producer:
                for number in range(UNITS):
                    bare_celery.nothing.apply_async((number,), producer=producer)
            while broker.llen("bare") or broker.hlen("unacked"):
                time.sleep(0.02)

        drain()
        return seconds(drain, 5)


def tiny_units() -> list[Figure]:
    with cluster() as server:
        theirs, api = bare_seconds(server), server.client()
        run_job(api, units=UNITS)
        ours = seconds(lambda: run_job(api, units=UNITS), 5)
        writing = seconds(lambda: run_job(api, units=UNITS, write=True), 5)
    return [
        Figure(
            work,
            peer("celery", "bare tasks"),
            f"{UNITS / theirs:,.0f} a second",
            f"{UNITS / taken:,.0f} a second",
            f"{theirs / taken:.2f}× the rate",
            "0.5×",
            theirs / taken >= 0.5,
            lost=taken > theirs,
        )
        for work, taken in (
            ("1,000 empty units", ours),
            ("1,000 units that each write and sync a file", writing),
        )
    ]


def two_workers() -> list[Figure]:
    taken = []
    with cluster(ENTREVAL_WORKERS="1") as server:
        api = server.client()
        for more in ([], ["worker:2"]):
            server.start(*more)
            run_job(api, units=6, steps=STEPS)
            taken.append(seconds(lambda: run_job(api, units=HEAVY_UNITS, steps=STEPS), 2))
    bare = []
    for processes in (1, 2):
        with ProcessPoolExecutor(processes) as pool:
            bare.append(seconds(lambda: list(pool.map(count, [STEPS] * 30)), 2))
    one, two = taken
    outcome = f"{one / two:.2f}× as fast; a bare process pool gains {bare[0] / bare[1]:.2f}×"
    work = "100 CPU-bound units on two workers"
    met = one / two >= 1.8
    return [Figure(work, "one worker", f"{one:.1f} s", f"{two:.1f} s", outcome, "1.8×", met)]


def main() -> None:
    method = (
        "From submission over HTTP to the job's end, with PostgreSQL, Redis, the API and the "
        "workers on one machine. Tiny units: the best of five on two processes. The bare tasks do "
        "nothing, store no result and prefetch 64, on the same broker; they are timed from the "
        "first one sent until all are acknowledged. CPU-bound units: a Python loop, the best of "
        "two, on Celery workers of one process each."
    )
    record("service_units", "Units through the cluster", method, tiny_units() + two_workers())


if __name__ == "__main__":
    main()
