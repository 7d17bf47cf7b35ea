"""A whole year on the real cluster, run twice: left alone, and with its processes being killed.

`python -m benchmarks.bench_year [SEED]` fails unless both runs write the same CSV bytes, with no
job lost and no unit recorded twice.
"""

import hashlib
import io
import json
import random
import shutil
import sys
import time
import zipfile
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import update

from benchmarks.harness import Figure, record
from benchmarks.provinces import example
from entreval_jobs.ledger.schema import schedules
from scripts.cluster import CORE, SPARK
from tests.service.servers import Api, Server, expect, running
from tests.service.trace import until

PROCESSES = [*CORE, "worker:2", "flower", *SPARK]
VICTIMS = ["worker", "worker:2", "broker", "worker", "worker:2", "spark-queue"]
METHOD = (
    "One scheduled `province` job on PostgreSQL, both Redis, two Celery workers of one process "
    "each, beat, Flower and a Spark master, all on one machine: 150 synthetic universities, "
    "{students:,} questionnaires and {ratings:,} ratings, through every kind of job to the "
    "reports. The second run is killed at seeded moments, spread over the first run's timeline: "
    "`kill -9` on a worker and its children, or on the broker, which restarts empty every other "
    "time. Leases last 6 s. A job whose unit is killed three times is retried through the API."
)

Timeline = list[tuple[float, int]]
"""The seconds at which the count of finished units changed, with the new count."""


@dataclass
class Year:
    seconds: float
    timeline: Timeline
    hashes: dict[str, str]
    reports: int
    kills: Counter[str]
    retries: int


def planned_kills(calm: Year, count: int, seed: int) -> list[tuple[int, float, str]]:
    """Each is a count of finished units, a delay after it, and a victim."""
    chance, times = random.Random(seed), [at for at, _done in calm.timeline]
    plan = []
    for number, moment in enumerate(
        sorted(chance.uniform(0, 0.9 * calm.seconds) for _ in range(count))
    ):
        at, done = calm.timeline[max(0, bisect_right(times, moment) - 1)]
        # The first three take one of each kind, so that a short run leaves none out.
        victim = VICTIMS[number] if number < 3 else chance.choice(VICTIMS)
        plan.append((done, moment - at, victim))
    return plan


def strike(server: Server, victim: str, kills: Counter[str]) -> None:
    server.kill(victim)
    kills[victim.partition(":")[0]] += 1
    if victim == "broker" and kills["broker"] % 2:
        shutil.rmtree(server.folder / "broker")
    server.start(victim)


def scheduled_job(server: Server, api: Api) -> tuple[dict, str]:
    """The job that beat starts, once a yearly schedule has been made due."""
    params = {"study": "province", "engine": "spark"}
    wanted = {
        "kind": "province",
        "params": params,
        "cron": "0 6 1 9 *",
        "timezone": "Asia/Shanghai",
    }
    schedule = expect(api.post("/schedules", json=wanted), 201)["id"]
    with server.service() as service, service.ledger.write() as db:
        db.execute(update(schedules).where(schedules.c.id == schedule).values(next_at=time.time()))
    return until(lambda: api.items("/jobs", schedule_id=schedule))[0], schedule


def recorded_units(server: Server, job: str) -> int:
    """How many units the workers' own logs say that they recorded as finished."""
    logs = (server.log(name).read_text(errors="replace") for name in set(VICTIMS) - {"broker"})
    lines = [json.loads(line) for log in logs for line in log.splitlines() if '"Ran units"' in line]
    return sum(line["units"].get("done", 0) for line in lines if line["job"] == job)


def run_year(server: Server, study: Path, plan: list[tuple[int, float, str]]) -> Year:
    api = server.client()
    dataset = api.upload(study, label="province")
    job, schedule = scheduled_job(server, api)
    start, timeline, kills, retries = time.monotonic(), [(0.0, 0)], Counter(), 0
    while (job := api.job(job))["status"] in ("queued", "running") or job["retryable"]:
        now, done = time.monotonic() - start, job["progress"]["done"]
        assert now - timeline[-1][0] < 1800, f"no progress: {job}"
        if done != timeline[-1][1]:
            timeline.append((now, done))
        if job["retryable"]:
            expect(api.post(f"/jobs/{job['id']}/retry"), 202)
            retries += 1
            assert retries <= kills.total(), job["failures"]
        elif plan and (done, now - timeline[-1][0]) >= plan[0][:2]:
            strike(server, plan.pop(0)[2], kills)
        time.sleep(0.2)
    seconds = time.monotonic() - start

    assert (job["status"], job["cached"]) == ("succeeded", False), job["failures"]
    assert len(api.items("/jobs", schedule_id=schedule)) == 1
    assert job["progress"]["done"] == job["progress"]["total"]
    stages = expect(api.get(f"/jobs/{job['id']}/progress"))["stages"]
    # A unit plans each stage, and one more finds that no stage is left.
    assert 0 < recorded_units(server, job["id"]) <= job["progress"]["total"] + len(stages) + 1
    assert api.items("/editions") == []
    with zipfile.ZipFile(io.BytesIO(api.get(f"/jobs/{job['id']}/archive").content)) as archive:
        names = archive.namelist()
        hashes = {
            n: hashlib.sha256(archive.read(n)).hexdigest() for n in names if n.endswith(".csv")
        }
    # Deleting the study deletes its run, so the next one is not answered from the cache.
    expect(api.delete(f"/datasets/{dataset}"), 204)
    return Year(
        seconds, timeline, hashes, sum(n.startswith("reports/") for n in names), kills, retries
    )


def both_years(study: Path, kills: int, seed: int) -> tuple[Year, Year]:
    with running(PROCESSES, ENTREVAL_WORKERS="1", ENTREVAL_THREADS="1") as server:
        calm = run_year(server, study, [])
        return calm, run_year(server, study, planned_kills(calm, kills, seed))


def zipped(folder: Path) -> Path:
    return Path(shutil.make_archive(str(folder), "zip", folder))


def main() -> None:
    folder = example(150, 3520, seed=2)
    calm, killed = both_years(zipped(folder), 55, int(sys.argv[1]) if sys.argv[1:] else 0)
    same = calm.hashes == killed.hashes
    with (folder / "ratings.csv").open("rb") as ratings:
        method = METHOD.format(students=150 * 3520, ratings=sum(1 for _ in ratings) - 1)
    victims = ", ".join(f"{name} {count}" for name, count in sorted(killed.kills.items()))
    figure = Figure(
        f"The year with {killed.kills.total()} kills ({victims}) and {killed.retries} retries",
        "the year left alone",
        f"{calm.seconds:.0f} s",
        f"{killed.seconds:.0f} s",
        f"{len(calm.hashes):,} CSV files: " + ("the same bytes" if same else "different"),
        "the same bytes after 50 kills",
        same and killed.kills.total() >= 50,
    )
    record("year", "A whole year", method, [figure])
    if not figure.met:
        differ = [name for name in calm.hashes if calm.hashes[name] != killed.hashes.get(name)]
        raise SystemExit(f"Failed. These files differ: {differ[:20]}")


if __name__ == "__main__":
    main()
