"""The genetic algorithm that finds a network's first weights."""

from collections.abc import Callable

import numpy as np

from entreval.arrays import Floats


def evolve(
    errors_of: Callable[[Floats], Floats],
    genes: int,
    rng: np.random.Generator,
    *,
    size: int,
    generations: int,
    crossover: float,
    mutation: float,
) -> tuple[Floats, Floats]:
    """The best chromosome, and the least error in each generation.

    Genes are real numbers from -1 to 1, and fitness is 1 / error. Parents are chosen by roulette
    and crossed arithmetically; a mutation draws one gene afresh. The best always survives.
    """
    population = rng.uniform(-1, 1, (size, genes))
    errors = errors_of(population)
    least, pairs = [errors.min()], size // 2
    for _generation in range(generations):
        fitness = 1 / np.maximum(errors, 1e-12)
        parents = rng.choice(size, size, p=fitness / fitness.sum())
        children = population[parents]
        mothers, fathers = children[:pairs], children[pairs : 2 * pairs]
        blend = rng.random((pairs, 1)) * (rng.random((pairs, 1)) < crossover)
        exchanged = blend * (fathers - mothers)
        mothers += exchanged
        fathers -= exchanged
        mutants = np.flatnonzero(rng.random(size) < mutation)
        children[mutants, rng.integers(genes, size=len(mutants))] = rng.uniform(-1, 1, len(mutants))
        parents[-1] = errors.argmin()
        children[-1] = population[parents[-1]]
        changed = (children != population[parents]).any(axis=1)
        population, errors = children, errors[parents]
        if changed.any():
            errors[changed] = errors_of(children[changed])
        least.append(errors.min())
    return population[errors.argmin()], np.array(least)
