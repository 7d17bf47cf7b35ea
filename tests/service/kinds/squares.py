"""Square some numbers and add them up, misbehaving on request."""

import os
import signal
import time
from pathlib import Path
from typing import Annotated

from entreval.errors import InputError, Place, Problem
from entreval_jobs.kind import Kind, Params, Source, Stage
from entreval_jobs.results import write_result
from entreval_jobs.unit import Task


class SquaresParams(Params):
    table: Annotated[Path | None, Source()] = None
    count: int = 3
    tag: str = ""
    # A folder where each attempt signs in, and where files steer it: see `tests/service/trace.py`.
    trace: str = ""
    bad: int = -1
    buggy: int = -1
    tolerant: bool = False
    weight: float = 1


def _steered(params, name):
    return bool(params.trace) and Path(params.trace, name).exists()


def square(params, unit):
    number = int(unit.key)
    if params.trace:
        with Path(params.trace, "attempts").open("a") as attempts:
            attempts.write(f"{number} {os.getpid()}\n")
    if _steered(params, f"kill-{number}"):
        os.kill(os.getpid(), signal.SIGKILL)
    while _steered(params, "hold") or _steered(params, f"hold-{number}"):
        time.sleep(0.02)
    if _steered(params, "slow"):
        time.sleep(0.1)
    if _steered(params, f"full-{number}"):
        Path("/dev/full").write_text("no room")
    if number == params.bad:
        raise InputError(Problem("Not a number.", Place("marks.xlsx", "2021", 7, "mark", "C")))
    if number == params.buggy:
        raise KeyError("student 20210042")
    unit.output(f"squares/{number}.txt", unit.task.institution).write_text(str(number**2))
    unit.scratch(f"{number}.json").write_text(str(number**2))
    unit.scratch(f"{number}.bin").write_bytes(b"x")


def add(params, unit):
    parts = [unit.earlier(f"{n}.json") for n in range(params.count) if unit.has(f"{n}.json")]
    findings = {
        "total": sum(int(path.read_text()) for path in parts),
        "side_by_side": all(path.with_suffix(".bin").exists() for path in parts),
        "table": params.table and [params.table.name, params.table.read_text()],
    }
    unit.output("report.html").write_text("<p>squares</p>")
    write_result(unit, "squares", params, findings, headline=[f"Total {findings['total']}"])


def _numbers(tolerant):
    def tasks(params, _workspace):
        count = params.count if params.tolerant == tolerant else 0
        return [Task(str(number), f"U{number}") for number in range(min(count, 2000))]

    return tasks


KIND = Kind(
    "squares",
    SquaresParams,
    [
        Stage("strict", square, _numbers(False)),
        Stage("tolerant", square, _numbers(True), tolerant=True),
        Stage("sum", add),
    ],
)
