"""Freeze an evaluation as an edition."""

from pathlib import Path
from typing import Any

import click

from entreval.language import _
from entreval_jobs.editions import edition_hash, freeze
from entreval_jobs.folders import FolderFiles
from entreval_jobs.results import read_result
from entreval_services.cli.options import PATH, language_option


@click.command("publish", help=__doc__)
@click.argument("draft", metavar="DIR", type=PATH)
@click.option("--out", type=PATH, required=True, help="A new folder for the edition.")
@click.option("--replaces", type=PATH, help="The folder of the edition that this one corrects.")
@click.option("--reason", default="", help="Why it is corrected.")
@click.option(
    "--accept-missing", is_flag=True, help="Publish despite missing returns, reviews or answers."
)
@language_option
def command(draft: Path, out: Path, **options: Any) -> None:
    freeze(read_result(draft), FolderFiles(draft), out, **options)
    click.echo(_("Published {path}. Its hash: {hash}", path=out, hash=edition_hash(out)))
