"""Write docs/reference.md from the commands and the Python names: `python -m scripts.reference`."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import entreval
from entreval_jobs.kinds import kind_summaries
from entreval_services.cli import cli

PAGE = Path(__file__).resolve().parent.parent / "docs" / "reference.md"
OPENING = """\
# Reference

Every command and Python name, as `--help` and `help()` give them. [HTTP](http.md) has the API's
calls, [The study](study.md) the tables and their settings, and [Operations](operations.md) the
service's environment variables. `python -m scripts.reference` writes this page.

| Exit status | Meaning |
|---|---|
| 0 | Done |
| 2 | Bad input or usage. Nothing was written. |
| 3 | Done, but a university was set aside |
| 1 | Anything else |

Results go to standard output, and progress and notes to standard error. Nearly every command takes
`--language en|zh`, whose default `ENTREVAL_LANGUAGE` sets, for `--help` too.
`ENTREVAL_THREADS` caps the cores that one process uses.
"""


def row(*cells: str) -> str:
    """A row of a Markdown table."""
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |\n"


def _options(command: click.Command, context: click.Context) -> dict[str, str]:
    options = (each for each in command.params if isinstance(each, click.Option))
    records = (each.get_help_record(context) for each in options if each.name != "language")
    return dict(record for record in records if record)


def _table(options: dict[str, str]) -> str:
    lines = (row(f"`{flag}`", text) for flag, text in options.items())
    return "\n| Option | Meaning |\n|---|---|\n" + "".join(lines) if options else ""


def _command(name: str, command: click.Command, leaving: dict[str, str]) -> Iterator[str]:
    context = click.Context(command, show_default=command.context_settings.get("show_default"))
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    usage = " ".join([name, *(each.make_metavar(context) for each in arguments)])
    own = {flag: text for flag, text in _options(command, context).items() if flag not in leaving}
    yield f"\n### entreval {usage}\n\n{inspect.cleandoc(command.help or '')}\n{_table(own)}"
    if isinstance(command, click.Group):
        for word, subcommand in command.commands.items():
            yield from _command(f"{name} {word}", subcommand, _options(command, context))


def _call(name: str, function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return f"`{name}{inspect.Signature(bare)}`"


def _python_name(name: str) -> str:
    thing = getattr(entreval, name)
    text = inspect.getdoc(thing)
    summary, _gap, details = text.partition("\n\n")
    text = f"{summary}\n\n```text\n{details}\n```" if inspect.isclass(thing) and details else text
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return f"\n### {name}\n\n{text}\n"
    own = {n: getattr(thing, n) for n in vars(thing) if not n.startswith(("_", "set_"))}
    methods = [row(_call(n, each), each.__doc__ or "") for n, each in own.items() if callable(each)]
    table = "\n| Method | Notes |\n|---|---|\n" + "".join(methods) if methods else ""
    return f"\n### {name}\n\n{_call(name, thing)}\n\n{text}\n{table}"


def page() -> str:
    context = click.Context(cli)
    commands = {name: cli.get_command(context, name) for name in cli.list_commands(context)}
    jobs = {name: commands.pop(name) for name in kind_summaries()}
    first, *others = (_options(job, context) for job in jobs.values())
    shared = {flag: text for flag, text in first.items() if all(flag in o for o in others)}
    parts = [OPENING, "\n## Jobs\n\nEvery job takes these options.\n", _table(shared)]
    parts += [text for name, job in jobs.items() for text in _command(name, job, shared)]
    parts.append("\n## Other commands\n")
    parts += [text for name, other in commands.items() for text in _command(name, other, {})]
    parts.append("\n## Python\n\nAll are in `entreval`. The estimators follow scikit-learn.\n")
    return "".join([*parts, *map(_python_name, entreval.__all__)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
