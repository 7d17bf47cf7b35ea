"""Send a job to a running service."""

import re
from pathlib import Path
from typing import Any

import click

from entreval.language import _, speaking
from entreval_jobs.kinds import kind_summaries, load_kind
from entreval_services.cli.helping import translated
from entreval_services.cli.options import PATH, parameters_of, validated
from entreval_services.cli.serving import connected, follow, token_option, url_option

_DATASET_ID = re.compile("[0-9a-f]{24}")


class _Kinds(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(kind_summaries())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return translated(_submission(cmd_name)) if cmd_name in kind_summaries() else None


def _submission(kind: str) -> click.Command:
    model = load_kind(kind).params

    @click.command(kind, params=parameters_of(model), help=kind_summaries()[kind])
    @click.option("--wait", is_flag=True, help="Show progress, and then the result.")
    @click.option("--out", type=PATH, help="Wait, and put the result in this folder.")
    @click.option("--dataset-label", help="The first input's label.  [default: its name]")
    @url_option
    @token_option
    def submit(
        wait: bool,
        out: Path | None,
        dataset_label: str | None,
        url: str,
        token: str | None,
        **values: Any,
    ) -> None:
        params = validated(model, values)
        click.get_current_context().find_root().with_resource(speaking(params.language))
        client = connected(url, token)
        sent = params.model_dump(mode="json", exclude_unset=True)
        for at, (name, path) in enumerate(params.inputs().items()):
            if path.exists() or not _DATASET_ID.fullmatch(str(path)):
                sent[name] = client.upload(path, dataset_label if at == 0 else None)["id"]
        job_id = client.submit(kind, sent)["id"]
        if wait or out:
            click.echo(_("Job {id}", id=job_id), err=True)
            follow(client, job_id, out)
        else:
            click.echo(job_id)

    return submit


command = _Kinds(
    "submit",
    help=f"{__doc__} Each input is a file or folder to upload, or the id of a data set.",
)
