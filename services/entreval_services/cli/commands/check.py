"""List every problem in a study, and the figures that look suspect."""

from pathlib import Path

import click

from entreval.language import _
from entreval.scoring.flags import awaited_leaves, check_study, unanswered
from entreval.study.loading import load_study
from entreval_services.cli.options import PATH, language_option, year_option


@click.command("check", help=__doc__)
@click.argument("path", metavar="STUDY", type=PATH)
@year_option
@language_option
def command(path: Path, year: str | None) -> None:
    study = load_study(path, year=year)
    # While returns are still coming in, the latest year is the one to check, however few it has.
    checked = study.year(year or study.settings.year or study.years[-1].label or None)
    flags = [flag for flag in check_study(study, checked) if flag.kind != "no return"]
    for notice in study.notices:
        click.echo(_("Note: {note}", note=notice), err=True)
    for flag in flags:
        click.echo(_("Flag: {flag}", flag=flag))
    for waiting in (unanswered(study, checked), study.panel.awaited):
        if waiting:
            names = ", ".join(waiting)
            click.echo(_("Not answered ({count}): {names}", count=len(waiting), names=names))
    if codes := awaited_leaves(study, checked):
        message = _("Awaiting reviews or the survey ({count}): {names}")
        click.echo(message.format(count=len(codes), names=", ".join(codes)))
    click.echo(
        _(
            "No errors. Institutions: {institutions:,}. Indicators: {indicators:,}. "
            "Experts: {experts:,}. Flags: {flags:,}.",
            institutions=len(checked.roster),
            indicators=len(study.scheme.leaves),
            experts=len(study.panel.experts),
            flags=len(flags),
        )
    )
