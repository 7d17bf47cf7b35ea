"""Fill a new installation of the service from a backup."""

from pathlib import Path

import click

from entreval.language import _
from entreval_services.cli.options import PATH, language_option
from entreval_services.cli.serving import data_option, opened


@click.command("restore", help=__doc__)
@click.argument("backup", metavar="DIR", type=PATH)
@data_option
@language_option
def command(backup: Path, data: Path | None) -> None:
    from entreval_jobs.service.backup import restore

    with opened(data, create=True) as service:
        restore(service, backup)
    click.echo(_("Restored into {path}", path=service.store.root))
