"""Which figures to withhold, so that no subtraction of the others describes too few students."""

import numpy as np
from numpy.typing import ArrayLike

from entreval.arrays import Mask
from entreval.clusters.kernel import Floats
from entreval.privacy import FEWEST_STUDENTS


def too_few(students: ArrayLike) -> Mask:
    counts = np.asarray(students)
    return np.asarray((counts > 0) & (counts < FEWEST_STUDENTS))


def withheld(parts: ArrayLike) -> Mask:
    """Complementary suppression of the parts of a published total, along the last axis.

    The small parts are withheld. If together they are still too few, so is the next smallest.
    """
    counts = np.asarray(parts, float)
    small, large = too_few(counts), counts >= FEWEST_STUDENTS
    following = np.where(large, counts, np.inf).argmin(axis=-1, keepdims=True)
    exposed = too_few((counts * small).sum(axis=-1, keepdims=True))
    return np.asarray(small | (exposed & large & (np.arange(counts.shape[-1]) == following)))


def pooled(counts: Floats, hidden: Mask) -> Mask:
    """The cells that a figure for all rows may count. Hidden ones must be enough together."""
    return np.asarray(~hidden | ((counts * hidden).sum(axis=0) >= FEWEST_STUDENTS))


def blurred_total(members: Floats, bases: Floats, hidden: Mask) -> Floats:
    """Each column's sum, with its hidden members at the middle of their ten: 5 for 1 to 9.

    An exact sum, less the cells that are shown, would give the hidden ones away.
    """
    rest = (members * hidden).sum(axis=0)
    middle = (rest // FEWEST_STUDENTS + 0.5) * FEWEST_STUDENTS * (rest > 0)
    shown = (members * ~hidden).sum(axis=0)
    return np.asarray(shown + np.minimum(middle, (bases * hidden).sum(axis=0)))
