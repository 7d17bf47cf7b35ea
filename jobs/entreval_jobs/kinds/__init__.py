"""The kinds of job. Each module or subpackage here defines one, as `KIND`, under its own name.

`ENTREVAL_KINDS` may name more such packages, separated by commas.
"""

from __future__ import annotations

import os
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from entreval_jobs.discovery import summaries

if TYPE_CHECKING:
    from entreval_jobs.kind import Kind


def _found() -> dict[str, tuple[str, str]]:
    packages = [__name__, *filter(None, os.environ.get("ENTREVAL_KINDS", "").split(","))]
    return {
        name: (f"{package}.{name}", summary)
        for package in packages
        for name, summary in summaries(import_module(package)).items()
    }


def kind_summaries() -> dict[str, str]:
    """Every kind's name, with a line on what it does. Imports none of them."""
    return {name: summary for name, (_module, summary) in _found().items()}


@cache
def load_kind(name: str) -> Kind[Any]:
    """The kind of this name; KeyError if there is none."""
    kind: Kind[Any] = import_module(_found()[name][0]).KIND
    return kind
