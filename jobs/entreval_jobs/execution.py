"""Running one unit. Every runner, in process or on a cluster, comes through here."""

from collections.abc import Iterable
from pathlib import Path

from entreval.errors import InputError
from entreval.language import _, speaking
from entreval_jobs.kind import P, Stage
from entreval_jobs.unit import Outcome, Task, Unit, Workspace


def list_tasks(stage: Stage[P], params: P, workspace: Workspace) -> list[Task]:
    with speaking(params.language):
        return list(stage.tasks(params, workspace))


def execute(stage: Stage[P], params: P, task: Task, workspace: Workspace, folder: Path) -> Outcome:
    """Run `task`, writing into `folder`. Only the files in the outcome count."""
    unit = Unit(
        files=workspace.files,
        asides=workspace.asides,
        prefix=workspace.prefix,
        task=task,
        job_seed=params.seed,
        folder=folder,
    )
    with speaking(params.language):
        try:
            stage.run(params, unit)
        except InputError as error:
            if not stage.tolerant:
                raise
            return Outcome(set_aside={task.institution or task.key: str(error)})
    return unit.outcome


def check_names(names: Iterable[str]) -> None:
    """Windows and macOS would give two names that differ in case alone to one file."""
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.setdefault(name.casefold(), name)) != name:
            message = _(
                "“{one}” and “{other}” differ only in letter case. Give each its own code.",
                one=other,
                other=name,
            )
            raise InputError(message)
