"""The analytic hierarchy process: weights from one matrix of pairwise judgments."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from entreval.arrays import Floats, Integers, aligned, floats, shares
from entreval.errors import InputError
from entreval.language import _
from entreval.weights import random_index as indices

CONSISTENCY_LIMIT = 0.1
# Lets 0.33 answer 3, and 0.14 answer 7, while 2 and 1/3 disagree.
RECIPROCAL_TOLERANCE = 0.05


@dataclass(frozen=True)
class Priorities:
    """`matrix` holds the judgments, with any that were missing filled in."""

    weights: Floats
    lambda_max: float
    consistency_index: float
    consistency_ratio: float
    random_index: float
    matrix: Floats
    method: str = "principal eigenvector"

    @property
    def consistent(self) -> bool:
        return self.consistency_ratio < CONSISTENCY_LIMIT


def ahp(matrix: ArrayLike, random_index: indices.RandomIndex = "saaty-1980") -> Priorities:
    """Weights by the principal eigenvector, where row i matters `matrix[i][j]` times row j.

    NaN marks a pair that was not compared; one triangle is enough. Missing pairs are filled so
    that λmax is least (Bozóki, Fülöp and Rónyai, 2010), which needs the comparisons to connect.
    """
    judgments = reciprocal(matrix)
    require_connected(judgments)
    return priorities(judgments, random_index)


def priorities(judgments: Floats, table: indices.RandomIndex) -> Priorities:
    """As `ahp`, for judgments that are known to be sound."""
    if table not in get_args(indices.RandomIndex):
        names = ", ".join(get_args(indices.RandomIndex))
        raise InputError(_("{name} must be one of: {choices}.", name="random_index", choices=names))
    filled, size = completed(judgments), len(judgments)
    weights = principal_vector(filled)
    lambda_max = float((filled @ weights).sum())
    index = max(0.0, (lambda_max - size) / (size - 1)) if size > 2 else 0.0
    random = indices.random_index(size, table)
    return Priorities(weights, lambda_max, index, index / random if random else 0.0, random, filled)


def reciprocal(matrix: ArrayLike) -> Floats:
    """The matrix, checked, with each judgment given on one side mirrored to the other."""
    judgments = floats(aligned(matrix, matrix, "columns"), "matrix", 2)
    if judgments.shape[0] != judgments.shape[1]:
        raise InputError(
            _("The matrix must be square; its shape is {shape}.", shape=judgments.shape)
        )
    if (judgments <= 0).any() or np.isinf(judgments).any():
        raise InputError(_("Judgments must be positive numbers. Use NaN for a pair not compared."))
    if (np.abs(np.diag(judgments) ** 2 - 1) > RECIPROCAL_TOLERANCE).any():
        raise InputError(_("The diagonal must hold 1: each item matters as much as itself."))
    clashes = np.argwhere(np.triu(np.abs(judgments * judgments.T - 1) > RECIPROCAL_TOLERANCE))
    if len(clashes):
        raise InputError(
            *(
                _(
                    "Cells ({i}, {j}) and ({j}, {i}) hold {one:g} and {other:g}, which are not "
                    "reciprocals.",
                    i=i + 1,
                    j=j + 1,
                    one=judgments[i, j],
                    other=judgments[j, i],
                )
                for i, j in clashes
            )
        )
    judgments = np.where(np.isnan(judgments), 1 / judgments.T, judgments)
    np.fill_diagonal(judgments, 1.0)
    return judgments


def components(judgments: Floats) -> Integers:
    """For each item, the first item that a chain of comparisons links it to."""
    linked = ~np.isnan(judgments)
    for _doubling in range(len(judgments).bit_length()):
        linked = linked @ linked
    first: Integers = linked.argmax(axis=1)
    return first


def missing_link(judgments: Floats, names: Sequence[object]) -> str:
    """Which comparison to add, if the judgments do not connect."""
    if not (apart := np.flatnonzero(components(judgments))).size:
        return ""
    message = _("No chain of comparisons links {one} to {other}. Compare those two.")
    return message.format(one=names[0], other=names[apart[0]])


def require_connected(judgments: Floats) -> None:
    if gap := missing_link(judgments, range(1, len(judgments) + 1)):
        raise InputError(gap)


def principal_vector(matrices: Floats) -> Floats:
    """The Perron vector of each positive matrix in a stack, by squaring until it settles."""
    power = matrices
    vector = shares(power.sum(axis=-1))
    for _squaring in range(60):
        power = power @ power
        power /= np.einsum("...ij->...", power)[..., None, None]
        previous, vector = vector, np.einsum("...ij->...i", power)
        # Each squaring squares the error, so a step this small leaves none.
        if np.abs(vector - previous).max() < 1e-9:
            break
    return vector


def completed(judgments: Floats) -> Floats:
    """The judgments, with those missing set so that λmax is least. It is convex in their logs."""
    rows, columns = np.nonzero(np.triu(np.isnan(judgments)))
    if not len(rows):
        return judgments
    from scipy.optimize import minimize

    def filled(logs: Floats) -> Floats:
        matrix = judgments.copy()
        matrix[rows, columns], matrix[columns, rows] = np.exp(logs), np.exp(-logs)
        return matrix

    def lambda_and_slope(logs: Floats) -> tuple[float, Floats]:
        matrix = filled(logs)
        right, left = principal_vector(np.stack([matrix, matrix.T]))
        slopes = np.outer(left, right) * matrix / (left @ right)
        return float((matrix @ right).sum()), slopes[rows, columns] - slopes[columns, rows]

    # Logarithmic least squares starts the search close by.
    known = ~np.isnan(judgments)
    laplacian = np.diag(known.sum(axis=1)) - known
    start = np.linalg.lstsq(laplacian, np.nansum(np.log(judgments), axis=1))[0]
    options = {"ftol": 1e-15, "gtol": 1e-10}
    best = minimize(
        lambda_and_slope, start[rows] - start[columns], jac=True, method="L-BFGS-B", options=options
    )
    return filled(best.x)
