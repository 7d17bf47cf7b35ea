"""List, follow, cancel and retry a running service's jobs."""

import json
from pathlib import Path

import click

from entreval_services.cli.options import PATH, language_option
from entreval_services.cli.serving import connected, follow, show_table, token_option, url_option

_job = click.argument("job_id", metavar="ID")


@click.group("jobs", invoke_without_command=True)
@click.option("--status", help="List only the jobs with this status.")
@click.option("--kind", help="List only the jobs of this kind.")
@click.option("--institution", help="List only this university's jobs.")
@click.option("--limit", type=click.IntRange(1, 1000), default=20, help="How many.  [default: 20]")
@url_option
@token_option
@language_option
@click.pass_context
def command(context: click.Context, /, url: str, token: str | None, **filters: str | None) -> None:
    """List a running service's jobs, newest first, or act on one."""
    context.default_map = {name: {"url": url, "token": token} for name in command.commands}
    if context.invoked_subcommand:
        return
    wanted = {name: value for name, value in filters.items() if value is not None}
    headers = ["id", "kind", "status", "institution", "created_at"]
    rows = [
        [*(job[name] for name in headers), "{done}/{total}".format(**job["progress"])]
        for job in connected(url, token).ask("GET", "/jobs", params=wanted)["items"]
    ]
    show_table([*headers, "units"], rows)


@command.command("show")
@_job
@url_option
@token_option
def show(job_id: str, url: str, token: str | None) -> None:
    """Print a job as JSON."""
    job = connected(url, token).ask("GET", f"/jobs/{job_id}")
    click.echo(json.dumps(job, ensure_ascii=False, indent=1))


@command.command("wait")
@_job
@click.option("--out", type=PATH, help="Put the result in this folder.")
@url_option
@token_option
def wait(job_id: str, out: Path | None, url: str, token: str | None) -> None:
    """Wait for a job to end, and show or download its result."""
    follow(connected(url, token), job_id, out)


@command.command("cancel")
@_job
@url_option
@token_option
def cancel(job_id: str, url: str, token: str | None) -> None:
    """Cancel a job."""
    click.echo(connected(url, token).ask("POST", f"/jobs/{job_id}/cancel")["status"])


@command.command("retry")
@_job
@url_option
@token_option
def retry(job_id: str, url: str, token: str | None) -> None:
    """Run a failed job's lost units again."""
    click.echo(connected(url, token).ask("POST", f"/jobs/{job_id}/retry")["status"])
