"""Tests for figures that are legal but suspect. They use medians, which a slip does not move."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from entreval.arrays import Floats
from entreval.language import _

Doubt = Literal["share", "unit", "outlier", "jump"]

FEWEST_FIGURES = 5
OUTLIER_SPREADS = 4.5
JUMP_FACTOR = 4
# Small counts jump by chance: from 1 to 5 is no news.
_SMALL_COUNT = 20
_FEWEST_FILLED = 4


def doubts(given: Floats, rates: Floats, earlier: Floats) -> dict[int, tuple[Doubt, str]]:
    """At most one doubt for each row of a column. `rates` are the figures after `per`."""
    found: dict[int, tuple[Doubt, str]] = {}
    for row in _jumps(given, earlier):
        message = _("It went from {before:,.10g} to {value:,.10g} in a year.")
        found[row] = "jump", message.format(before=earlier[row], value=given[row])
    known = rates[~np.isnan(rates)]
    if len(known) < FEWEST_FIGURES:
        return found
    positive = known[known > 0]
    for row in np.flatnonzero(rates < 0).tolist() if (known < 0).mean() <= 0.2 else []:
        found[row] = "outlier", _("{value:,.10g} is negative, unlike the others.", value=given[row])
    if len(positive) < FEWEST_FIGURES:
        return found
    # Counts and money are skewed, so figures are compared as orders of magnitude.
    orders = np.log10(rates, out=np.full(len(rates), np.nan), where=rates > 0)
    middle = float(np.median(np.log10(positive)))
    spread = max(1.4826 * float(np.median(np.abs(np.log10(positive) - middle))), 0.1)
    # A weak result lies near 0, which logs exaggerate: a low figure must also be tenfold off.
    reach = OUTLIER_SPREADS * spread
    for row in np.flatnonzero(
        (orders > middle + reach) | (orders < middle - max(reach, 0.9))
    ).tolist():
        usual = float(f"{10**middle * given[row] / rates[row]:.3g}")
        found[row] = _far(given[row], usual, orders[row] - middle, spread)
    return found


def _far(value: float, usual: float, orders: float, spread: float) -> tuple[Doubt, str]:
    power = round(orders)
    fits = abs(orders - power) < 3 * spread
    if abs(power) in (1, 2, 3) and abs(abs(orders) - 2) < 3 * spread + 0.1:
        if value < 1 < usual <= 100:
            message = _("{value:g} stands among figures near {usual:.3g}. Is it {meant:g}%?")
            return "share", message.format(value=value, usual=usual, meant=100 * value)
        if usual < 1 < value <= 100:
            message = _("{value:g} stands among shares near {usual:.2g}. Is it {meant:g}?")
            return "share", message.format(value=value, usual=usual, meant=value / 100)
    if fits and abs(power) >= 2:
        message = _(
            "{value:,.10g} is about {factor:,} times off the usual {usual:,.10g}. "
            "Is it in another unit?"
        )
        return "unit", message.format(value=value, usual=usual, factor=10 ** abs(power))
    return "outlier", _(
        "{value:,.10g} is far from the usual {usual:,.10g}.", value=value, usual=usual
    )


def _jumps(given: Floats, earlier: Floats) -> list[int]:
    larger, smaller = np.maximum(given, earlier), np.minimum(given, earlier)
    counts = not (np.nan_to_num(given) % 1).any()
    notable = larger >= _SMALL_COUNT if counts else smaller > 0
    rows: list[int] = np.flatnonzero(notable & (larger > JUMP_FACTOR * smaller)).tolist()
    return rows


def identical(figures: Floats) -> Iterator[tuple[int, int]]:
    """Each row that repeats another, with that other. Rows of blanks and zeros do not count."""
    rows: dict[bytes, list[int]] = {}
    figures = np.nan_to_num(figures)
    for row in np.flatnonzero((figures != 0).sum(axis=1) >= _FEWEST_FILLED).tolist():
        rows.setdefault(figures[row].tobytes(), []).append(row)
    for same in rows.values():
        for row in same if len(same) > 1 else []:
            yield row, same[row == same[0]]
