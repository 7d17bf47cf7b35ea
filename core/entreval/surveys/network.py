"""A network with one hidden layer of tanh units and a tanh output.

`inputs` has a row for each input, then a row of ones, and a column for each respondent. A vector
of weights holds each hidden unit's incoming weights, then the output's weights, then its bias.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.threads import side_by_side

Reals = NDArray[np.floating[Any]]

# A block's activations stay in the processor's cache. A thread takes a run of blocks at a time.
_BLOCK_CELLS = 2**18
_RUN = 4096


def weight_count(inputs: int, hidden: int) -> int:
    return hidden * (inputs + 2) + 1


def layers(weights: Reals, inputs: Reals) -> tuple[Reals, Reals]:
    """Hidden activations and outputs, by network, for a row of weights for each network."""
    weights = weights.astype(inputs.dtype, copy=False)
    hidden = (weights.shape[1] - 1) // (len(inputs) + 1)
    active = weights[:, : -hidden - 1].reshape(-1, len(inputs)) @ inputs
    active = np.tanh(active, out=active).reshape(len(weights), hidden, -1)
    return active, np.tanh((weights[:, None, -hidden - 1 : -1] @ active)[:, 0] + weights[:, -1:])


def stretched(weights: Floats, inputs: int) -> Floats:
    """The network with hidden units from gentle to steep, and an output far from its limits.

    `inputs` counts the row of ones. Each unit keeps its boundary.
    """
    hidden = (len(weights) - 1) // (inputs + 1)
    incoming = weights[: -hidden - 1].reshape(hidden, inputs)
    factors = np.linspace(4, 1, hidden) / np.linalg.norm(incoming, axis=1)
    return np.append(incoming * factors[:, None], 0.3 * weights[-hidden - 1 :])


def summed(part: Callable[[slice], Reals], rows: int, cells_a_row: int) -> Floats:
    """The sum of `part` over blocks of rows, in an order that no thread count changes."""
    block = max(_BLOCK_CELLS // cells_a_row, 64)

    def run(start: int) -> Floats:
        stop = min(start + _RUN, rows)
        parts = (part(slice(at, min(at + block, stop))) for at in range(start, stop, block))
        total = next(parts).astype(np.float64)
        for more in parts:
            total += more
        return total

    return np.asarray(sum(side_by_side(run, range(0, rows, _RUN), None if rows > _RUN else 1)))


def scaled(values: Floats, ends: Floats, kind: type[np.floating[Any]]) -> Reals:
    """A row of values for each respondent as `inputs`, with each column's `ends` at -1 and 1."""
    half = (ends[1] - ends[0]) / 2
    inputs = np.ones((values.shape[1] + 1, len(values)), kind)
    inputs[:-1] = ((values - ends.mean(axis=0)) / np.where(half > 0, half, np.inf)).T
    return inputs


@dataclass(frozen=True)
class Network:
    """Trained weights, with the least and the greatest value of each input in training."""

    ends: Floats
    weights: Floats

    def probability(self, values: Floats) -> Floats:
        output = np.empty(len(values))
        for at in range(0, len(values), _RUN):
            inputs = scaled(values[at : at + _RUN], self.ends, np.float64)
            output[at : at + _RUN] = layers(self.weights[None], inputs)[1][0]
        return (output + 1) / 2


def squared_errors(population: Reals, inputs: Reals, targets: Reals) -> Floats:
    """Each network's sum of squared errors. The whole population is scored in one pass."""
    weights = population.astype(inputs.dtype, copy=False)

    def part(rows: slice) -> Reals:
        errors = layers(weights, inputs[:, rows])[1] - targets[rows]
        return np.asarray(np.einsum("ij,ij->i", errors, errors))

    return summed(part, len(targets), population.size // len(inputs) + 1)
