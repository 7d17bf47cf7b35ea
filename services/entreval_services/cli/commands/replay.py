"""Check an edition's hashes, and score its snapshot again."""

from pathlib import Path

import click

from entreval.language import _
from entreval_jobs.editions import edition_hash, replay
from entreval_services.cli.options import PATH, language_option


@click.command("replay", help=__doc__)
@click.argument("edition", metavar="DIR", type=PATH)
@language_option
def command(edition: Path) -> None:
    click.echo(_("Every file is whole, and all {count:,} scores replay.", count=replay(edition)))
    click.echo(_("Its hash: {hash}", hash=edition_hash(edition)))
