"""Run a cluster's Celery worker."""

from pathlib import Path
from typing import get_args

import click

from entreval_jobs.kind import Queue
from entreval_services.cli.options import language_option
from entreval_services.cli.serving import data_option, naming_ledger_faults


@click.command("worker", help=__doc__)
@data_option
@click.option(
    "--queue",
    type=click.Choice(get_args(Queue)),
    default="default",
    help="The queue to serve.  [default: default]",
)
@click.option(
    "--concurrency",
    type=click.IntRange(min=1),
    help="Processes.  [default: one a core; 1 for the spark queue]",
)
@language_option
def command(data: Path | None, queue: str, concurrency: int | None) -> None:
    from entreval_services.settings import load_settings
    from entreval_services.worker.cluster import run_worker

    settings = load_settings(data=data)
    slots = concurrency or (1 if queue == "spark" else settings.workers)
    with naming_ledger_faults():
        raise SystemExit(run_worker(settings, [queue], slots))
