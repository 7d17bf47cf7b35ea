"""Array types, and turning a caller's numbers into one."""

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
