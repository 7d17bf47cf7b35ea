"""C4.5's pessimistic estimate of the errors that a leaf or a rule will make on new rows."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.trees.branching import total_and_most
from entreval.trees.criteria import SMALL
from entreval.trees.kernels import inner, kernel

SLACK = 0.1 + SMALL
"""The simpler tree wins unless it is expected to make this many more errors."""


class Pessimism(NamedTuple):
    confidence: float
    deviate: float


def pessimism_of(confidence: float) -> Pessimism:
    return Pessimism(float(confidence), -NormalDist().inv_cdf(confidence))


def estimates(totals: NDArray[np.number], errors: NDArray[np.number], confidence: float) -> Floats:
    out = np.empty(len(totals))
    _estimate_each(totals.astype(float), errors.astype(float), pessimism_of(confidence), out)
    return out


@inner
def _upper_limit(total: float, errors: float, deviate: float) -> float:
    """Wilson's limit with a continuity correction, as a number of errors."""
    if errors + 0.5 >= total:
        return max(total, errors)
    rate, square = (errors + 0.5) / total, deviate * deviate / total
    margin = np.sqrt(square * (rate - rate * rate + square / 4))
    return float(total * (rate + square / 2 + margin) / (1 + square))


@inner
def _estimate(total: float, errors: float, pessimism: Pessimism) -> float:
    """Below one error, it runs straight from the exact limit for none to the limit for one."""
    if total < SMALL:
        return 0.0
    if errors >= 1:
        return _upper_limit(total, errors, pessimism.deviate)
    none = total * (1 - pessimism.confidence ** (1 / total))
    return float(none + errors * (_upper_limit(total, 1.0, pessimism.deviate) - none))


@inner
def leaf_errors(counts: Floats, pessimism: Pessimism) -> float:
    total, most = total_and_most(counts)
    return _estimate(total, total - most, pessimism)


@kernel
def _estimate_each(totals: Floats, errors: Floats, pessimism: Pessimism, out: Floats) -> None:
    for at in range(len(out)):
        out[at] = _estimate(totals[at], errors[at], pessimism)
