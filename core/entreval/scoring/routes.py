"""What it would take: the fewest improvements that reach the next grade."""

import numpy as np

from entreval.arrays import Floats
from entreval.scoring.leaves import Goalposts
from entreval.scoring.profiles import Step
from entreval.scoring.scorecard import Scorecard


def route(card: Scorecard, institution: int) -> list[Step]:
    """No steps where there is no better grade, or no way to promise one.

    That is so in a provisional run, and under entropy weights, which the improvement would move.
    Measured indicators are preferred, and each closes the same share of its gap to 100.
    """
    grade = int(card.grades[institution])
    if grade == 0 or card.provisional or card.study.settings.weighting == "entropy":
        return []
    needed = card.study.settings.cutoffs[grade - 1] - card.scores[institution, 0]
    weights = card.leaf_weights[institution]
    scores = np.nan_to_num(card.leaf_scores[institution])
    codes = [leaf.code for leaf in card.study.scheme.leaves]
    # Raising a figure that divides another would lower that one.
    dividing = set(card.study.scheme.divisors.values())
    free = np.array([code not in dividing for code in codes])
    room = weights * (100 - scores) * (free & ~np.isnan(card.leaves.factors[institution]))
    chosen = _fewest(room * card.study.measured, weights, needed) or _fewest(room, weights, needed)
    steps = []
    for leaf in chosen:
        aim = min(100, scores[leaf] + (100 - scores[leaf]) * needed / room[chosen].sum())
        target, score = _figure_for(card, institution, leaf, aim)
        now = float(card.leaves.figures[institution, leaf])
        points = weights[leaf] * (score - scores[leaf])
        steps.append(Step(code=codes[leaf], now=now, target=target, points=points))
    return steps


def _fewest(room: Floats, weights: Floats, needed: float) -> list[int]:
    """The fewest leaves with enough room. If one will do, the one that must rise least."""
    if (enough := room >= needed).any():
        return [int(np.argmax(np.where(enough, weights + 1e-9 * room, 0)))]
    largest = np.argsort(-room, kind="stable")
    count = int(np.searchsorted(np.cumsum(room[largest]), needed)) + 1
    return largest[:count].tolist() if count <= len(room) else []


def _figure_for(card: Scorecard, institution: int, leaf: int, aim: float) -> tuple[float, float]:
    """A round figure that scores at least `aim`, and its score."""
    leaves, at = card.leaves, (institution, leaf)
    every = leaves.goalposts
    posts = Goalposts(every.low[at], every.high[at], every.below[at], every.above[at])
    factor, short = leaves.factors[at], 1 - aim / 100
    rising = np.isinf(posts.above) or (
        np.isfinite(posts.below) and not leaves.values[at] > posts.high
    )
    exact = (
        posts.low - short * posts.below if rising else posts.high + short * posts.above
    ) / factor
    whole = not (np.nan_to_num(leaves.figures[:, leaf]) % 1).any()
    reach = abs(min(posts.below, posts.above) / factor)
    first = 0 if whole and reach >= 1 else max(0, 2 - int(np.floor(np.log10(reach))))
    for decimals in range(first, 16):
        scaled = round(exact * 10**decimals, 7)
        target = float(np.ceil(scaled) if rising else np.floor(scaled)) / 10**decimals
        if (score := float(posts.score(np.array(target * factor)))) >= aim - 1e-6:
            break
    return target, score
