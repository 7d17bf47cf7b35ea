"""The subcommand that runs a kind of job on this machine."""

import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from entreval.language import _, speaking
from entreval_jobs.kinds import kind_summaries, load_kind
from entreval_jobs.local import Progress, run_job
from entreval_services.cli import PARTIAL
from entreval_services.cli.options import PATH, parameters_of, validated


def job_command(name: str) -> click.Command:
    kind = load_kind(name)

    def run(out: Path, workers: int | None, **values: Any) -> None:
        params = validated(kind.params, values)
        context = click.get_current_context()
        context.find_root().with_resource(speaking(params.language))
        if threading.current_thread() is threading.main_thread():
            # So that `kill`, like Ctrl-C, leaves no temporary folder behind.
            earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
            context.call_on_close(lambda: signal.signal(signal.SIGTERM, earlier))
        with progress_bars() as progress:
            result = run_job(name, params, out, workers=workers, progress=progress)
        show_result(result, out)
        if result["set_aside"]:
            context.exit(PARTIAL)

    options = [
        click.Option(["--out"], type=PATH, required=True, help="The folder for the result."),
        *parameters_of(kind.params),
        click.Option(
            ["--workers"],
            type=click.IntRange(min=1),
            help="Processes for the work that each university needs.  [default: one a core]",
        ),
    ]
    return click.Command(name, params=options, callback=run, help=kind_summaries()[name])


def show_result(result: Mapping[str, Any], out: Path) -> None:
    show_findings(result)
    click.echo(_("Report: {path}", path=(out / "report.html").resolve()))


def show_findings(result: Mapping[str, Any]) -> None:
    for note in result["notes"]:
        click.echo(_("Note: {note}", note=note), err=True)
    for institution, reason in result["set_aside"].items():
        click.echo(_("Set aside {name}: {reason}", name=institution, reason=reason), err=True)
    for line in result["headline"]:
        click.echo(line)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each stage, on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda _stage, _done, _total: None
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (rich.TextColumn("{task.description}"), rich.BarColumn(), rich.MofNCompleteColumn())
    tasks: dict[str, rich.TaskID] = {}
    with rich.Progress(*columns, rich.TimeElapsedColumn(), console=Console(stderr=True)) as bars:

        def update(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            bars.update(tasks[stage], completed=done, total=total)

        yield update
