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
from types import SimpleNamespace

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from entreval.arrays import Floats, Integers, Mask
from entreval.surveys.metrics import FOLDS
from entreval.surveys.patterns import distinct_rows
from entreval.threads import side_by_side
from entreval.trees.tree import Tree, forest, from_sklearn

PAIRS = list(combinations(range(FOLDS), 2))
# Drawn without replacement, so that a leaf's weight is a count of different people.
_IN_BAG = 0.8
_NODE_ARRAYS = (
    "children_left", "children_right", "feature", "threshold", "missing_go_to_left",
    "weighted_n_node_samples",
)  # fmt: skip


@dataclass(frozen=True)
class Groves:
    """The trees of each of `PAIRS`."""

    trees: list[list[DecisionTreeRegressor]]

    def forest(self) -> Tree:
        return forest([_two_classes(tree) for grove in self.trees for tree in grove])

    def unseen(self, answers: Floats, folds: Integers) -> Floats:
        """Indices by fold and row: `[i, row]` is from trees that saw neither fold i nor the row.

        At the row's own fold it is the mean of the other four.
        """
        patterns, ids = distinct_rows(answers)
        present = np.zeros((FOLDS, len(patterns)), bool)
        present[folds, ids] = True
        table = np.zeros((FOLDS, FOLDS, len(patterns)))

        def predict(at: int) -> None:
            i, j = PAIRS[at]
            needed = present[i] | present[j]
            rows = patterns[needed].astype(np.float32)
            shares = [tree.tree_.predict(rows).ravel() for tree in self.trees[at]]
            table[i, j, needed] = table[j, i, needed] = np.mean(shares, axis=0)

        list(side_by_side(predict, range(len(PAIRS)), _threads(patterns)))
        table[range(FOLDS), range(FOLDS)] = table.sum(axis=0) / (FOLDS - 1)
        return table[:, folds, ids]


def grow(
    answers: Floats, outcome: Mask, folds: Integers, trees: int, leaf: int, seed: int
) -> Groves:
    patterns, ids = distinct_rows(answers)
    cells = (folds * len(patterns) + ids) * 2 + outcome
    counts = np.bincount(cells, minlength=FOLDS * len(patterns) * 2).reshape(FOLDS, -1, 2)
    size = -(-trees // len(PAIRS))

    def grove(pair: tuple[int, int]) -> list[DecisionTreeRegressor]:
        weights = counts.sum(axis=0) - counts[list(pair)].sum(axis=0)
        return _grove(patterns, weights, size, leaf, np.random.default_rng([seed, *pair]))

    return Groves(list(side_by_side(grove, PAIRS, _threads(patterns))))


def _threads(patterns: Floats) -> int | None:
    """On few patterns a tree's cost is Python's, and threads would only queue for the GIL."""
    return None if len(patterns) > 2000 else 1


def _grove(
    patterns: Floats, counts: Integers, trees: int, leaf: int, rng: np.random.Generator
) -> list[DecisionTreeRegressor]:
    """`counts` has each pattern's noes and yeses.

    A regression tree on the shares of yes makes the splits that the Gini index would make on the
    respondents, from a row for each pattern.
    """
    seen = counts.any(axis=1)
    rows, counts = np.asfortranarray(patterns[seen], np.float32), counts[seen]
    features = np.random.RandomState(rng.integers(2**32))
    grown = []
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for bag in rng.binomial(counts, _IN_BAG, (trees, *counts.shape)):
            no, yes = (bag if bag.any() else counts).T.astype(float)
            weights = no + yes
            share = (leaf - 0.5) / weights.sum()
            tree = DecisionTreeRegressor(
                max_features="sqrt",
                min_weight_fraction_leaf=min(share, 0.5),
                min_samples_split=2 if share <= 0.5 else len(rows) + 1,
                random_state=features,
            )
            tree.fit(rows, yes / np.maximum(weights, 1), weights, check_input=False)
            grown.append(tree)
    return grown


def _two_classes(tree: DecisionTreeRegressor) -> Tree:
    """The tree with each node's mean restated as the shares of no and yes."""
    nodes = tree.tree_
    yes = nodes.value.clip(0, 1)
    view = SimpleNamespace(value=np.concatenate([1 - yes, yes], axis=2))
    vars(view).update({name: getattr(nodes, name) for name in _NODE_ARRAYS})
    return from_sklearn(SimpleNamespace(tree_=view))
