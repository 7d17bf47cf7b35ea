"""The language of messages and reports, from the gettext catalogues under `locale/`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["en", "zh"]
LOCALE = Path(__file__).parent / "locale"

_language: ContextVar[Language] = ContextVar("language", default="en")


def current_language() -> Language:
    return _language.get()


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    """Word everything inside the block in `language`."""
    token = _language.set(language)
    try:
        yield
    finally:
        _language.reset(token)


@cache
def catalogue(language: Language) -> dict[str, str]:
    """Every translation into `language`; each part of the product has a `.po` file of its own."""
    translations: dict[str, str] = {}
    for path in sorted((LOCALE / language).glob("*.po")):
        from babel.messages.pofile import read_po

        with path.open("rb") as file:
            translations |= {str(m.id): str(m.string) for m in read_po(file) if m.id and m.string}
    return translations


def _(message: str, /, **values: object) -> str:
    """Translate `message`, then fill its `{fields}`. Users' text goes in `values` alone."""
    text = catalogue(_language.get()).get(message, message)
    return text.format(**values) if values else text


def N_(message: str) -> str:
    """Mark a constant for the catalogues; `_` translates it where it is shown."""
    return message
