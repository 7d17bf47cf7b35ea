"""Training a network by Levenberg–Marquardt, with weight decay.

Each step solves (JᵀJ + λI) step = -Jᵀe, where J is the Jacobian of the outputs. Conjugate gradients
need only products with J and with Jᵀ, each of which costs one pass through the network, so neither
J nor JᵀJ is ever formed.
"""

from collections.abc import Iterator

import numpy as np

from entreval.arrays import Floats
from entreval.surveys.network import Reals, layers, squared_errors, summed

_DAMPING, _MOST_DAMPING = 1.0, 1e10
# Damping that fell as fast as it rises would have every other step refused.
_RAISE, _LOWER = 5.0, 2.0
_CALM_STEPS = 3
# A step only has to lower the cost, so its system is solved roughly.
_SOLVER_STEPS, _SOLVER_TOLERANCE = 15, 0.1
# The curvature only steers. The gradient and the cost, which decide the optimum, use every row.
_ROWS_FOR_CURVATURE = 4096


class Jacobian:
    """The derivatives of a network's outputs by its weights, held as their two factors."""

    def __init__(self, weights: Floats, inputs: Reals) -> None:
        (active,), (self.outputs,) = layers(weights[None], inputs)
        slope = 1 - self.outputs * self.outputs
        outgoing = weights[-len(active) - 1 : -1, None].astype(inputs.dtype)
        self._inputs, self._hidden = inputs, (1 - active * active) * slope * outgoing
        self._output = np.vstack([active * slope, slope])

    def times(self, step: Reals) -> Reals:
        """J step: how each output moves with the weights."""
        incoming, outgoing = step[: -len(self._output)], step[-len(self._output) :]
        moved = incoming.reshape(-1, len(self._inputs)) @ self._inputs
        return np.asarray(np.einsum("ij,ij->j", self._hidden, moved) + outgoing @ self._output)

    def back(self, errors: Reals) -> Reals:
        """Jᵀ errors: back-propagation."""
        incoming = (self._hidden * errors) @ self._inputs.T
        return np.concatenate([incoming.ravel(), self._output @ errors])


def gradient_of(weights: Floats, inputs: Reals, targets: Reals) -> Floats:
    """Jᵀe, which is half the gradient of the squared error."""

    def part(rows: slice) -> Reals:
        jacobian = Jacobian(weights, inputs[:, rows])
        return jacobian.back(jacobian.outputs - targets[rows])

    return summed(part, len(targets), len(weights) // len(inputs) + len(inputs))


def _step(jacobian: Jacobian, scale: float, gradient: Reals, ridge: float) -> Reals:
    """The damped Gauss–Newton step, where each of the Jacobian's rows stands for `scale` rows."""
    # SciPy's `cg` spends as long on its wrappers as a small network does on the products.
    step, left = np.zeros_like(gradient), -gradient
    direction, size = left, float(left @ left)
    enough = _SOLVER_TOLERANCE**2 * size
    for _round in range(_SOLVER_STEPS):
        curved = scale * jacobian.back(jacobian.times(direction)) + ridge * direction
        if (curvature := float(direction @ curved)) <= 0:
            break
        step += size / curvature * direction
        left = left - size / curvature * curved
        before, size = size, float(left @ left)
        if size <= enough:
            break
        direction = left + size / before * direction
    return step


def descent(
    weights: Floats, inputs: Reals, targets: Reals, decay: float
) -> Iterator[tuple[Floats, float]]:
    """The weights and their cost, at first and after each step, until no step lowers the cost.

    The cost is the squared error plus `decay` times the squared weights.
    """

    def cost_of(weights: Floats) -> float:
        return float(squared_errors(weights[None], inputs, targets)[0] + decay * weights @ weights)

    sample = np.ascontiguousarray(inputs[:, :: -(-len(targets) // _ROWS_FOR_CURVATURE)])
    scale = len(targets) / sample.shape[1]
    cost, damping = cost_of(weights), _DAMPING
    while True:
        yield weights, cost
        gradient = (gradient_of(weights, inputs, targets) + decay * weights).astype(inputs.dtype)
        jacobian = Jacobian(weights, sample)
        while True:
            trial = weights + _step(jacobian, scale, gradient, decay + damping)
            if (tried := cost_of(trial)) < cost:
                break
            if (damping := damping * _RAISE) > _MOST_DAMPING:
                return
        weights, cost, damping = trial, tried, max(damping / _LOWER, 1e-6)


def levenberg_marquardt(
    weights: Floats, inputs: Reals, targets: Reals, *, decay: float, steps: int, tol: float
) -> tuple[Floats, int]:
    """Descend until a few steps in a row each gain under `tol` of the cost. Also counts steps."""
    path, calm = descent(weights, inputs, targets, decay), 0
    weights, before = next(path)
    for step in range(1, steps + 1):
        if (reached := next(path, None)) is None:
            return weights, step
        weights, cost = reached
        calm = calm + 1 if before - cost < tol * before else 0
        if calm == _CALM_STEPS:
            return weights, step
        before = cost
    return weights, steps
