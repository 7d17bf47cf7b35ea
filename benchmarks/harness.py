"""Timing and recording for every benchmark. Figures go to `results/`, then to the docs."""

import json
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path

from entreval.threads import cores

RESULTS = Path(__file__).parent / "results"
DATA = Path(__file__).parent / ".data"
PUBLIC = Path(__file__).parents[2] / "shared" / "data"
# A child's peak memory starts from its parent's, so a small process stands between.
_WATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.check_call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Figure:
    """One row of the table in docs/speed.md."""

    work: str
    peer: str
    theirs: str
    ours: str
    outcome: str
    target: str = ""
    met: bool | None = None
    lost: bool = False
    """Whether the peer is the faster or the more accurate."""


def peer(package: str, what: str = "") -> str:
    """A peer's name with its installed version."""
    return f"{package} {version(package)} {what}".strip()


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of `repeats` timings."""
    timings = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        timings.append(time.perf_counter() - start)
    return min(timings)


def command(*arguments: object, **environment: str) -> tuple[float, float]:
    """As `python`, for `entreval ARGUMENTS`."""
    return python("-m", "entreval_services", *arguments, **environment)


def python(*arguments: object, **environment: str) -> tuple[float, float]:
    """The seconds that a new Python takes, and its largest process's peak gigabytes."""
    words = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        [sys.executable, "-c", _WATCH, *words],
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    elapsed, kilobytes = map(float, done.stdout.split())
    return elapsed, kilobytes * 1024 / 1e9


def record(benchmark: str, title: str, method: str, figures: list[Figure]) -> None:
    """Print the figures, and replace the benchmark's earlier ones."""
    if "OPENBLAS_CORETYPE" in os.environ or "OPENBLAS_L2_SIZE" in os.environ:
        raise SystemExit("Unset OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE: they slow NumPy down.")
    for figure in figures:
        print(" | ".join(str(value) for value in asdict(figure).values()))
    content = {
        "title": title,
        "method": method,
        "date": date.today().isoformat(),
        "machine": f"{cores()} cores, {platform.machine()}, Python {platform.python_version()}",
        "figures": [asdict(figure) | {"lost": bool(figure.lost)} for figure in figures],
    }
    RESULTS.mkdir(exist_ok=True)
    text = json.dumps(content, indent=2, ensure_ascii=False)
    (RESULTS / f"{benchmark}.json").write_text(text + "\n", encoding="utf-8")
