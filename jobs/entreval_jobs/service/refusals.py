"""The ways in which the service says no. Each carries the HTTP status that fits it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Annotated

from pydantic import PlainSerializer, ValidationError

from entreval.errors import MOST_PROBLEMS_SHOWN, EntrevalError, InputError, Place, Problem
from entreval.validation import reason_of

OPTION = re.compile(r"(?<![“a-zA-Z0-9-])--([a-z][a-z-]*)")
"""A command-line option in a message."""


def with_fields(message: str) -> str:
    """With each option's name in a request. The option stays, for those who `entreval submit`."""
    return OPTION.sub(lambda option: f"“{option[1].replace('-', '_')}” ({option[0]})", message)


Message = Annotated[str, PlainSerializer(with_fields, when_used="json")]


@dataclass(frozen=True, kw_only=True)
class Fault(Place):
    """One thing that is wrong: in a field of the request, or at a place in a file."""

    message: Message
    field: str = ""

    def __str__(self) -> str:
        parts = ("" if self.file else self.field, super().__str__(), self.message)
        return ": ".join(filter(None, parts))


def faults_of(problems: Iterable[Problem], field: str = "") -> list[Fault]:
    shown = list(problems)[:MOST_PROBLEMS_SHOWN]
    return [Fault(message=one.message, field=field, **asdict(one.place)) for one in shown]


class Refusal(EntrevalError):
    status = 400

    def __init__(self, message: str, faults: Iterable[Fault] = ()) -> None:
        super().__init__(message)
        self.faults = list(faults)


class Unauthenticated(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    """There is no such thing, or it is another university's: the two look alike."""

    status = 404


class Deleted(NotFound):
    """There was such a student, and the deletion can be undone."""


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Busy(Refusal):
    status = 429


class Invalid(Refusal):
    status = 422

    def __init__(self, *faults: Fault) -> None:
        super().__init__("\n".join(map(str, faults)), faults)


def invalid(field: str, message: str) -> Invalid:
    return Invalid(Fault(field=field, message=message))


@contextmanager
def refusing(field: str) -> Iterator[None]:
    """Bad input inside the block is the fault of this field of the request."""
    try:
        yield
    except InputError as error:
        raise Invalid(*faults_of(error.problems, field)) from error


def field_faults(error: ValidationError, *parents: str) -> list[Fault]:
    return [
        Fault(field=".".join(map(str, (*parents, *fault["loc"]))), message=reason_of(fault))
        for fault in error.errors()[:MOST_PROBLEMS_SHOWN]
    ]
