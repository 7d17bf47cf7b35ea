"""GA-BP on one yes/no outcome: evolve the first weights, choose the decay, then train."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from entreval.arrays import Floats, Mask
from entreval.surveys.backpropagation import levenberg_marquardt
from entreval.surveys.decay import best_decay
from entreval.surveys.genetic import evolve
from entreval.surveys.network import Network, scaled, squared_errors, weight_count
from entreval.threads import one_blas_thread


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


class Learnt(NamedTuple):
    """A network, its decay and steps of training, and each generation's least mean error."""

    network: Network
    decay: float
    steps: int
    ga_errors: Floats


def learn(values: Floats, outcome: Mask, settings: Settings, rng: np.random.Generator) -> Learnt:
    ends = np.array([values.min(axis=0), values.max(axis=0)])
    inputs, targets = scaled(values, ends, np.float32), np.where(outcome, 1, -1).astype(np.float32)
    judges = np.sort(rng.permutation(len(targets))[: settings.ga_rows])
    with one_blas_thread():
        fittest, errors = evolve(
            partial(squared_errors, inputs=inputs.take(judges, axis=1), targets=targets[judges]),
            weight_count(values.shape[1], settings.hidden),
            rng,
            size=settings.population if settings.generations else 1,
            generations=settings.generations,
            crossover=settings.crossover,
            mutation=settings.mutation,
        )
        start = fittest.astype(np.float64)
        if isinstance(decay := settings.decay, str):
            start, decay = best_decay(start, inputs, targets, settings.tol, rng)
        weights, steps = levenberg_marquardt(
            start, inputs, targets, decay=float(decay), steps=settings.max_iter, tol=settings.tol
        )
    return Learnt(Network(ends, weights), float(decay), steps, errors / len(judges))
