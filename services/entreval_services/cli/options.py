"""Command-line options, made from a job's parameter model."""

from collections.abc import Callable, Iterable
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

import click
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from entreval.errors import InputError, Place, Problem
from entreval.language import Language, _, speaking
from entreval.validation import reason_of
from entreval_jobs.folders import refuse_editions
from entreval_jobs.kind import Params, Source
from entreval_services.cli.helping import LANGUAGE_SETTING

Function = TypeVar("Function", bound=Callable[..., Any])
Model = TypeVar("Model", bound=BaseModel)
PATH = click.Path(path_type=Path)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _option(name: str, field: FieldInfo) -> click.Option:
    """An option left out stays None, so that the model's own default applies."""
    kind: Any = field.annotation
    if get_origin(kind) in (Union, UnionType):
        others = [member for member in get_args(kind) if member is not NoneType]
        kind = others[0] if len(others) == 1 else str
    multiple = get_origin(kind) in (list, tuple)
    kind = get_args(kind)[0] if multiple else kind
    default = "on" if field.default is True else field.default
    shown = isinstance(default, str | int | float) and default != "" and default is not False
    text = (field.description or "") + (f"  [default: {default}]" if shown else "")
    if kind is bool:
        return click.Option([f"{_flag(name)}/{_flag('no_' + name)}"], default=None, help=text)
    if get_origin(kind) is Literal:
        kind = click.Choice(get_args(kind))
    elif kind is Path:
        kind = PATH
    elif kind not in (int, float):
        kind = str
    return click.Option(
        [_flag(name)],
        type=kind,
        multiple=multiple,
        required=field.is_required(),
        help=text,
        envvar=LANGUAGE_SETTING if name == "language" else None,
    )


def parameters_of(model: type[Params]) -> list[click.Parameter]:
    """The first input as the argument, then an option for each other parameter."""
    argument = next(iter(model.marked(Source)), None)
    names = sorted(model.model_fields, key=lambda name: name in Params.model_fields)
    return [
        click.Argument([name], type=PATH)
        if name == argument
        else _option(name, model.model_fields[name])
        for name in names
    ]


def validated(model: type[Model], values: dict[str, Any]) -> Model:
    """The parameters that the options gave; a usage error names each option at fault."""
    try:
        return model(**{name: value for name, value in values.items() if value not in (None, ())})
    except ValidationError as error:
        faults = [
            ": ".join([*(_flag(str(name)) for name in fault["loc"][:1]), reason_of(fault)])
            for fault in error.errors()
        ]
        raise click.UsageError("\n".join(faults)) from error


def language_option(function: Function) -> Function:
    """Give a command `--language`, and run it in that language."""

    def speak(context: click.Context, _parameter: click.Parameter, language: Language) -> None:
        context.find_root().with_resource(speaking(language))

    return click.option(
        "--language",
        type=click.Choice(get_args(Language)),
        default="en",
        envvar=LANGUAGE_SETTING,
        expose_value=False,
        callback=speak,
        help="The language of messages, and of what is written.",
    )(function)


year_option = click.option("--year", help="The year to use.  [default: the latest]")


def refuse_overwriting(out: Path, inputs: Iterable[Path]) -> None:
    if out.resolve() in (path.resolve() for path in inputs):
        raise InputError(Problem(_("--out would overwrite the input."), Place(str(out))))
    refuse_editions(out.parent)
