"""Entropy weights: a column counts for more the more it tells the rows apart."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from entreval.arrays import Floats, entropy, floats, shares
from entreval.errors import InputError
from entreval.language import _


def entropy_weights(
    table: ArrayLike, normalisation: Literal["min-max", "none"] = "min-max"
) -> Floats:
    """A weight for each column, larger being better in all. A constant column gets 0.

    If every column is constant, the weights are equal.
    """
    columns = floats(table, "table", 2).T
    if normalisation not in ("min-max", "none"):
        choices = "min-max, none"
        raise InputError(
            _("{name} must be one of: {choices}.", name="normalisation", choices=choices)
        )
    if not np.isfinite(columns).all() or (normalisation == "none" and (columns < 0).any()):
        raise InputError(_("Entropy needs a number in every cell, and unscaled ones from 0 up."))
    varies = np.ptp(columns, axis=1) > 0
    if not varies.any():
        return shares(np.ones(len(columns)))
    if normalisation == "min-max":
        columns -= columns.min(axis=1, keepdims=True)  # the shares cancel the range
    divergence = 1 - entropy(shares(columns)) / np.log(columns.shape[1])
    return shares(np.where(varies, np.maximum(divergence, 0), 0))
