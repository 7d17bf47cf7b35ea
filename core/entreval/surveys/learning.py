"""GA-BP on one yes/no outcome: evolve the first weights, choose the decay, then train."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from entreval.arrays import Floats, Mask
from entreval.surveys.backpropagation import levenberg_marquardt
from entreval.surveys.genetic import evolve
from entreval.surveys.metrics import stratified_folds
from entreval.surveys.network import Network, Reals, scaled, squared_errors, weight_count
from entreval.threads import one_blas_thread

_DECAYS = (10.0, 3.0, 1.0, 0.1)
_ROWS_FOR_DECAY = 8000


@dataclass(frozen=True)
class Settings:
    """`GABPClassifier` describes these."""

    hidden: int = 14
    population: int = 50
    generations: int = 100
    crossover: float = 0.8
    mutation: float = 0.1
    ga_rows: int | None = 600
    decay: float | str = "auto"
    max_iter: int = 100
    tol: float = 1e-3


def learn(
    values: Floats, outcome: Mask, settings: Settings, rng: np.random.Generator
) -> tuple[Network, int, Floats]:
    """The network, its steps of training, and each generation's least mean squared error."""
    ends = np.array([values.min(axis=0), values.max(axis=0)])
    inputs, targets = scaled(values, ends, np.float32), np.where(outcome, 1, -1).astype(np.float32)
    judges = np.sort(rng.permutation(len(targets))[: settings.ga_rows])
    with one_blas_thread():
        start, errors = evolve(
            partial(squared_errors, inputs=inputs.take(judges, axis=1), targets=targets[judges]),
            weight_count(values.shape[1], settings.hidden),
            rng,
            size=settings.population if settings.generations else 1,
            generations=settings.generations,
            crossover=settings.crossover,
            mutation=settings.mutation,
        )
        if isinstance(decay := settings.decay, str):
            start, decay = _best_decay(start, inputs, targets, settings.tol, rng)
        weights, steps = levenberg_marquardt(
            start, inputs, targets, decay=float(decay), steps=settings.max_iter, tol=settings.tol
        )
    return Network(ends, weights), steps, errors / len(judges)


def _best_decay(
    start: Floats, inputs: Reals, targets: Reals, tol: float, rng: np.random.Generator
) -> tuple[Floats, float]:
    """The strongest decay that no weaker one clearly beats, and the weights that it gave."""
    rows = rng.permutation(len(targets))[:_ROWS_FOR_DECAY]
    if len(rows) < 40:
        return start, _DECAYS[-1]
    folds = stratified_folds(inputs.T[rows].astype(float), targets[rows] > 0, rng)
    check, train = (
        (inputs.take(r, axis=1), targets[r]) for r in (rows[folds == 0], rows[folds > 0])
    )
    best, least = (start, _DECAYS[0]), np.inf
    for decay in _DECAYS:
        weights, _steps = levenberg_marquardt(start, *train, decay=decay, steps=30, tol=tol)
        error = squared_errors(weights[None], *check)[0]
        if error < 0.97 * least:
            best, least = (weights, decay), error
        elif error > least * 1.01:
            break
    return best
