"""Errors and remarks about input, each tied to the place that caused it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from entreval.language import _

MOST_PROBLEMS_SHOWN = 200


class EntrevalError(Exception):
    """The root of every error that entreval raises on purpose."""


@dataclass(frozen=True)
class Place:
    """A file, sheet, row or cell. Rows count from 1, as a spreadsheet shows them."""

    file: str = ""
    sheet: str = ""
    row: int | None = None
    column: str = ""
    letter: str = ""

    def __str__(self) -> str:
        parts = [self.file]
        if self.sheet:
            parts.append(_("sheet {sheet}", sheet=self.sheet))
        if self.row is not None:
            parts.append(_("row {row}", row=self.row))
        if self.column:
            parts.append(_("column {column}", column=self.column))
        text = ", ".join(filter(None, parts))
        return f"{text} ({self.letter}{self.row})" if self.letter and self.row else text


@dataclass(frozen=True)
class Problem:
    """What is wrong or doubtful, and where."""

    message: str
    place: Place = Place()

    def __str__(self) -> str:
        where = str(self.place)
        return f"{where}: {self.message}" if where else self.message


class InputError(EntrevalError, ValueError):
    """Input that cannot be used as it stands. Trying again will not help."""

    def __init__(self, *problems: Problem | str) -> None:
        self.problems = tuple(p if isinstance(p, Problem) else Problem(p) for p in problems)
        super().__init__(*self.problems)

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems[:MOST_PROBLEMS_SHOWN]]
        if hidden := len(self.problems) - len(lines):
            lines.append(_("and {count} more problems", count=hidden))
        return "\n".join(lines)


class Problems:
    """Gathers errors so that all are reported together, and notices that stop nothing."""

    def __init__(self) -> None:
        self.errors: list[Problem] = []
        self.notices: list[Problem] = []

    def add(self, message: str, place: Place | None = None) -> None:
        self.errors.append(Problem(message, place or Place()))

    def notice(self, message: str, place: Place | None = None) -> None:
        self.notices.append(Problem(message, place or Place()))

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Keep an InputError's problems, and carry on after the block."""
        try:
            yield
        except InputError as error:
            self.errors.extend(error.problems)

    def raise_any(self) -> None:
        if self.errors:
            raise InputError(*dict.fromkeys(self.errors))
