"""Each job through each way in, at the example's size and at ten times that.

The console submits the same jobs as the API does; `bench_console` times its pages.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import entreval
from benchmarks.harness import DATA, Figure, record, seconds
from entreval.synthetic.province import write_example
from entreval_jobs.kinds import load_kind
from entreval_jobs.local import run_job
from entreval_services.client import Client
from tests.service.servers import embedded

METHOD = (
    "The synthetic province with 12 universities of 400 students, and with ten times the "
    "universities (for `evaluate`, 300 and 3,000). Python is `run_job` in a process that has run "
    "the job before. The command line is a new process. HTTP is an embedded server that has run "
    "the job before, from upload to download. Single runs."
)
LONG_SECONDS = 10


def jobs(study: Path) -> dict[str, dict[str, object]]:
    survey, by = study / "survey.csv", {"by": "institution"}
    tables = {name: study / f"{name}.csv" for name in ("ratings", "students", "courses")}
    return {
        "tree": {"table": survey, "target": "intends"},
        "quality": {"survey": survey, "target": "satisfied"},
        "mentality": {"survey": survey, "target": "intends"},
        "cluster": {"table": tables["students"]},
        "recommend": tables | by,
    }


def example(institutions: int, students: int) -> Path:
    folder = DATA / f"interfaces-{institutions}-{students}"
    if not folder.exists():
        write_example(folder, institutions, students, random_state=3)
    return folder


def command(*arguments: object, **environment: str) -> None:
    words = [sys.executable, "-m", "entreval_services", *map(str, arguments)]
    subprocess.run(words, check=True, capture_output=True, env=os.environ | environment)


def ways_in(kind: str, values: dict, client: Client, out: Path) -> list[float]:
    (_name, first), *options = values.items()

    def over_http() -> None:
        sent = {n: client.upload(v)["id"] if isinstance(v, Path) else v for n, v in values.items()}
        job = client.wait(client.submit(kind, sent)["id"], lambda *_progress: None)
        assert (job["status"], job["cached"]) == ("succeeded", False), job
        client.download(job["id"], out)

    ways = (
        lambda: run_job(kind, load_kind(kind).params(**values), out),
        lambda: command(kind, first, "--out", out, *(f"--{n}={v}" for n, v in options)),
        over_http,
    )
    return [seconds(way, 1) for way in ways]


def by_interface(client: Client, out: Path) -> list[Figure]:
    sizes = [(example(3, 200), example(40, 10)), (example(12, 400), example(300, 10))]
    sizes.append((example(120, 400), example(3000, 10)))
    figures = []
    warm, small, large = ({"evaluate": {"study": e}} | jobs(s) for s, e in sizes)
    for kind in warm:
        _first, usual, tenfold = (
            ways_in(kind, size[kind], client, out / kind) for size in (warm, small, large)
        )
        for size, (python, line, http) in (("the usual size", usual), ("ten times that", tenfold)):
            added, long = max(line, http) / python - 1, python >= LONG_SECONDS
            figures.append(
                Figure(
                    f"`{kind}`, {size}",
                    "from Python",
                    f"{python:.1f} s",
                    f"command line {line:.1f} s, HTTP {http:.1f} s",
                    f"at most {added:+.0%}",
                    "at most +20% on a job of 10 s" if long else "",
                    added <= 0.2 if long else None,
                )
            )
    return figures


def starting_up(out: Path) -> list[Figure]:
    survey = example(120, 400) / "survey.csv"
    book = DATA / "interfaces.xlsx"
    if not book.exists():
        pd.read_csv(survey).to_excel(book, index=False)
    ours, theirs = (
        seconds(read, 1)
        for read in (
            lambda: entreval.read_table(book),
            lambda: pd.read_excel(book, engine="calamine"),
        )
    )
    small = example(3, 200) / "survey.csv"
    tree = ("tree", small, "--target", "intends", "--out", out / "first")
    cold, warm = (
        seconds(lambda: command(*tree, NUMBA_CACHE_DIR=str(out / "cache")), 1) for _ in range(2)
    )
    predicting = {
        kind: seconds(
            lambda kind=kind: command("predict", out / kind, survey, "--out", out / "p.csv"), 1
        )
        for kind in ("tree", "quality", "mentality")
    }
    return [
        Figure(
            "Reading a workbook of 48,000 × 47",
            "pandas with calamine, checking nothing",
            f"{theirs:.1f} s",
            f"{ours:.1f} s",
            f"{ours / theirs:.2f}× the time",
        ),
        Figure(
            "The first `tree` after installing",
            "the second",
            f"{warm:.1f} s",
            f"{cold:.1f} s",
            "compiles once",
        ),
        *(
            Figure(
                f"`predict` with a `{kind}` model, 48,000 rows",
                "",
                "",
                f"{time:.1f} s",
                "start-up included",
            )
            for kind, time in predicting.items()
        ),
    ]


def main() -> None:
    defaults = {"ENTREVAL_LEASE_SECONDS": "60", "ENTREVAL_HEARTBEAT_SECONDS": "10"}
    with tempfile.TemporaryDirectory() as folder:
        with embedded(**defaults, ENTREVAL_SWEEP_SECONDS="5") as server:
            figures = by_interface(Client(server.url, server.client().token), Path(folder))
        figures += starting_up(Path(folder))
    record("interfaces", "Each way in", METHOD, figures)


if __name__ == "__main__":
    main()
