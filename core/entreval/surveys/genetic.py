"""The genetic algorithm that finds a network's first weights."""

from collections.abc import Callable

import numpy as np

from entreval.arrays import Floats
from entreval.surveys.network import Reals


def evolve(
    errors_of: Callable[[Reals], Floats],
    genes: int,
    rng: np.random.Generator,
    *,
    size: int,
    generations: int,
    crossover: float,
    mutation: float,
) -> tuple[Reals, Floats]:
    """The best chromosome, and the least error in each generation.

    Genes are real numbers from -1 to 1, and fitness is 1 / error. Parents are chosen by roulette
    and crossed arithmetically; a mutation draws one gene afresh. The best always survives.
    """
    # Networks are scored in single precision, so more would only slow the breeding.
    population = rng.uniform(-1, 1, (size, genes)).astype(np.float32)
    errors = errors_of(population)
    least, pairs = [errors.min()], size // 2
    for _generation in range(generations):
        fitness = 1 / np.maximum(errors, 1e-12)
        parents = rng.choice(size, size, p=fitness / fitness.sum())
        children = population[parents]
        mothers, fathers = children[:pairs], children[pairs : 2 * pairs]
        blend = rng.random((pairs, 1)) * (rng.random((pairs, 1)) < crossover)
        exchanged = fathers - mothers
        exchanged *= blend.astype(np.float32)
        mothers += exchanged
        fathers -= exchanged
        mutants = np.flatnonzero(rng.random(size) < mutation)
        children[mutants, rng.integers(genes, size=len(mutants))] = rng.uniform(-1, 1, len(mutants))
        parents[-1] = errors.argmin()
        children[-1] = population[parents[-1]]
        changed = np.zeros(size, bool)
        changed[: 2 * pairs] = np.tile(exchanged.any(axis=1), 2)
        changed[mutants], changed[-1] = True, False
        population, errors = children, errors[parents]
        if changed.any():
            errors[changed] = errors_of(children[changed])
        least.append(errors.min())
    return population[errors.argmin()], np.array(least)
