"""Write workbooks for universities and experts to fill in."""

from functools import partial
from pathlib import Path

import click

from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.study.loading import load_study
from entreval_jobs.forms.expert import families_to_weigh, write_expert_form
from entreval_jobs.forms.university import FormYear, write_return_form
from entreval_jobs.unit import file_stem
from entreval_services.cli.options import PATH, language_option, year_option


@click.command("forms", help=__doc__)
@click.argument("path", metavar="STUDY", type=PATH)
@click.option("--out", type=PATH, required=True, help="The folder for the forms.")
@year_option
@click.option("--expert", "invited", multiple=True, help="One more expert; repeat it for others.")
@click.option("--ratings", is_flag=True, help="Ask experts to rate, not to compare pairs.")
@language_option
def command(
    path: Path, out: Path, year: str | None, invited: tuple[str, ...], ratings: bool
) -> None:
    study = load_study(path, complete=False)
    for notice in study.notices:
        click.echo(_("Note: {note}", note=notice), err=True)
    chosen = FormYear(study, year)
    experts = [*dict.fromkeys([*study.panel.experts, *study.panel.awaited, *invited])]
    if experts and not families_to_weigh(study):
        experts = []
        click.echo(_("The scheme gives every weight, so the experts get no forms."), err=True)
    writers = {
        out / "universities" / f"{file_stem(name)}.xlsx": partial(
            write_return_form, study, chosen, name
        )
        for name in chosen.institutions
    } | {
        out / "experts" / f"{file_stem(name)}.xlsx": partial(
            write_expert_form, study, name, ratings=ratings
        )
        for name in experts
    }
    if taken := next((file for file in writers if file.exists()), None):
        message = _("This form is already there, and may be filled in. Choose another folder.")
        raise InputError(Problem(message, Place(str(taken))))
    for file, write in writers.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        write(file)
    click.echo(
        _(
            "Wrote forms for {universities:,} universities and {experts:,} experts to {path}",
            universities=len(chosen.institutions),
            experts=len(experts),
            path=out,
        )
    )
    if chosen.label:
        click.echo(_("They are for {year}; --year names another.", year=chosen.label))
