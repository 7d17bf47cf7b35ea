"""Start a study to fill in, on the 28-indicator scheme."""

from pathlib import Path

import click

from entreval.language import _
from entreval.study.template import write_template
from entreval.surveys.questionnaires import write_questionnaires
from entreval_services.cli.options import PATH, language_option


@click.command("init", help=__doc__)
@click.argument("folder", metavar="DIR", type=PATH)
@language_option
def command(folder: Path) -> None:
    write_template(folder)
    write_questionnaires(folder)
    click.echo(
        _(
            "Fill in {table}, then run: entreval check {path}",
            table=folder / "indicators.csv",
            path=folder,
        )
    )
