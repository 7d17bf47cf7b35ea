"""Write the scheme with proposed worst and best values."""

import shutil
from itertools import count
from pathlib import Path

import click

from entreval.language import _
from entreval.scoring.goalposts import propose_goalposts
from entreval.study.loading import load_study
from entreval.study.scheme_table import scheme_frame
from entreval.tables.writing import write_table
from entreval_services.cli.options import PATH, language_option, refuse_overwriting, year_option


@click.command("goalposts", help=__doc__)
@click.argument("path", metavar="STUDY", type=PATH)
@click.option("--out", type=PATH, required=True, help="The CSV or XLSX file to write.")
@year_option
@language_option
def command(path: Path, out: Path, year: str | None) -> None:
    study = load_study(path, complete=False)
    scheme = propose_goalposts(study, study.year(year))
    own = study.scheme.nodes[1].place.file
    others = (path / name for name in study.hashes if name != own or out.stem.lower() != "scheme")
    refuse_overwriting(out, [path, *others])
    if out.is_file():
        # The file may hold columns of the user's own, which the new one will not.
        names = (out.with_name(f"{out.name}.{number}.bak") for number in count(1))
        kept = shutil.copy2(out, next(name for name in names if not name.exists()))
        click.echo(_("The earlier file is kept as {path}", path=kept), err=True)
    write_table(scheme_frame(scheme), out)
    for before, after in zip(study.scheme.leaves, scheme.leaves, strict=True):
        if after.has_goalposts and not before.has_goalposts:
            posts = {"code": after.code, "worst": after.worst, "best": after.best}
            click.echo(_("{code}: worst {worst:g}, best {best:g}", **posts))
    click.echo(_("Review {path}, then use it as the study's scheme.", path=out))
