"""The `entreval` command. Nothing heavy is imported until a subcommand needs it."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Any

import click

import entreval
from entreval_jobs.discovery import summaries
from entreval_jobs.kinds import kind_summaries
from entreval_services.cli import commands
from entreval_services.cli.helping import translated, worded

BAD_INPUT, PARTIAL = 2, 3


class _Commands(click.Group):
    """A subcommand for each kind of job, and one for each module under `commands`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*kind_summaries(), *summaries(commands)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in summaries(commands):
            return translated(import_module(f"{commands.__name__}.{cmd_name}").command)
        if cmd_name in kind_summaries():
            from entreval_services.cli.running import job_command

            return translated(job_command(cmd_name))
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, rows in (("Jobs", kind_summaries()), ("Commands", summaries(commands))):
            with formatter.section(heading):
                formatter.write_dl([(name, worded(text)) for name, text in rows.items()])

    def invoke(self, ctx: click.Context) -> Any:
        from entreval.errors import EntrevalError, InputError

        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (EntrevalError, OSError) as error:
            click.echo(str(error), err=True)
            ctx.exit(BAD_INPUT if isinstance(error, InputError) else 1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(entreval.__version__, prog_name="entreval")
def cli() -> None:
    """Evaluate and improve entrepreneurship education across a province's universities."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A console that cannot show a name should not cost the user a finished job.
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Searching the libraries' objects for cycles, only to exit, takes a tenth of a short job.
    atexit.register(gc.freeze)
    cli()
