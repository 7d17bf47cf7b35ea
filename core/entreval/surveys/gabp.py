"""GA-BP as a scikit-learn classifier."""

from dataclasses import fields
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
from entreval.surveys.learning import Settings, learn


class GABPClassifier(ClassifierMixin, BaseEstimator):
    """A network of `hidden` tanh units, trained by Levenberg–Marquardt from a GA's best weights.

    Inputs are scaled to [-1, 1]. With `generations=0` the first weights are random: plain BP.
    The GA scores its networks on one random sample of `ga_rows` rows, or on all if that is None.
    `decay` weighs the squared weights against the squared error; "auto" picks it on a fifth of
    the rows, and 0 is the method as published. More than two classes get a network each.
    Training ends after `max_iter` steps, or three in a row that each gain under `tol` of the cost.
    NaN is refused.

    After `fit`, `decay_` holds each network's decay, `n_iter_` the most steps that one took, and
    `ga_errors_` the GA's least mean squared error by network and generation.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "hidden": [Interval(Integral, 1, None, closed="left")],
        "population": [Interval(Integral, 2, None, closed="left")],
        "generations": [Interval(Integral, 0, None, closed="left")],
        "crossover": [Interval(Real, 0, 1, closed="both")],
        "mutation": [Interval(Real, 0, 1, closed="both")],
        "ga_rows": [Interval(Integral, 1, None, closed="left"), None],
        "decay": [Interval(Real, 0, None, closed="left"), StrOptions({"auto"})],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        hidden: int = Settings.hidden,
        *,
        population: int = Settings.population,
        generations: int = Settings.generations,
        crossover: float = Settings.crossover,
        mutation: float = Settings.mutation,
        ga_rows: int | None = Settings.ga_rows,
        decay: float | str = Settings.decay,
        max_iter: int = Settings.max_iter,
        tol: float = Settings.tol,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.hidden = hidden
        self.population = population
        self.generations = generations
        self.crossover = crossover
        self.mutation = mutation
        self.ga_rows = ga_rows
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
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        settings = Settings(**{each.name: getattr(self, each.name) for each in fields(Settings)})
        wanted = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        learnt = [learn(values, labels == label, settings, rng) for label in wanted]
        self.networks_, decays, steps, errors = zip(*learnt, strict=True)
        self.decay_, self.n_iter_, self.ga_errors_ = np.array(decays), max(steps), np.array(errors)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=float, reset=False)
        each = np.column_stack([network.probability(values) for network in self.networks_])
        each = np.hstack([1 - each, each]) if len(self.classes_) == 2 else each + 1e-300
        return np.asarray(each / each.sum(axis=1, keepdims=True))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        chosen = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[chosen])
