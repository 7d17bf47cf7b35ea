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
    return ward_merge(settled.centres, settled.sizes, count)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, inline="always")
def _merge_cost(centres: Floats, sizes: Floats, a: int, b: int) -> float:
    """Ward (1963): the rise in squared error when two clusters become one."""
    gap = 0.0
    for column in range(centres.shape[1]):
        gap += (centres[a, column] - centres[b, column]) ** 2
    return float(gap * sizes[a] * sizes[b] / (sizes[a] + sizes[b]))


def ward_merge(centres: Floats, sizes: Floats, count: int) -> Floats:
    """Merge the cheapest pairs until `count` are left.

    Empty clusters go first. Each would be the cheapest partner of all, at every merge.
    """
    kept = sizes > 0
    kept[np.flatnonzero(~kept)[: max(count - kept.sum(), 0)]] = True
    return _merged(centres[kept], sizes[kept], count) if kept.sum() > count else centres[kept]


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _merged(centres: Floats, sizes: Floats, count: int) -> Floats:
    """Each centre remembers its cheapest partner.

    A merge makes no partner cheaper, so a remembered cost stays a lower bound. It is looked up
    again only when it is the least of all.
    """
    total = len(centres)
    costs, alive = np.empty((total, total)), np.ones(total, np.bool_)
    least, partner = np.full(total, np.inf), np.arange(total)
    stale, left = np.zeros(total, np.bool_), total
    for a in range(total):
        for b in range(a):
            costs[a, b] = _merge_cost(centres, sizes, a, b)
            if costs[a, b] < least[a]:
                least[a], partner[a] = costs[a, b], b
    while left > count:
        a = int(np.argmin(least))
        if stale[a]:
            least[a], stale[a] = np.inf, False
            for b in range(a):
                if alive[b] and costs[a, b] < least[a]:
                    least[a], partner[a] = costs[a, b], b
            continue
        # Partners come earlier, and the later of the two stays, so no centre gains a new one.
        b = partner[a]
        sizes[a] += sizes[b]
        centres[a] += (centres[b] - centres[a]) * (sizes[b] / sizes[a])
        alive[b], least[b], left = False, np.inf, left - 1
        for at in range(total):
            if alive[at] and at != a:
                costs[max(a, at), min(a, at)] = _merge_cost(centres, sizes, a, at)
            stale[at] |= alive[at] and (partner[at] == a or partner[at] == b)
    return centres[alive]
