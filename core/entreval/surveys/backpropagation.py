"""Training a network by Levenberg–Marquardt, with weight decay.

Each step solves (JᵀJ + λI) step = -Jᵀe, where J is the Jacobian of the outputs. Conjugate gradients
need only products with J and with Jᵀ, each of which costs one pass through the network, so neither
J nor JᵀJ is ever formed.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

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

    def curved(step: Reals) -> Reals:
        return scale * jacobian.back(jacobian.times(step)) + ridge * step

    system = LinearOperator((len(gradient),) * 2, curved, dtype=gradient.dtype)
    return np.asarray(cg(system, -gradient, rtol=_SOLVER_TOLERANCE, maxiter=_SOLVER_STEPS)[0])


def levenberg_marquardt(
    weights: Floats, inputs: Reals, targets: Reals, *, decay: float, steps: int, tol: float
) -> tuple[Floats, int]:
    """Minimise the squared error plus `decay` times the squared weights. Also counts the steps."""

    def cost_of(weights: Floats) -> float:
        return float(squared_errors(weights[None], inputs, targets)[0] + decay * weights @ weights)

    sample = np.ascontiguousarray(inputs[:, :: -(-len(targets) // _ROWS_FOR_CURVATURE)])
    scale = len(targets) / sample.shape[1]
    cost, damping, calm = cost_of(weights), _DAMPING, 0
    for step in range(1, steps + 1):
        gradient = (gradient_of(weights, inputs, targets) + decay * weights).astype(inputs.dtype)
        jacobian = Jacobian(weights, sample)
        while True:
            trial = weights + _step(jacobian, scale, gradient, decay + damping)
            if (tried := cost_of(trial)) < cost:
                break
            if (damping := damping * _RAISE) > _MOST_DAMPING:
                return weights, step
        calm = calm + 1 if cost - tried < tol * cost else 0
        weights, cost, damping = trial, tried, max(damping / _LOWER, 1e-6)
        if calm == _CALM_STEPS:
            return weights, step
    return weights, steps
