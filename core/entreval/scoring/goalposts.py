"""Proposing goalposts from the figures, for an analyst to review and freeze into the scheme."""

from dataclasses import replace

import numpy as np

from entreval.arrays import Floats
from entreval.scoring.leaves import score_leaves
from entreval.study.model import Study, Year
from entreval.study.scheme import Node, Scheme

TAIL = 0.05


def propose_goalposts(study: Study, year: Year) -> Scheme:
    """The scheme, with each goalpost that it lacks proposed from the figures up to `year`."""
    years = [*study.before(year), year]
    values = np.vstack([score_leaves(study, each).values for each in years])
    scheme, nodes = study.scheme, []
    for node in (scheme.nodes[at] for at in scheme.written):
        at = scheme.leaf_index.get(node.code)
        if at is not None and study.measured[at] and not node.has_goalposts:
            known = values[~np.isnan(values[:, at]), at]
            node = _proposed(node, known) if len(known) else node
        nodes.append(node)
    return Scheme(nodes)


def _proposed(node: Node, values: Floats) -> Node:
    if node.direction == "target":
        misses = np.maximum(np.maximum(node.best - values, values - node.best_to), 0)
        return replace(node, worst=_robust_range(np.append(misses, 0))[1])
    low, high = _robust_range(values)
    worst, best = (high, low) if node.direction == "cost" else (low, high)
    span = best - worst
    # A goalpost that the scheme gives stays, and the other keeps to its proper side of it.
    if not np.isnan(node.worst):
        worst, best = node.worst, best if (best - node.worst) * span > 0 else node.worst + span
    elif not np.isnan(node.best):
        worst, best = worst if (node.best - worst) * span > 0 else node.best - span, node.best
    return replace(node, worst=worst, best=best, best_to=best)


def _robust_range(values: Floats) -> tuple[float, float]:
    """The 5th to the 95th percentile, cut back to Tukey's fences, and rounded for people."""
    least, lower, upper, most = np.quantile(values, [TAIL, 0.25, 0.75, 1 - TAIL])
    fence = 1.5 * (upper - lower) or np.inf
    low, high = max(least, lower - fence), min(most, upper + fence)
    if low == high:
        low, high = values.min(), values.max()
    if low == high:
        low, high = sorted((0, 2 * low or 1))
    decimals = 1 - int(np.floor(np.log10(high - low)))
    return round(float(low), decimals) + 0.0, round(float(high), decimals) + 0.0
