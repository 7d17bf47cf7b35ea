"""Single-precision numbers as the decimals that were typed.

A threshold is a value in the data. Single precision stores 3.3 as 3.2999999523, so a 3.3 that came
later from a CSV file would fall on the wrong side of it.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray


@njit(cache=True, nogil=True)
def as_typed(values: NDArray[np.float32]) -> NDArray[np.float64]:
    """Each value to two decimals, or else four, if that is stored as the same number."""
    out = np.empty(len(values))
    for at in range(len(values)):
        value = np.float64(values[at])
        short, long = np.rint(value * 1e2) / 1e2, np.rint(value * 1e4) / 1e4
        value = long if np.float32(long) == values[at] else value
        out[at] = short if np.float32(short) == values[at] else value
    return out
