"""Scoring the leaves: a figure between its goalposts, or the mean of people's answers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entreval.arrays import Floats, Mask
from entreval.errors import Problems
from entreval.language import _
from entreval.scoring.fuzzy import membership_of
from entreval.study.model import Study, Year
from entreval.study.scheme import Node

# Where all peers give one figure and no goalposts are set, nothing says that it is good or bad.
UNDECIDED = 50.0


@dataclass(frozen=True)
class Goalposts:
    """For each institution and leaf: the best values, and how far below and above them scores 0.

    A benefit is never too high, so its `above` is infinite; so is a cost's `below`.
    """

    low: Floats
    high: Floats
    below: Floats
    above: Floats

    def score(self, values: Floats) -> Floats:
        """From 0 to 100. A blank scores 0."""
        flat = (self.below == 0) | (self.above == 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            miss = np.maximum((self.low - values) / self.below, (values - self.high) / self.above)
        scores = np.where(flat, UNDECIDED, 100 * np.clip(1 - miss, 0, 1))
        return np.where(np.isnan(values), 0, np.nan_to_num(scores))


@dataclass(frozen=True)
class Leaves:
    """A row for each institution and a column for each of the scheme's leaves.

    A value is a figure times its `factor`, which divides by `per` and turns a percentage into the
    goalposts' terms. For a judged or surveyed leaf it is the mean answer, from 0 to 100.
    """

    figures: Floats
    factors: Floats
    applies: Mask
    goalposts: Goalposts
    fixed: Mask
    """For each leaf, whether the scheme gives its goalposts."""

    @cached_property
    def values(self) -> Floats:
        return self.figures * self.factors

    @cached_property
    def scores(self) -> Floats:
        """NaN where a leaf does not apply."""
        return np.where(self.applies, self.goalposts.score(self.values), np.nan)


def score_leaves(study: Study, year: Year) -> Leaves:
    scheme, problems = study.scheme, Problems()
    shape = (len(year.roster), len(scheme.leaves))
    figures, factors = np.full(shape, np.nan), np.ones(shape)
    declined = np.zeros(shape, bool)
    posts = np.broadcast_to(np.array([100, 100, 100, np.inf])[:, None, None], (4, *shape)).copy()
    fixed = np.ones(shape[1], bool)
    for at, code in study.measured_columns.items():
        leaf, column = scheme.leaves[at], year.figures.index[code]
        figures[:, at] = year.figures.values[:, column]
        declined[:, at] = year.figures.not_applicable[:, column]
        factors[:, at] = _factors(leaf, year, scheme.divisors.get(code), problems)
        fixed[at] = leaf.has_goalposts
        values = figures[:, at] * factors[:, at]
        for members in [slice(None)] if fixed[at] else year.roster.peers.values():
            posts[:, members, at] = np.array(_goalposts(leaf, values[members]))[:, None]
    for answers in year.answers:
        figures[:, answers.leaves] = answers.means
        declined[:, answers.leaves] = answers.not_applicable & (answers.counts == 0)
    problems.raise_any()
    applies = ~(declined & [leaf.allow_na for leaf in scheme.leaves])
    return Leaves(figures, factors, applies, Goalposts(*posts), fixed)


def _factors(leaf: Node, year: Year, per: str | None, problems: Problems) -> Floats:
    figures = year.figures
    values = figures.values[:, figures.index[leaf.code]]
    percent = figures.percent[:, figures.index[leaf.code]]
    factors, reach = np.ones(len(values)), leaf.reach
    if per is not None and per in figures.index:
        divisor = figures.values[:, figures.index[per]]
        return (100 if leaf.in_percent else 1) / np.where(divisor > 0, divisor, np.nan)
    given = np.flatnonzero(~np.isnan(values))
    shares, fault = (values[given] <= 1).all() and (values[given] % 1).any(), ""
    if percent.any() and not leaf.is_percentage:
        # `35%` is 35, unless the goalposts are plainly shares of 1.
        factors[percent | (values > 1)] = 0.01 if reach <= 1 else 1
        if 1 < reach < np.min(values[percent]) / 5:
            fault = _(
                "{code} is given in percent, far above its goalposts. If those are shares of 1, "
                "write them with a percent sign, as 120% for 1.2."
            )
    elif leaf.is_percentage and reach >= 10 and shares and not percent.any():
        fault = _(
            "{code} is a percentage, but no figure is above 1. Write 35 or 35%, not 0.35; "
            "if they really are under one percent, add the percent sign."
        )
    places = [figures.place(row, leaf.code) for row in given[::-1].tolist()] if fault else []
    for place in {place.file: place for place in places}.values():
        problems.add(fault.format(code=leaf.code), place)
    return factors


def _goalposts(leaf: Node, values: Floats) -> tuple[float, float, float, float]:
    """The leaf's goalposts, with the range of `values` standing in for any that it lacks."""
    known = values[~np.isnan(values)]
    least, most = (known.min(), known.max()) if len(known) else (0.0, 0.0)
    if np.isclose(least, most, rtol=1e-12, atol=0):
        most = least  # 3 per 30 and 1 per 10 are one figure, though not in binary
    if leaf.direction == "target":
        farthest = max(leaf.best - least, most - leaf.best_to)
        reach = (farthest if farthest > 0 else np.inf) if np.isnan(leaf.worst) else leaf.worst
        return leaf.best, leaf.best_to, reach, reach
    if leaf.direction == "cost":
        worst, best = _either(leaf.worst, most), _either(leaf.best, least)
        return best, best, np.inf, _distance(worst - best, leaf)
    worst, best = _either(leaf.worst, least), _either(leaf.best, most)
    return best, best, _distance(best - worst, leaf), np.inf


def _either(given: float, otherwise: float) -> float:
    return otherwise if np.isnan(given) else given


def _distance(span: float, leaf: Node) -> float:
    """With one goalpost given and every figure beyond it, all score 100, or all score 0."""
    if span > 0 or np.isnan([leaf.worst, leaf.best]).all():
        return span
    return np.inf if np.isnan(leaf.worst) else np.nan


def leaf_memberships(leaves: Leaves, year: Year) -> Floats:
    """Each leaf's membership of the five grades: for answers, their shares at each grade."""
    memberships = membership_of(leaves.scores)
    for answers in year.answers:
        for column, leaf in enumerate(answers.leaves):
            counts = answers.counts[:, column]
            totals = answers.totals(membership_of(answers.scores[:, column]))
            memberships[counts > 0, leaf] = totals[counts > 0] / counts[counts > 0, None]
    return memberships
