"""The genetic algorithm, on rows that are at hand.

Each generation picks parents by tournament, crosses and mutates them, and runs K-means from every
child. The fittest distinct solutions survive. Children are bred side by side, each from a random
stream of its own, so the number of threads changes nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from entreval.clusters.kernel import Floats
from entreval.clusters.lloyd import Solution, refined
from entreval.clusters.operators import child, founder
from entreval.clusters.points import Points
from entreval.threads import side_by_side

# Errors this close are one solution, found twice.
_SAME = 1e-7
_TOLERANCE = 1e-4
_PASSES = 40
_WORTH_THREADS = 30_000


@dataclass
class Population:
    """`members` runs from the fittest down. `history` has each generation's best and mean error."""

    points: Points
    size: int
    rng: np.random.Generator
    members: list[Solution] = field(default_factory=list)
    history: list[tuple[float, float]] = field(default_factory=list)

    def found(self, clusters: int) -> None:
        self._admit(lambda _at, rng: founder(self.points, clusters, rng), self.size)

    def adopt(self, solutions: Sequence[Solution]) -> None:
        """Take in solutions that were found on other rows."""
        self._admit(lambda at, _rng: solutions[at].centres, len(solutions))

    def evolve(self, generations: int, patience: int) -> None:
        """Stop early after `patience` generations in a row that gain next to nothing."""
        stalled = 0
        for _generation in range(generations):
            before = self.members[0].error
            if stalled == patience or before == 0:
                return
            self._admit(self._breed, self.size)
            stalled = stalled + 1 if self.members[0].error > before * (1 - _TOLERANCE) else 0

    def _breed(self, _at: int, rng: np.random.Generator) -> Floats:
        one, other = rng.integers(len(self.members), size=(2, 2)).min(axis=1)
        return child(self.points, self.members[one], self.members[other], rng)

    def _admit(self, make: Callable[[int, np.random.Generator], Floats], count: int) -> None:
        streams = self.rng.spawn(count)

        def raised(at: int) -> Solution:
            return refined(self.points.tallies, make(at, streams[at]), _TOLERANCE, _PASSES)

        run = side_by_side if self.points.x.size > _WORTH_THREADS else map
        distinct = list(self.members)
        for new in run(raised, range(count)):
            if all(abs(new.error - old.error) > _SAME * old.error for old in distinct):
                distinct.append(new)
        self.members = sorted(distinct, key=lambda member: member.error)[: self.size]
        errors = [member.error for member in self.members]
        self.history.append((errors[0], float(np.mean(errors))))
