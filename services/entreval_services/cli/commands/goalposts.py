"""Write the scheme with proposed worst and best values."""

from pathlib import Path

import click

from entreval.language import _
from entreval.scoring.goalposts import propose_goalposts
from entreval.study.loading import read_study
from entreval.study.rewriting import check_destination, write_goalposts
from entreval.study.scheme_table import SCHEME_HEADERS
from entreval.study.source import open_source
from entreval_services.cli.options import PATH, language_option, refuse_overwriting, year_option


@click.command("goalposts", help=__doc__)
@click.argument("path", metavar="STUDY", type=PATH)
@click.option("--out", type=PATH, required=True, help="The CSV or XLSX file to write.")
@year_option
@language_option
def command(path: Path, out: Path, year: str | None) -> None:
    with open_source(path) as source:
        study = read_study(source, complete=False)
        entry = source.entry("scheme")
        assert entry is not None
        table = source.read(entry, SCHEME_HEADERS)
    scheme = propose_goalposts(study, study.year(year))
    check_destination(out, path, entry)
    refuse_overwriting(
        out, [path, *(path / n for n in study.hashes if entry.sheet or n != entry.name)]
    )
    if kept := write_goalposts(table, scheme, out):
        click.echo(_("The earlier file is kept as {path}", path=kept), err=True)
    for before, after in zip(study.scheme.leaves, scheme.leaves, strict=True):
        if after.has_goalposts and not before.has_goalposts:
            posts = {"code": after.code, "worst": after.worst, "best": after.best}
            click.echo(_("{code}: worst {worst:g}, best {best:g}", **posts))
    click.echo(_("Review {path}, then use it as the study's scheme.", path=out))
