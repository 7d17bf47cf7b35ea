"""The genetic operators. A chromosome is a set of centres, and its fitness is its squared error."""

import numpy as np
from numba import njit

from entreval.clusters.kernel import Floats, Integers
from entreval.clusters.lloyd import Solution, refined
from entreval.clusters.points import Points

# A new centre this near its neighbour cuts that cluster in two, instead of taking one row from it.
_SPLIT = 0.02
_SETTLING_PASSES = 3


def _drawn(odds: Floats, count: int, rng: np.random.Generator) -> Integers:
    running = np.cumsum(odds)
    rows: Integers = running[:-1].searchsorted(rng.random(count) * running[-1], "right")
    return rows


def grown(points: Points, centres: Floats, count: int, rng: np.random.Generator) -> Floats:
    """`count` more centres, where the error is: each splits a cluster, or stands on a far row."""
    labels, gaps = points.nearest(centres)
    rows = _drawn(gaps * points.weights, count, rng)
    near = centres[labels[rows]]
    reach = rng.choice([_SPLIT, 1.0], (count, 1))
    return np.concatenate([centres, near + reach * (points.dense(rows) - near)])


def founder(points: Points, count: int, rng: np.random.Generator) -> Floats:
    """Centres for the first generation: double them until there are too many, and merge."""
    centres = points.dense(_drawn(points.weights, 1, rng))
    while True:
        centres = grown(points, centres, min(len(centres) + 2, count), rng)
        if len(centres) >= 1.5 * count:
            return reduced(points, centres, count)
        centres = refined(points.tallies, centres, 0, 1).centres


def child(points: Points, one: Solution, other: Solution, rng: np.random.Generator) -> Floats:
    """Crossover pools the parents' centres, and mutation adds some. The most useful survive."""
    count = len(one.centres)
    pooled = one.centres if one is other else np.concatenate([one.centres, other.centres])
    mutations = int(rng.integers(1, count // 4 + 3))
    return reduced(points, grown(points, pooled, mutations, rng), count)


def reduced(points: Points, centres: Floats, count: int) -> Floats:
    """Let too many centres settle, then merge the pairs that cost least until `count` are left."""
    settled = refined(points.tallies, centres, 0, _SETTLING_PASSES)
    return ward_merge(settled.centres.copy(), settled.sizes.copy(), count)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _merge_cost(centres: Floats, sizes: Floats, a: int, b: int) -> float:
    """Ward (1963): the rise in squared error when two clusters become one."""
    if sizes[a] == 0 or sizes[b] == 0:
        return 0.0
    gap = 0.0
    for column in range(centres.shape[1]):
        gap += (centres[a, column] - centres[b, column]) ** 2
    return float(gap * sizes[a] * sizes[b] / (sizes[a] + sizes[b]))


@njit(cache=True, nogil=True)
def ward_merge(centres: Floats, sizes: Floats, count: int) -> Floats:
    """Merge in place, cheapest pair first. Each centre remembers its cheapest partner."""
    total = len(centres)
    costs, alive = np.full((total, total), np.inf), np.ones(total, np.bool_)
    for a in range(total):
        for b in range(a):
            costs[a, b] = costs[b, a] = _merge_cost(centres, sizes, a, b)
    partner = np.array([np.argmin(costs[a]) for a in range(total)])
    for _merge in range(total - count):
        a = int(np.argmin(np.array([costs[at, partner[at]] for at in range(total)])))
        b = partner[a]
        if sizes[b] > 0:
            sizes[a] += sizes[b]
            centres[a] += (centres[b] - centres[a]) * (sizes[b] / sizes[a])
        alive[b] = False
        costs[b, :] = costs[:, b] = np.inf
        for at in range(total):
            if alive[at] and at != a:
                costs[a, at] = costs[at, a] = _merge_cost(centres, sizes, a, at)
        for at in range(total):
            stale = at == a or partner[at] in (a, b) or costs[at, a] < costs[at, partner[at]]
            if alive[at] and stale:
                partner[at] = np.argmin(costs[at])
    return centres[alive]
