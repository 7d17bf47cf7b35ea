"""Which figures to withhold, so that no subtraction of the others describes too few students."""

import numpy as np

from entreval.arrays import Mask
from entreval.clusters.kernel import Floats
from entreval.privacy import FEWEST_STUDENTS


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
