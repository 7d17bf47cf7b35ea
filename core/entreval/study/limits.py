"""How large a study may be. `tables.limits` bounds its files."""

from typing import Any

from entreval.errors import InputError, Place, Problem
from entreval.language import _

INSTITUTIONS = 50_000
NODES = 2_000
DEPTH = 30
YEARS = 100
FIGURES = 50_000_000
EXPERTS = 1_000
COMPARED_SIBLINGS = 60
DRAWS = 100_000
DRAWN_SCORES = 1_000_000_000
SETTINGS_BYTES = 2**20
ZIP_DEPTH = 8
# A figure over its divisor and its goalposts' span then stays far inside what a float holds.
SMALLEST, LARGEST = 1e-60, 1e60


def check(count: int, limit: int, what: str, place: Place) -> None:
    if count > limit:
        message = _(
            "Too many {what}: {count:,}; the limit is {limit:,}.",
            what=what,
            count=count,
            limit=limit,
        )
        raise InputError(Problem(message, place))


def out_of_range(numbers: Any) -> Any:
    """Which of an array's numbers are too large, or too near 0, to calculate with."""
    sizes = abs(numbers)
    return (sizes > LARGEST) | ((sizes > 0) & (sizes < SMALLEST))


def range_fault() -> str:
    return _("A number must be 0, or lie between 1e-60 and 1e60 in size.")
