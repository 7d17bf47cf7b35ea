"""One topic's random forest, grown so that every respondent has trees that never saw them.

The respondents are split into five folds, and a tenth of the trees is grown without each pair of
folds. A respondent's index comes from the four groves that left their fold out. When fold i is the
test set, a training row of fold j takes its index from grove (i, j), which saw neither: so the
logit above is cross-validated in full, with no more trees than one plain forest has.

A grove is fitted on the distinct patterns of answers, weighted by their counts. The counts are
taken within folds, so a held-out respondent adds nothing to the weight of their own pattern.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from entreval.arrays import Floats, Integers, Mask
from entreval.surveys.metrics import FOLDS
from entreval.surveys.patterns import distinct_rows
from entreval.trees.kernels import side_by_side
from entreval.trees.prediction import predict_proba
from entreval.trees.tree import Tree, forest, from_sklearn

PAIRS = list(combinations(range(FOLDS), 2))
# Drawn without replacement, so that a leaf's weight is a count of different people.
_IN_BAG = 0.8


@dataclass(frozen=True)
class Groves:
    """A forest for each of `PAIRS`."""

    forests: list[Tree]

    def unseen(self, answers: Floats, folds: Integers) -> Floats:
        """Indices by fold and row: `[i, row]` is from trees that saw neither fold i nor the row.

        At the row's own fold it is the mean of the other four.
        """
        patterns, ids = distinct_rows(answers)
        present = np.zeros((FOLDS, len(patterns)), bool)
        present[folds, ids] = True
        table = np.zeros((FOLDS, FOLDS, len(patterns)))
        for (i, j), trees in zip(PAIRS, self.forests, strict=True):
            needed = present[i] | present[j]
            table[i, j, needed] = table[j, i, needed] = predict_proba(trees, patterns[needed])[:, 1]
        table[range(FOLDS), range(FOLDS)] = table.sum(axis=0) / (FOLDS - 1)
        return table[:, folds, ids]


def grow(
    answers: Floats, outcome: Mask, folds: Integers, trees: int, leaf: int, seed: int
) -> Groves:
    patterns, ids = distinct_rows(answers)
    cells = (folds * len(patterns) + ids) * 2 + outcome
    counts = np.bincount(cells, minlength=FOLDS * len(patterns) * 2).reshape(FOLDS, -1)
    size = -(-trees // len(PAIRS))

    def grove(pair: tuple[int, int]) -> Tree:
        weights = counts.sum(axis=0) - counts[list(pair)].sum(axis=0)
        return _grove(patterns, weights, size, leaf, np.random.default_rng([seed, *pair]))

    # On few patterns a tree's cost is Python's, and threads would only queue for the GIL.
    return Groves(side_by_side(grove, PAIRS, len(patterns) * trees))


def _grove(
    patterns: Floats, weights: Integers, trees: int, leaf: int, rng: np.random.Generator
) -> Tree:
    """`weights` counts the noes and the yeses of each pattern in turn."""
    # The first pattern stays in both classes, so that every tree knows of both.
    cells = np.union1d(np.flatnonzero(weights), [0, 1])
    rows, classes = np.asfortranarray(patterns[cells // 2], np.float32), cells % 2
    bags = rng.binomial(weights[cells], _IN_BAG, (trees, len(cells))).astype(float)
    bags[~bags.any(axis=1)] = weights[cells]
    features = np.random.RandomState(rng.integers(2**32))
    grown = []
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for bag in bags:
            share = (leaf - 0.5) / bag.sum()
            tree = DecisionTreeClassifier(
                criterion="entropy",
                max_features="sqrt",
                min_weight_fraction_leaf=min(share, 0.5),
                min_samples_split=2 if share <= 0.5 else len(cells) + 1,
                random_state=features,
            )
            grown.append(from_sklearn(tree.fit(rows, classes, bag, check_input=False)))
    return forest(grown)
