"""`--help` in the language that ENTREVAL_LANGUAGE names. Click's own words stay in English."""

import copy
import os

import click

LANGUAGE_SETTING = "ENTREVAL_LANGUAGE"


def split_default(text: str) -> tuple[str, str]:
    """A help's sentences on one line, and the default that follows them."""
    words, mark, default = text.partition("  [default:")
    return " ".join(words.split()), mark + default


def worded(text: str) -> str:
    if os.environ.get(LANGUAGE_SETTING) != "zh":
        return text
    from entreval.language import catalogue

    words, default = split_default(text)
    return catalogue("zh").get(words, words) + default


def translated(command: click.Command) -> click.Command:
    """A copy of the command, with its help, its options' and its subcommands' translated."""
    command = copy.copy(command)
    command.params = [copy.copy(parameter) for parameter in command.params]
    for each in (command, *command.params):
        if isinstance(each, click.Command | click.Option) and each.help:
            each.help = worded(each.help)
    if isinstance(command, click.Group):
        command.commands = {name: translated(sub) for name, sub in command.commands.items()}
    return command
