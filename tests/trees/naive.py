"""C4.5 written to be read: lists of rows, recursion, and every formula as the books give it.

A row is (values, label, weight). A value is a number, a category's position, or None.
"""

from dataclasses import dataclass, field
from itertools import pairwise
from math import log, log2, sqrt
from statistics import NormalDist, mean

SMALL = 1e-6


@dataclass
class Split:
    attribute: int
    threshold: float | None
    branches: int
    gain: float = 0.0
    split: float = 0.0
    ratio: float = 0.0

    def branch(self, values):
        value = values[self.attribute]
        if value is None:
            return None
        return int(value if self.threshold is None else value > self.threshold)

    def known_parts(self, rows):
        return [[r for r in rows if self.branch(r[0]) == b] for b in range(self.branches)]

    def parts(self, rows):
        known = self.known_parts(rows)
        missing = [row for row in rows if self.branch(row[0]) is None]
        shares = [weight(part) / sum(map(weight, known)) for part in known]
        return [
            part + [(values, label, w * share) for values, label, w in missing if share]
            for part, share in zip(known, shares, strict=True)
        ]


@dataclass
class Node:
    rows: list
    test: Split | None = None
    children: list = field(default_factory=list)

    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves()] or [self]

    def with_rows(self, rows):
        parts = self.test.parts(rows) if self.test else []
        return Node(rows, self.test, list(map(Node.with_rows, self.children, parts)))


def weight(rows):
    return sum(row[2] for row in rows)


def by_class(rows, labels=None):
    return [weight(r for r in rows if r[1] == label) for label in labels or {r[1] for r in rows}]


def errors(rows):
    return weight(rows) - max(by_class(rows), default=0)


def entropy(weights):
    return -sum(w / sum(weights) * log2(w / sum(weights)) for w in weights if w > 0)


def gini(weights):
    return 1 - sum((w / sum(weights)) ** 2 for w in weights) if sum(weights) else 0


def estimated_errors(rows, confidence=0.25):
    n, e, z = weight(rows), errors(rows), NormalDist().inv_cdf(1 - confidence)

    def limit(e):
        if e + 0.5 >= n:
            return max(n, e)
        f = (e + 0.5) / n
        spread = z * sqrt(f / n - f * f / n + z * z / (4 * n * n))
        return n * (f + z * z / (2 * n) + spread) / (1 + z * z / n)

    if n < SMALL:
        return 0
    none = n * (1 - confidence ** (1 / n))
    return limit(e) if e >= 1 else none + e * (limit(1) - none)


class Naive:
    """`sizes` has the number of categories of each attribute, or None for a continuous one."""

    def __init__(self, rows, sizes, criterion="gain_ratio", raising=True, min_leaf=2):
        self.rows, self.sizes, self.criterion = rows, sizes, criterion
        self.raising, self.min_leaf = raising, min_leaf
        self.impurity = gini if criterion.startswith("log_free") else entropy

    def tree(self):
        return self.pruned(self.collapsed(self.grown(self.rows)))

    def scored(self, test, rows):
        parts = test.known_parts(rows)
        known = [row for part in parts for row in part]
        after = sum(weight(part) * self.impurity(by_class(part)) for part in parts)
        test.gain = (weight(known) * self.impurity(by_class(known)) - after) / weight(rows)
        test.split = self.impurity([*map(weight, parts), max(weight(rows) - weight(known), 0)])
        return test

    def large_branches(self, test, rows, least):
        return sum(weight(part) >= least - SMALL for part in test.known_parts(rows))

    def best_test(self, attribute, rows):
        if self.sizes[attribute] is not None:
            test = Split(attribute, None, self.sizes[attribute])
            enough = self.large_branches(test, rows, self.min_leaf) >= 2
            return self.scored(test, rows) if enough else None
        known = [row for row in rows if row[0][attribute] is not None]
        least = max(self.min_leaf, min(25, 0.1 * weight(known) / len(by_class(self.rows))))
        values = sorted({row[0][attribute] for row in known})
        tests = [Split(attribute, (low + high) / 2, 2) for low, high in pairwise(values)]
        tests = [self.scored(t, rows) for t in tests if self.large_branches(t, rows, least) == 2]
        if not tests:
            return None
        most = max(test.gain for test in tests)
        best = next(test for test in tests if test.gain >= most - 1e-10)
        best.gain -= (log if self.impurity is gini else log2)(len(tests)) / weight(rows)
        every = (row[0][attribute] for row in self.rows)
        best.threshold = max(v for v in every if v is not None and v <= best.threshold)
        return best if best.gain >= SMALL else None

    def winner(self, tests):
        many = [size is not None and size >= 0.3 * weight(self.rows) for size in self.sizes]
        gains = [test.gain for test in tests if all(many) or not many[test.attribute]]
        best = None
        for test in tests if gains else []:
            if test.gain >= mean(gains) - 1e-3 and test.ratio > (best.ratio if best else 0) + SMALL:
                best = test
        return best

    def balanced_ratio(self, test, rows):
        parts, labels = test.known_parts(rows), sorted({row[1] for row in rows})
        known = [row for part in parts for row in part]
        factor = sum(
            abs(found - weight(part) * total / weight(known))
            for part in parts
            for found, total in zip(by_class(part, labels), by_class(known, labels), strict=True)
        ) / (2 * weight(known))
        return abs(test.gain - factor * sum(entropy(by_class(p)) for p in parts)) / test.split

    def grown(self, rows):
        if weight(rows) < 2 * self.min_leaf - SMALL or errors(rows) < SMALL:
            return Node(rows)
        tests = list(filter(None, (self.best_test(at, rows) for at in range(len(self.sizes)))))
        for test in tests:
            times = test.branches if self.criterion == "log_free_m" else 1
            test.ratio = test.gain / test.split * times
        if not (test := self.winner(tests)):
            return Node(rows)
        if self.criterion == "balanced" and test.branches == max(t.branches for t in tests):
            test.ratio = self.balanced_ratio(test, rows)
            test = self.winner(tests) or test
        return Node(rows, test, [self.grown(part) for part in test.parts(rows)])

    def collapsed(self, node):
        if sum(errors(leaf.rows) for leaf in node.leaves()) >= errors(node.rows) - 1e-3:
            return Node(node.rows)
        return Node(node.rows, node.test, [self.collapsed(child) for child in node.children])

    def pruned(self, node):
        if not node.test:
            return node
        node = Node(node.rows, node.test, [self.pruned(child) for child in node.children])
        most = max(weight(child.rows) for child in node.children)
        largest = [child for child in node.children if weight(child.rows) > most - SMALL][-1]
        raised = largest.with_rows(node.rows)
        as_leaf, as_tree, as_branch = (
            sum(estimated_errors(leaf.rows) for leaf in tree.leaves())
            for tree in (Node(node.rows), node, raised)
        )
        if not self.raising:
            as_branch = float("inf")
        if as_leaf <= min(as_tree, as_branch) + 0.1 + SMALL:
            return Node(node.rows)
        return self.pruned(raised) if as_branch <= as_tree + 0.1 + SMALL else node
