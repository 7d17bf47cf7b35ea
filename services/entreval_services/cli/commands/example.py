"""Write a synthetic study, with data for every job."""

from pathlib import Path

import click

from entreval.language import _
from entreval.synthetic.province import write_example
from entreval_services.cli.options import PATH, language_option


@click.command("example", help=__doc__, context_settings={"show_default": True})
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--institutions", type=click.IntRange(min=1), default=60, help="Universities.")
@click.option("--students", type=click.IntRange(min=1), default=120, help="Students in each.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="The seed of the data.")
@language_option
def command(folder: Path, institutions: int, students: int, seed: int) -> None:
    write_example(folder, institutions, students, seed)
    click.echo(
        _(
            "Wrote a synthetic study of {count:,} universities to {path}",
            count=institutions,
            path=folder,
        )
    )
