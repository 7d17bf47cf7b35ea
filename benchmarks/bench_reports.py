"""Universities' reports on two cores against one, and their memory as their number grows."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.harness import Figure, record

METHOD = (
    "`evaluate --reports` on the synthetic province, in a fresh process held to one core or to "
    "two. The time is that of the reports' stage, starting its worker included. Each report is an "
    "HTML and a DOCX file with two charts. Memory is that of the one-core process, "
    "as its reports are written."
)


def child(study: str, cores: str) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(cores)])
    from entreval_jobs.kinds.evaluate import EvaluateParams
    from entreval_jobs.local import run_job

    marks, memory = [], {}

    def progress(stage: str, done: int, _total: int) -> None:
        if stage == "reports":
            marks.append(time.perf_counter())
            memory[done] = psutil.Process().memory_info().rss // 2**20

    with tempfile.TemporaryDirectory() as out:
        params = EvaluateParams(study=Path(study), reports=True)
        run_job("evaluate", params, Path(out), progress=progress)
    print(json.dumps([marks[-1] - marks[0], memory[50], memory[max(memory)]]))


def measured(institutions: int, cores: int) -> tuple[float, int, int]:
    from benchmarks.provinces import example

    study = example(institutions, 20, seed=0)
    words = [sys.executable, "-m", "benchmarks.bench_reports", study, str(cores)]
    return tuple(json.loads(subprocess.check_output(words)))


def main() -> None:
    measured(50, 2)  # compiles the tree's kernels, if nothing has yet
    (one, small, large), (two, *_memory) = measured(200, 1), measured(200, 2)
    figures = [
        Figure(
            "200 reports on two cores",
            "the same on one core",
            f"{one:.1f} s ({5 * one:.0f} ms a report)",
            f"{two:.1f} s",
            f"{one / two:.2f}× as fast",
            "at least 1.8×",
            one / two >= 1.8,
        ),
        Figure(
            "Memory after the 200th report",
            "after the 50th",
            f"{small} MB",
            f"{large} MB",
            f"{large / small:.2f}× the memory",
            "no growth: within 1.1×",
            large <= 1.1 * small,
        ),
    ]
    record("reports", "Universities' reports", METHOD, figures)


if __name__ == "__main__":
    child(*sys.argv[1:]) if sys.argv[1:] else main()
