"""Generate a cluster's passwords into a folder, keeping any that are there."""

from pathlib import Path

import click

from entreval_services.cli.options import PATH
from entreval_services.passwords import write_passwords


@click.command("secrets", help=__doc__)
@click.argument("folder", metavar="DIR", type=PATH)
def command(folder: Path) -> None:
    write_passwords(folder)
