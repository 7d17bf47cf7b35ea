"""Explain why two evaluations differ."""

from pathlib import Path

import click

from entreval.language import _
from entreval.tables.writing import write_table
from entreval_jobs.comparison import compare_results
from entreval_jobs.folders import FolderFiles
from entreval_jobs.reports.evaluation.changes import changes_blocks
from entreval_jobs.reports.plain import plain_text
from entreval_jobs.results import read_result
from entreval_services.cli.options import PATH, language_option, refuse_overwriting


@click.command("diff", help=__doc__)
@click.argument("before", metavar="DIR", type=PATH)
@click.argument("after", metavar="DIR", type=PATH)
@click.option("--out", type=PATH, help="A CSV or XLSX file for every institution's change.")
@language_option
def command(before: Path, after: Path, out: Path | None) -> None:
    runs = [(read_result(folder), FolderFiles(folder)) for folder in (before, after)]
    changes = compare_results(*runs)
    if out:
        refuse_overwriting(
            out, [files.root / name for result, files in runs for name in result["files"]]
        )
        write_table(changes.scores, out)
    click.echo(plain_text(changes_blocks(changes)))
    if out:
        click.echo(
            _("Wrote {count:,} rows to {path}", count=len(changes.scores), path=out), err=True
        )
