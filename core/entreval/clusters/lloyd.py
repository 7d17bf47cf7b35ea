"""K-means, the local search: Lloyd's steps with momentum, for many sets of centres in one pass."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from entreval.clusters.kernel import Floats
from entreval.clusters.points import Tally

Scorer = Callable[[Sequence[Floats]], Sequence[Tally]]
"""One pass over the rows, which tallies them for each set of centres."""


@dataclass(frozen=True)
class Solution:
    """The means of a partition, with its clusters' weights and its sum of squared errors."""

    centres: Floats
    sizes: Floats
    error: float


def recentred(centres: Floats, tally: Tally) -> Solution:
    """Lloyd's update. Moving a centre to its rows' mean saves weight × distance²."""
    filled = tally.sizes[:, None] > 0
    means = np.divide(tally.sums, tally.sizes[:, None], out=centres.copy(), where=filled)
    moves = means - centres
    saved = float(np.einsum("k,kd,kd->", tally.sizes, moves, moves))
    return Solution(means, tally.sizes, max(tally.error - saved, 0.0))


class Descent:
    """One run of K-means, which proposes centres and is told their tally.

    Where clusters overlap, Lloyd's steps creep in one direction for hundreds of passes. So each
    proposal overshoots, by Nesterov's rule; one that does not pay is dropped for a plain step.
    The error never rises, and only a plain step can end the run.
    """

    def __init__(self, centres: Floats, tolerance: float) -> None:
        self.proposal = centres
        self.best = Solution(centres, np.zeros(len(centres)), np.inf)
        self.tolerance = tolerance
        self.streak = 0
        self.done = False

    def advance(self, tally: Tally) -> None:
        before, after = self.best, recentred(self.proposal, tally)
        if after.error < before.error:
            self.best = after
        if before.error - after.error > self.tolerance * after.error:
            self.streak += 1
        else:
            self.done, self.streak = self.streak <= 1, 1
        self.proposal = self.best.centres
        if self.streak > 1:
            momentum = self.streak / (self.streak + 2)
            self.proposal = after.centres + momentum * (after.centres - before.centres)


def descend(score: Scorer, descents: Sequence[Descent], passes: int) -> int:
    """Advance the runs together until all are done, or for `passes`. Returns the passes made."""
    for made in range(passes):
        running = [descent for descent in descents if not descent.done]
        if not running:
            return made
        tallies = score([descent.proposal for descent in running])
        for descent, tally in zip(running, tallies, strict=True):
            descent.advance(tally)
    return passes


def refined(score: Scorer, centres: Floats, tolerance: float, passes: int) -> Solution:
    descent = Descent(centres, tolerance)
    descend(score, [descent], passes)
    return descent.best
