"""Exit with 0 if this machine's worker or beat has reported lately."""

import socket
from contextlib import closing
from pathlib import Path

import click

from entreval.errors import EntrevalError
from entreval.language import _
from entreval_services.cli.options import language_option
from entreval_services.cli.serving import data_option, naming_ledger_faults


@click.command("health", help=__doc__)
@data_option
@language_option
def command(data: Path | None) -> None:
    from entreval_jobs.service.monitoring import live_workers
    from entreval_jobs.service.store import Store
    from entreval_services.settings import connect, load_settings

    settings = load_settings(data=data)
    if not Store(settings.data).marker.is_file():
        raise EntrevalError(_("{folder} is no service's data folder.", folder=settings.data))
    with naming_ledger_faults(), closing(connect(settings)) as service:
        names = [worker.name for worker in live_workers(service)]
    if not any(name.endswith(f"@{socket.gethostname()}") for name in names):
        raise EntrevalError(_("No worker or beat on this machine has reported lately."))
