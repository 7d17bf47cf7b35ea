"""Copy the service's ledger and files into a new folder, while it runs."""

from pathlib import Path

import click

from entreval.language import _
from entreval_services.cli.options import PATH, language_option
from entreval_services.cli.serving import data_option, opened


@click.command("backup", help=__doc__)
@data_option
@click.option("--out", type=PATH, required=True, help="The folder to make.")
@language_option
def command(data: Path | None, out: Path) -> None:
    from entreval_jobs.service.backup import back_up

    with opened(data) as service:
        back_up(service, out)
    click.echo(_("The backup is in {path}", path=out))
