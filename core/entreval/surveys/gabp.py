"""GA-BP: a network that starts from a genetic algorithm's weights."""

from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from entreval.arrays import Floats
from entreval.errors import InputError
from entreval.language import _
from entreval.surveys.blas import one_blas_thread
from entreval.surveys.genetic import evolve
from entreval.surveys.metrics import stratified_folds
from entreval.surveys.network import (
    Network,
    Reals,
    levenberg_marquardt,
    scaled,
    squared_errors,
    weight_count,
)

# Each step solves a system with a row for each weight.
MOST_WEIGHTS = 5000
_DECAYS = (10.0, 3.0, 1.0, 0.1)
_ROWS_FOR_DECAY = 8000


class GABPClassifier(ClassifierMixin, BaseEstimator):
    """A network of `hidden` tanh units, trained by Levenberg–Marquardt from a GA's best weights.

    Inputs are scaled to [-1, 1]. With `generations=0` the first weights are random: plain BP.
    `decay` weighs the squared weights against the squared error; "auto" picks it on a fifth of
    the rows, and 0 is the method as published. More than two classes get a network each.

    After `fit`, `ga_errors_` holds the GA's least mean squared error by network and generation.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "hidden": [Interval(Integral, 1, None, closed="left")],
        "population": [Interval(Integral, 2, None, closed="left")],
        "generations": [Interval(Integral, 0, None, closed="left")],
        "crossover": [Interval(Real, 0, 1, closed="both")],
        "mutation": [Interval(Real, 0, 1, closed="both")],
        "decay": [Interval(Real, 0, None, closed="left"), StrOptions({"auto"})],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        hidden: int = 14,
        *,
        population: int = 50,
        generations: int = 100,
        crossover: float = 0.8,
        mutation: float = 0.1,
        decay: float | str = "auto",
        max_iter: int = 100,
        tol: float = 1e-3,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.hidden = hidden
        self.population = population
        self.generations = generations
        self.crossover = crossover
        self.mutation = mutation
        self.decay = decay
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._validate_params()
        values, labels = validate_data(self, X, y, dtype=float)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise InputError(_("The outcome has only one class."))
        if (count := weight_count(values.shape[1], self.hidden)) > MOST_WEIGHTS:
            message = _(
                "The network would have {count:,} weights; the limit is {limit:,}. "
                "Use fewer items or hidden units.",
                count=count,
                limit=MOST_WEIGHTS,
            )
            raise InputError(message)
        ends = np.array([values.min(axis=0), values.max(axis=0)])
        inputs = scaled(values, ends, np.float32)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        wanted = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        with one_blas_thread():
            trained = [
                self._train(inputs, np.where(labels == label, 1, -1).astype(np.float32), rng)
                for label in wanted
            ]
        weights, steps, errors = zip(*trained, strict=True)
        self.networks_ = [Network(ends, each) for each in weights]
        self.n_iter_, self.ga_errors_ = max(steps), np.array(errors) / len(labels)
        return self

    def _train(
        self, inputs: Reals, targets: Reals, rng: np.random.Generator
    ) -> tuple[Floats, int, Floats]:
        start, errors = evolve(
            partial(squared_errors, inputs=inputs, targets=targets),
            weight_count(len(inputs) - 1, self.hidden),
            rng,
            size=self.population if self.generations else 1,
            generations=self.generations,
            crossover=self.crossover,
            mutation=self.mutation,
        )
        decay = self.decay
        if isinstance(decay, str):
            start, decay = self._best_decay(start, inputs, targets, rng)
        weights, steps = levenberg_marquardt(
            start, inputs, targets, decay=decay, steps=self.max_iter, tol=self.tol
        )
        return weights, steps, errors

    def _best_decay(
        self, start: Floats, inputs: Reals, targets: Reals, rng: np.random.Generator
    ) -> tuple[Floats, float]:
        """The strongest decay that no weaker one clearly beats, and the weights that it gave."""
        rows = rng.permutation(len(targets))[:_ROWS_FOR_DECAY]
        if len(rows) < 40:
            return start, _DECAYS[-1]
        folds = stratified_folds(inputs.T[rows].astype(float), targets[rows] > 0, rng)
        check, train = rows[folds == 0], rows[folds > 0]
        best, least = (start, _DECAYS[0]), np.inf
        for decay in _DECAYS:
            weights, _steps = levenberg_marquardt(
                start, inputs[:, train], targets[train], decay=decay, steps=30, tol=self.tol
            )
            error = squared_errors(weights[None], inputs[:, check], targets[check])[0]
            if error < 0.97 * least:
                best, least = (weights, decay), error
            elif error > least * 1.01:
                break
        return best

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=float, reset=False)
        each = np.column_stack([network.probability(values) for network in self.networks_])
        each = np.hstack([1 - each, each]) if len(self.classes_) == 2 else each + 1e-300
        return np.asarray(each / each.sum(axis=1, keepdims=True))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        chosen = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[chosen])
