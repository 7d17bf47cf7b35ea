"""Run a cluster's beat, which starts schedules and recovers lost work."""

from pathlib import Path

import click

from entreval_services.cli.options import language_option
from entreval_services.cli.serving import data_option, naming_ledger_faults


@click.command("beat", help=__doc__)
@data_option
@language_option
def command(data: Path | None) -> None:
    from entreval_services.settings import load_settings
    from entreval_services.worker.cluster import run_beat

    with naming_ledger_faults():
        run_beat(load_settings(data=data))
