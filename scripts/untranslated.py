"""Print, as `.po` entries, the messages under the given paths that have no Chinese yet."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import click
from babel.messages.extract import extract_from_file

from entreval.language import catalogue
from entreval_jobs.discovery import summaries
from entreval_services.cli import cli, commands
from entreval_services.cli.helping import split_default

ROOT = Path(__file__).resolve().parent.parent
SOURCE = [ROOT / name for name in ("core", "spark", "jobs", "services")]
EXTRACTORS = {".py": "python", ".html": "jinja2"}


def help_texts(command: click.Command) -> Iterator[str]:
    """The help of a group's commands, and of their options, however deep."""
    context = click.Context(command)
    for name in command.list_commands(context) if isinstance(command, click.Group) else []:
        found = command.get_command(context, name)
        helps = (getattr(each, "help", None) for each in (found, *found.params))
        yield from (split_default(text)[0] for text in helps if text)
        yield from help_texts(found)


def messages(paths: list[Path]) -> Iterator[str]:
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if method := EXTRACTORS.get(file.suffix):
                found = extract_from_file(method, file, {"_": None, "N_": None})
                yield from (entry[1] for entry in found if isinstance(entry[1], str))
    if paths == SOURCE:
        yield from summaries(commands).values()
        yield from help_texts(cli)


def untranslated(paths: list[Path]) -> list[str]:
    return [text for text in dict.fromkeys(messages(paths)) if text not in catalogue("zh")]


if __name__ == "__main__":
    for text in untranslated([Path(name) for name in sys.argv[1:]] or SOURCE):
        print(f'msgid {json.dumps(text, ensure_ascii=False)}\nmsgstr ""\n')
