"""Spin the processor in each of many units."""

from entreval_jobs.kind import Kind, Params, Stage
from entreval_jobs.results import write_result
from entreval_jobs.unit import Task, Unit


class SpinParams(Params):
    units: int = 1
    steps: int = 0
    write: bool = False


def count(steps: int) -> int:
    return sum(step * step % 7 for step in range(steps))


def spin(params: SpinParams, unit: Unit) -> None:
    total = count(params.steps)
    if params.write:
        unit.output(f"{unit.key}.txt").write_text(str(total))


def conclude(params: SpinParams, unit: Unit) -> None:
    scores = {f"U{number:03}": number / 7 for number in range(200)}
    write_result(unit, "spin", params, {"scores": scores}, headline=[])


KIND = Kind(
    "spin",
    SpinParams,
    [
        Stage("spin", spin, lambda params, _files: [Task(str(at)) for at in range(params.units)]),
        Stage("conclude", conclude),
    ],
)
