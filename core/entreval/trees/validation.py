"""How well a tree judges rows that it has not seen."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from entreval.trees.prediction import predict_columns
from entreval.trees.settings import Settings
from entreval.trees.training import Examples, train
from entreval.trees.tree import Tree

FOLDS = 10
_Z_95 = 1.959964


@dataclass(frozen=True)
class Validation:
    confusion: NDArray[np.int64]
    """Held-out rows by true class, then by predicted class."""
    majority: int
    """The class that the baseline always answers."""
    folds: int
    """1 if one set of rows was held out."""
    leaves: float
    """The mean size of the trees that were tested."""

    @property
    def rows(self) -> int:
        return int(self.confusion.sum())

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.rows)

    @property
    def baseline(self) -> float:
        return float(self.confusion[self.majority].sum() / self.rows)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy."""
        share, square = self.accuracy, _Z_95**2 / self.rows
        margin = (square * (share - share**2 + square / 4)) ** 0.5
        low, high = ((share + square / 2 + side * margin) / (1 + square) for side in (-1, 1))
        return max(low, 0.0), min(high, 1.0)

    @property
    def beats_baseline(self) -> bool:
        """By more than chance would explain."""
        return self.interval[0] > self.baseline


def held_out(tree: Tree, examples: Examples) -> Validation:
    predicted = predict_columns(tree, examples.columns, len(examples)).argmax(axis=1)
    confusion = np.zeros((examples.classes, examples.classes), np.int64)
    np.add.at(confusion, (examples.labels, predicted), 1)
    return Validation(confusion, int(tree.counts[0].argmax()), 1, tree.leaves)


def cross_validate(examples: Examples, settings: Settings, seed: int) -> Validation:
    """Ten folds, each with its share of every class; with fewer rows than that, a fold for each."""
    shuffled = np.random.default_rng(seed).permutation(len(examples))
    folds, fold = min(FOLDS, len(examples)), np.empty(len(examples), int)
    fold[shuffled[np.argsort(examples.labels[shuffled], kind="stable")]] = (
        np.arange(len(examples)) % folds
    )
    tests = [
        held_out(train(examples.take(fold != at), settings), examples.take(fold == at))
        for at in range(folds)
    ]
    confusion = np.sum([test.confusion for test in tests], axis=0)
    leaves = float(np.mean([test.leaves for test in tests]))
    return Validation(confusion, int(confusion.sum(axis=1).argmax()), folds, leaves)
