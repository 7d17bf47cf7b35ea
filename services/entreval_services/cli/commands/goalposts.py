"""Write the scheme with proposed worst and best values."""

import shutil
from itertools import count
from pathlib import Path

import click

from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.scoring.goalposts import propose_goalposts, with_goalposts
from entreval.study.loading import read_study
from entreval.study.scheme_table import SCHEME_HEADERS
from entreval.study.source import open_source
from entreval.tables.text import key
from entreval.tables.writing import write_table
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
    own = path / entry.name
    refuse_overwriting(
        out, [path, *(path / n for n in study.hashes if entry.sheet or n != entry.name)]
    )
    beside = out.resolve().parent == path.resolve() and key(out.stem) in ("scheme", key(own.stem))
    if beside and out.resolve() != own.resolve():
        message = _("The study would then have two schemes. Name {file}, or a file outside it.")
        raise InputError(Problem(message.format(file=own), Place(str(out))))
    if out.is_file():
        # The file may have titles and formatting, which the new one will not.
        names = (out.with_name(f"{out.name}.{number}.bak") for number in count(1))
        kept = shutil.copy2(out, next(name for name in names if not name.exists()))
        click.echo(_("The earlier file is kept as {path}", path=kept), err=True)
    write_table(with_goalposts(table, scheme), out)
    for before, after in zip(study.scheme.leaves, scheme.leaves, strict=True):
        if after.has_goalposts and not before.has_goalposts:
            posts = {"code": after.code, "worst": after.worst, "best": after.best}
            click.echo(_("{code}: worst {worst:g}, best {best:g}", **posts))
    click.echo(_("Review {path}, then use it as the study's scheme.", path=out))
