"""Running one unit. Every runner, in process or on a cluster, comes through here."""

from pathlib import Path

from entreval.errors import InputError
from entreval.language import speaking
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
