"""Universities' reports on two cores against one, and their memory as their number grows."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import DATA, Figure, record

METHOD = (
    "`evaluate --reports` on the synthetic province, in a fresh process held to one core or to "
    "two. The time is that of the reports' stage, starting its worker included. Each report is an "
    "HTML and a DOCX file with two charts. Memory is the peak of the process that runs the job."
)


def child(study: str, cores: str) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(cores)])
    from entreval_jobs.kinds.evaluate import EvaluateParams
    from entreval_jobs.local import run_job

    marks = []

    def progress(stage: str, _done: int, _total: int) -> None:
        if stage == "reports":
            marks.append(time.perf_counter())

    with tempfile.TemporaryDirectory() as out:
        params = EvaluateParams(study=Path(study), reports=True)
        run_job("evaluate", params, Path(out), progress=progress)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(json.dumps([marks[-1] - marks[0], peak]))


def measured(institutions: int, cores: int) -> tuple[float, int]:
    study = DATA / f"reports-{institutions}"
    if not study.exists():
        command = ["example", study, "--institutions", str(institutions), "--students", "20"]
        subprocess.run([sys.executable, "-m", "entreval_services", *command], check=True)
    command = [sys.executable, "-m", "benchmarks.bench_reports", study, str(cores)]
    return tuple(json.loads(subprocess.check_output(command)))


def main() -> None:
    measured(50, 2)  # compiles the tree's kernels, if nothing has yet
    (one, large), (two, _peak), (_time, small) = measured(200, 1), measured(200, 2), measured(50, 1)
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
            "Memory for 200 reports",
            "the same for 50",
            f"{small} MB",
            f"{large} MB",
            f"{large / small:.2f}× the memory",
            "no growth",
            large <= 1.1 * small,
        ),
    ]
    record("reports", "Universities' reports", METHOD, figures)


if __name__ == "__main__":
    child(*sys.argv[1:]) if sys.argv[1:] else main()
