"""Array types, and turning a caller's numbers into one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from entreval.errors import InputError
from entreval.language import _

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]


def floats(values: ArrayLike, name: str, dimensions: int) -> Floats:
    """`values` as a new array, or an error that calls the argument `name`."""
    try:
        if hasattr(values, "to_numpy"):  # pandas, whose NA is no float
            values = values.to_numpy(float, na_value=np.nan)
        array = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        message = _("{name} must hold numbers alone, in rows of one length.", name=name)
        raise InputError(message) from error
    if array.ndim != dimensions or not array.size:
        raise InputError(
            _(
                "{name} must be a filled array of {count} dimensions; its shape is {shape}.",
                name=name,
                count=dimensions,
                shape=array.shape,
            )
        )
    return array


def aligned(table: Any, like: Any, axis: str = "index") -> Any:
    """A DataFrame with `axis` in the order of `like`'s index, where both name the same things.

    Anything else goes by position, as do labels that are numbers, or that are all others.
    """
    if not (hasattr(table, "columns") and hasattr(like, "iloc")):
        return table
    own, wanted = getattr(table, axis), like.index
    if own.equals(wanted) or not own.isin(wanted).any() or own.dtype.kind in "iu":
        return table
    if len(own) != len(wanted) or not (own.is_unique and own.isin(wanted).all()):
        one, other = (", ".join(map(str, labels)) for labels in (wanted, own))
        raise InputError(_("These labels must match: {one}; and {other}.", one=one, other=other))
    return table.reindex(wanted, axis=axis)


def shares(values: Floats) -> Floats:
    """`values` scaled to sum to 1 along the last axis; all zero where they sum to 0."""
    totals = values.sum(axis=-1, keepdims=True)
    scaled: Floats = np.divide(values, totals, out=np.zeros(values.shape), where=totals > 0)
    return scaled


def entropy(distributions: Floats) -> Floats:
    """Shannon's entropy along the last axis, in nats, with 0 ln 0 as 0."""
    logs = np.log(distributions, out=np.zeros(distributions.shape), where=distributions > 0)
    total: Floats = -(distributions * logs).sum(axis=-1)
    return total
