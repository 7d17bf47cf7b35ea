"""Exit with 0 if this machine's worker or beat has reported lately."""

import socket
from contextlib import closing

import click

from entreval.errors import EntrevalError
from entreval.language import _
from entreval_services.cli.options import language_option
from entreval_services.cli.serving import naming_ledger_faults


@click.command("health", help=__doc__)
@language_option
def command() -> None:
    from entreval_jobs.service.monitoring import live_workers
    from entreval_services.settings import connect, load_settings

    with naming_ledger_faults(), closing(connect(load_settings())) as service:
        names = [worker.name for worker in live_workers(service)]
    if not any(name.endswith(f"@{socket.gethostname()}") for name in names):
        raise EntrevalError(_("No worker or beat on this machine has reported lately."))
