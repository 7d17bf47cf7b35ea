"""Apply the model that a job saved to a table."""

from pathlib import Path

import click

from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.tables.writing import write_csv
from entreval_jobs.kinds import kind_summaries, load_kind
from entreval_jobs.results import read_result
from entreval_services.cli.options import PATH, language_option


@click.command("predict", help=__doc__)
@click.argument("folder", metavar="DIR", type=PATH)
@click.argument("table", type=PATH)
@click.option("--out", type=PATH, required=True, help="The CSV file to write.")
@language_option
def command(folder: Path, table: Path, out: Path) -> None:
    kind = read_result(folder)["kind"]
    predict = load_kind(kind).predict if kind in kind_summaries() else None
    if predict is None:
        message = _("The job “{kind}” saves no model to apply.", kind=kind)
        raise InputError(Problem(message, Place(str(folder))))
    if out.resolve() == table.resolve():
        raise InputError(Problem(_("--out would overwrite the input."), Place(str(out))))
    predictions = predict(folder, table)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_csv(predictions, out)
    click.echo(_("Wrote {count:,} rows to {path}", count=len(predictions), path=out))
