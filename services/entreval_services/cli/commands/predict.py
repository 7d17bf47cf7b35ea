"""Apply the model that a job saved to a table."""

from pathlib import Path

import click

from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.tables.writing import write_table
from entreval_jobs.kinds import kind_summaries, load_kind
from entreval_jobs.results import read_result
from entreval_services.cli.options import PATH, language_option, refuse_overwriting


@click.command("predict", help=__doc__)
@click.argument("folder", metavar="DIR", type=PATH)
@click.argument("table", type=PATH)
@click.option("--out", type=PATH, required=True, help="The CSV or XLSX file to write.")
@language_option
def command(folder: Path, table: Path, out: Path) -> None:
    result = read_result(folder)
    kind = result["kind"]
    predict = load_kind(kind).predict if kind in kind_summaries() else None
    if predict is None:
        message = _("The job “{kind}” saves no model to apply.", kind=kind)
        raise InputError(Problem(message, Place(str(folder))))
    refuse_overwriting(out, [table, *(folder / name for name in result["files"])])
    predictions = predict(folder, table)
    write_table(predictions, out)
    click.echo(_("Wrote {count:,} rows to {path}", count=len(predictions), path=out))
