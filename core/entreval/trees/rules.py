"""Simplified rules from a tree, after Quinlan's C4.5rules.

Each leaf gives a rule, which sheds the conditions that do not lower its pessimistic error rate.
Each class keeps the subset of its rules that describes it in the fewest bits. The classes that
make the fewest false claims go first, and a default class takes the rows that no rule covers.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.trees.attributes import Column
from entreval.trees.estimates import estimates
from entreval.trees.model import Condition, Model

MOST_LEAVES = 500
# Quinlan's discount on the bits of a rule, since attributes are often redundant.
_THEORY_WEIGHT = 0.5
_COMPARISONS = {"=": np.equal, "<=": np.less_equal, ">": np.greater}

Bits = NDArray[np.uint64]
Columns = Sequence[Column] | Mapping[int, Column]
Conditions = tuple[Condition, ...]


@dataclass(frozen=True)
class Rule:
    """`covered` rows meet every condition; `correct` of them are in class `label`."""

    conditions: Conditions
    label: int
    covered: float = 0.0
    correct: float = 0.0

    @property
    def confidence(self) -> float:
        return self.correct / self.covered if self.covered else math.nan


@dataclass(frozen=True)
class RuleSet:
    """The first rule that a row meets decides. A missing value meets no condition."""

    rules: tuple[Rule, ...]
    default: int
    total: float

    def support(self, rule: Rule) -> float:
        return rule.covered / self.total

    def predict(self, columns: Columns, size: int) -> NDArray[np.intp]:
        rows, labels = Rows(columns, np.zeros(size, int)), np.full(size, self.default)
        for rule in reversed(self.rules):
            labels[rows.unpacked(rows.covered(rule.conditions))] = rule.label
        return labels

    def tally(self, rows: "Rows") -> Floats:
        """The weight that each rule covers, and gets right. Tallies of batches add up."""
        covered = ((rows.covered(rule.conditions), rows.of(rule.label)) for rule in self.rules)
        tallies = [rows.weigh(np.stack([bits, bits & right])) for bits, right in covered]
        return np.array(tallies).reshape(-1, 2)

    def measured(self, tally: Floats, total: float) -> "RuleSet":
        pairs = zip(self.rules, tally.tolist(), strict=True)
        rules = tuple(replace(rule, covered=n, correct=right) for rule, (n, right) in pairs)
        return RuleSet(rules, self.default, total)


class Rows:
    """Sets of rows, at a bit for each."""

    def __init__(self, columns: Columns, labels: NDArray[Any], weights: Floats | None = None):
        self.columns, self.labels, self.weights = columns, labels, weights
        self.every = self._packed(np.ones(len(labels), bool))
        self._sets: dict[Condition | int, Bits] = {}

    def meeting(self, condition: Condition) -> Bits:
        if condition not in self._sets:
            compare = _COMPARISONS[condition.operator]
            met = compare(self.columns[condition.attribute], np.float64(condition.value))
            self._sets[condition] = self._packed(met)
        return self._sets[condition]

    def of(self, label: int) -> Bits:
        if label not in self._sets:
            self._sets[label] = self._packed(self.labels == label)
        return self._sets[label]

    def covered(self, conditions: Conditions) -> Bits:
        return np.asarray(np.bitwise_and.reduce([self.every, *map(self.meeting, conditions)]))

    def weigh(self, sets: Bits) -> Floats:
        if self.weights is None:
            return np.asarray(np.bitwise_count(sets).sum(axis=-1), np.float64)
        return np.asarray(np.einsum("...i,i", self.unpacked(sets), self.weights))

    def unpacked(self, sets: Bits) -> NDArray[np.bool_]:
        return np.unpackbits(sets.view(np.uint8), axis=-1, count=len(self.labels)).view(bool)

    @staticmethod
    def _packed(members: NDArray[np.bool_]) -> Bits:
        packed = np.zeros(-(-len(members) // 64) * 8, np.uint8)
        packed[: -(-len(members) // 8)] = np.packbits(members)
        return packed.view(np.uint64)


def simplified_rules(model: Model, rows: Rows, confidence: float) -> RuleSet:
    """The tree's rules, simplified and measured on `rows`."""
    verdicts = model.tree.probabilities.argmax(axis=1)
    found: dict[Rule, float] = {}
    for node in _ends(model):
        label = int(verdicts[node])
        conditions, rate = _generalised(_path(model, node), rows.of(label), rows, confidence)
        found[Rule(conditions, label)] = rate
    ranked = sorted(found, key=found.__getitem__)
    bits = _bits_of_conditions(model, ranked)
    groups = [
        _shortest_subset([rule for rule in ranked if rule.label == label], bits, rows)
        for label in sorted({rule.label for rule in ranked})
    ]
    rules, left = _in_order([group for group in groups if group], rows)
    default = max(
        range(len(model.classes)),
        key=lambda label: (float(rows.weigh(left & rows.of(label))), model.tree.counts[0, label]),
    )
    chosen = RuleSet(_without_harmful(rules, default, rows), default, 0.0)
    return chosen.measured(chosen.tally(rows), float(rows.weigh(rows.every)))


def _ends(model: Model) -> list[int]:
    """The leaves that hold rows; in a large tree, the ends of its crown."""
    tree = model.tree
    crown = set(tree.crown(MOST_LEAVES))
    ends = [end for node in crown for end in tree.children(node) if end not in crown]
    ends.sort(key=lambda end: (-tree.weight[end], end))
    return [end for end in ends[:MOST_LEAVES] if tree.weight[end] > 0]


def _path(model: Model, node: int) -> Conditions:
    """The conditions above a node. Of two bounds on one side, the lower in the tree is tighter."""
    tightest: dict[tuple[int, str], Condition] = {}
    while node:
        condition = model.condition(node)
        tightest.setdefault((condition.attribute, condition.operator), condition)
        node = model.tree.parent[node]
    return tuple(tightest.values())


def _generalised(
    conditions: Conditions, right: Bits, rows: Rows, confidence: float
) -> tuple[Conditions, float]:
    """Drop the least useful condition while that does no harm. Also returns the error rate."""
    kept = list(conditions)
    while True:
        sets = np.stack([rows.every, *map(rows.meeting, kept), rows.every])
        before = np.bitwise_and.accumulate(sets)
        after = np.bitwise_and.accumulate(sets[::-1])[::-1]
        trials = np.concatenate([before[:-2] & after[2:], before[-1:]])
        covered = rows.weigh(trials)
        errors = estimates(covered, covered - rows.weigh(trials & right), confidence)
        rates = np.divide(errors, covered, np.ones(len(covered)), where=covered > 0)
        if len(kept) == 1 or rates[:-1].min() > rates[-1]:
            kept.sort(key=lambda condition: (condition.attribute, condition.operator == "<="))
            return tuple(kept), float(rates[-1])
        del kept[int(rates[:-1].argmin())]


def _bits_of_conditions(model: Model, rules: Sequence[Rule]) -> dict[int, float]:
    """The bits that name a condition on each attribute: the attribute, then the branch."""
    branches: dict[int, set[Condition]] = {}
    for condition in (condition for rule in rules for condition in rule.conditions):
        branches.setdefault(condition.attribute, set()).add(condition)
    return {
        at: math.log2(len(model.attributes) * max(len(model.attributes[at].categories or used), 2))
        for at, used in branches.items()
    }


def _log_choose(items: Floats, chosen: Floats) -> Floats:
    factorial = np.vectorize(lambda n: math.lgamma(max(n, 0) + 1), otypes=[float])
    nats = factorial(items) - factorial(chosen) - factorial(items - chosen)
    return np.asarray(nats / np.log(2))


def _shortest_subset(rules: list[Rule], bits: Mapping[int, float], rows: Rows) -> list[Rule]:
    """From all of one class's rules, drop or restore one at a time while that saves bits."""
    sets = np.stack([rows.covered(rule.conditions) for rule in rules])
    lengths = np.array([len(rule.conditions) for rule in rules], float)
    theory = np.array([sum(bits[c.attribute] for c in rule.conditions) for rule in rules])
    theory -= np.vectorize(math.lgamma)(lengths + 1) / np.log(2)  # their order says nothing
    right = rows.of(rules[0].label)
    total, members = rows.weigh(rows.every), rows.weigh(right)
    kept = np.ones(len(rules), bool)
    while True:
        once, twice = np.zeros((2, sets.shape[1]), np.uint64)
        for covered in sets[kept]:
            twice |= once & covered
            once |= covered
        trials = np.where(kept[:, None], once & (twice | ~sets), once | sets)
        trials = np.concatenate([trials, once[None]])
        claimed, hits = rows.weigh(trials), rows.weigh(trials & right)
        costs = _log_choose(claimed, hits) + _log_choose(total - claimed, members - hits)
        costs[:-1] += _THEORY_WEIGHT * np.where(kept, -theory, theory)
        if costs[:-1].min() >= costs[-1] - 1e-6:
            return [rule for rule, keep in zip(rules, kept, strict=True) if keep]
        kept[costs[:-1].argmin()] ^= True


def _in_order(groups: list[list[Rule]], rows: Rows) -> tuple[list[Rule], Bits]:
    """The classes' rules, fewest false claims first, and the rows that none of them covers."""
    claims = [np.bitwise_or.reduce([rows.covered(r.conditions) for r in g]) for g in groups]
    ordered: list[Rule] = []
    left = rows.every
    while groups:
        wrong = [claim & ~rows.of(g[0].label) for claim, g in zip(claims, groups, strict=True)]
        first = int(rows.weigh(np.stack(wrong) & left).argmin())
        ordered += groups.pop(first)
        left = left & ~claims.pop(first)
    return ordered, left


def _without_harmful(rules: list[Rule], default: int, rows: Rows) -> tuple[Rule, ...]:
    """Drop each rule whose rows the later rules, or the default, would judge better."""
    sets = [rows.covered(rule.conditions) for rule in rules]
    taken = np.bitwise_or.accumulate([np.zeros_like(rows.every), *sets])
    kept, right = [], rows.of(default)
    for at in reversed(range(len(rules))):
        own, own_right = sets[at] & ~taken[at], rows.of(rules[at].label)
        if own.any() and rows.weigh(own & own_right) >= rows.weigh(own & right):
            kept.append(rules[at])
            right = sets[at] & own_right | ~sets[at] & right
    return tuple(reversed(kept))
