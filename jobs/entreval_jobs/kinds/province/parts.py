"""Running another kind's stages as a part of a province, in a subfolder named after it.

Learned models only advise, so a part that fails on its data is set aside, and grading goes on.
What is set aside is named `part` or `part: university`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from entreval.errors import InputError
from entreval_jobs.execution import execute
from entreval_jobs.kind import Params, Queue, Source, Stage
from entreval_jobs.kinds import load_kind
from entreval_jobs.kinds.province.options import as_settings
from entreval_jobs.unit import Task, Unit, Workspace

if TYPE_CHECKING:
    from entreval_jobs.kinds.province import ProvinceParams

PARTS = ("quality", "mentality", "recommend", "tree", "cluster")
ON_ENGINE = ("tree", "cluster")
PLAN = "plan.json"


def is_running(part: str, workspace: Workspace) -> bool:
    return part in workspace.earlier_json(PLAN)["parts"] and part not in workspace.asides


def _params(part: str, province: ProvinceParams, workspace: Workspace) -> Params:
    """The plan gives each input as the name of a scratch file."""
    model: type[Params] = load_kind(part).params
    values = workspace.earlier_json(PLAN)["parts"][part]
    values |= {
        name: workspace.earlier(values[name]) for name in model.marked(Source) if name in values
    }
    if "choices" in model.model_fields:
        values["choices"] = province.choices
    return model(**values)


def _inside(part: str, workspace: Workspace) -> Workspace:
    mark = f"{part}: "
    asides = {
        n.removeprefix(mark): why for n, why in workspace.asides.items() if n.startswith(mark)
    }
    return Workspace(files=workspace.files, asides=asides, prefix=f"{part}/")


def _as_part(part: str, stage: Stage[Any], first: bool) -> Stage[ProvinceParams]:
    def tasks(province: ProvinceParams, workspace: Workspace) -> list[Task]:
        if not is_running(part, workspace):
            return []
        return list(stage.tasks(_params(part, province, workspace), _inside(part, workspace)))

    def run(province: ProvinceParams, unit: Unit) -> None:
        params = _params(part, province, unit)
        try:
            outcome = execute(stage, params, unit.task, _inside(part, unit), unit.folder)
        except InputError as error:
            unit.set_aside(part, as_settings(part, str(error)))
            return
        unit.outcome.files.update(outcome.files)
        for institution, reason in outcome.set_aside.items():
            unit.set_aside(f"{part}: {institution}", as_settings(part, reason))

    def queue(province: ProvinceParams) -> Queue:
        return "spark" if first and part in ON_ENGINE and province.engine == "spark" else "default"

    return Stage(f"{part}: {stage.name}", run, tasks, queue)


def stages_of(part: str) -> list[Stage[ProvinceParams]]:
    return [_as_part(part, stage, not at) for at, stage in enumerate(load_kind(part).stages)]
