"""Timing and recording for every benchmark. Figures go to `results/`, then to the docs."""

import json
import os
import platform
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path

from entreval.threads import cores

RESULTS = Path(__file__).parent / "results"
DATA = Path(__file__).parent / ".data"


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
        "figures": [asdict(figure) for figure in figures],
    }
    RESULTS.mkdir(exist_ok=True)
    text = json.dumps(content, indent=2, ensure_ascii=False)
    (RESULTS / f"{benchmark}.json").write_text(text + "\n", encoding="utf-8")
