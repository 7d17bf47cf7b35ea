"""Choosing the weight decay on held-out rows."""

from itertools import islice

import numpy as np

from entreval.arrays import Floats, Mask
from entreval.surveys.backpropagation import descent, levenberg_marquardt
from entreval.surveys.metrics import stratified_folds
from entreval.surveys.network import Reals, layers, squared_errors, stretched

Rows = tuple[Reals, Reals]
"""Inputs and their targets."""

_DECAYS, _STEPS = (10.0, 3.0, 1.0, 0.1), 30
_FEWEST_ROWS, _MOST_ROWS = 40, 8000
_SHARP_DECAY, _SHARP_STEPS, _SHARP_ROWS = 0.05, 60, 1000


def best_decay(
    start: Floats, inputs: Reals, targets: Reals, tol: float, rng: np.random.Generator
) -> tuple[Floats, float]:
    """The weights to train on from, and the decay that gave them."""
    rows = rng.permutation(len(targets))[:_MOST_ROWS]
    if len(rows) < _FEWEST_ROWS:
        return start, _DECAYS[-1]
    held = _held_out(inputs.T[rows].astype(float), targets[rows] > 0, rng)
    check, train, few = (
        (inputs.take(r, axis=1), targets[r])
        for r in (rows[held], rows[~held], rows[~held][:_SHARP_ROWS])
    )
    smooth, decay = _smooth(start, train, check, tol)
    sharp = _sharp(start, few, check, _error(smooth, check) / 2)
    return (sharp, _SHARP_DECAY) if _far_better(sharp, smooth, check) else (smooth, decay)


def _held_out(values: Floats, outcome: Mask, rng: np.random.Generator) -> Mask:
    """A fifth of the rows. Copies of a row stay together, unless chance alone would make copies."""
    levels = 1 + np.count_nonzero(np.diff(np.sort(values, axis=0), axis=0), axis=0)
    if np.log(levels).sum() <= np.log(len(values)):
        values = np.arange(len(values), dtype=float)[:, None]
    return np.asarray(stratified_folds(values, outcome, rng) == 0)


def _error(weights: Floats, rows: Rows) -> float:
    return float(squared_errors(weights[None], *rows)[0])


def _smooth(start: Floats, train: Rows, check: Rows, tol: float) -> tuple[Floats, float]:
    """The weights of the strongest decay that no weaker one clearly beats, and that decay."""
    best, least = (start, _DECAYS[0]), np.inf
    for decay in _DECAYS:
        weights, _steps = levenberg_marquardt(start, *train, decay=decay, steps=_STEPS, tol=tol)
        error = _error(weights, check)
        if error < 0.97 * least:
            best, least = (weights, decay), error
        elif error > least * 1.01:
            break
    return best


def _sharp(start: Floats, train: Rows, check: Rows, enough: float) -> Floats:
    """The weights that do best on `check` on the way down from a stretched start.

    Small weights make a network nearly linear. Where no line helps, as with rings or parity, the
    cost is flat there, and training stalls or decays to nothing. So this run starts far from
    there, and slow progress does not end it. It ends once the error is down to `enough`, or once
    the cost has halved with no gain on `check`, which is learning by heart.
    """
    best, least, cost_at_best = start, np.inf, np.inf
    path = descent(stretched(start, len(train[0])), *train, _SHARP_DECAY)
    for weights, cost in islice(path, _SHARP_STEPS + 1):
        if (error := _error(weights, check)) < least:
            best, least, cost_at_best = weights, error, cost
        if least < enough or cost < cost_at_best / 2:
            break
    return best


def _far_better(weights: Floats, rival: Floats, check: Rows) -> bool:
    """Whether `weights` errs less than `rival` by a fifth, and by two standard errors."""
    ours, theirs = (layers(np.array([weights, rival]), check[0])[1] - check[1]) ** 2
    gains = theirs - ours
    return bool(gains.mean() > max(theirs.mean() / 5, 2 * gains.std() / np.sqrt(len(gains))))
