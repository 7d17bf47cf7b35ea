"""Quality indices: a random forest for each topic, and a logit on their outputs."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from entreval.arrays import Floats, Integers, Mask
from entreval.errors import InputError
from entreval.language import _
from entreval.surveys.forests import Groves, grow
from entreval.surveys.indices import Indices
from entreval.surveys.logit import fit_logit, held_out_logit
from entreval.surveys.metrics import FOLDS, auc, stratified_folds
from entreval.surveys.patterns import answered_mean, filled
from entreval.tables.text import suggestion

_ROWS_FOR_IMPORTANCE = 20_000
_CELLS_SHUFFLED = 2**20


class QualityIndexModel(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Predicts a two-class outcome from questionnaire items, topic by topic.

    `topics` maps each topic to its columns: names in a DataFrame, positions in an array. Other
    columns are ignored, and NaN is no answer. `transform` gives each topic's index, from 0 to 1,
    and `predict_proba(X)[:, 1]` the total quality (TQE).

    After `fit`, `indices_` and `held_out_` hold the training rows' indices and TQE, from forests
    and logits that never saw those rows. `coef_` and `intercept_` are the logit's.
    """

    def __init__(
        self,
        topics: Mapping[str, Sequence[Hashable]] | None = None,
        *,
        n_estimators: int = 100,
        min_samples_leaf: int = 20,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.topics = topics
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.classifier_tags.multi_class = True, False
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table = _as_table(X)
        validate_data(self, table, skip_check_array=True)
        topics = self.topics or {"all": list(table.columns)}
        if min(self.n_estimators, self.min_samples_leaf, *map(len, topics.values())) < 1:
            raise InputError(_("Each topic needs an item, each forest a tree, each leaf a row."))
        self.topics_ = list(topics)
        self.items_ = list(dict.fromkeys(item for items in topics.values() for item in items))
        groups = [[self.items_.index(item) for item in items] for items in topics.values()]
        answers, outcome = self._answers(table), self._outcome(table, y)
        self._seed = int(check_random_state(self.random_state).randint(2**31))
        self.folds_ = folds = stratified_folds(answers, outcome, np.random.default_rng(self._seed))
        usual = np.nan_to_num(answered_mean(answers, 0))
        parts = [filled(answers[:, group], usual[group]) for group in groups]
        self._groves = [
            grow(part, outcome, folds, self.n_estimators, self.min_samples_leaf, self._seed + at)
            for at, part in enumerate(parts)
        ]
        unseen = np.stack(
            [g.unseen(part, folds) for g, part in zip(self._groves, parts, strict=True)], axis=-1
        )
        blank = np.column_stack([np.isnan(answers[:, group]).all(axis=1) for group in groups])
        own = unseen[folds, np.arange(len(folds))]
        self.indices_ = np.where(blank, np.nan, own)
        usual_indices = np.nan_to_num(answered_mean(self.indices_, 0))
        np.copyto(unseen, usual_indices, where=blank)
        self.held_out_ = held_out_logit(unseen, outcome, folds)
        logit = fit_logit(np.where(blank, usual_indices, own), outcome)
        forests = [groves.forest() for groves in self._groves]
        self.model_ = Indices(groups, forests, logit, usual, usual_indices)
        self.coef_, self.intercept_ = logit.weights[None, :-1], logit.weights[-1:]
        return self

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        table = _as_table(X)
        if table is not X:
            if table.shape[1] != self.n_features_in_:
                validate_data(self, table, reset=False, skip_check_array=True)
            table.columns = getattr(self, "feature_names_in_", table.columns)
        return self.model_.of(self._answers(table))

    def predict_proba(self, X: ArrayLike) -> Floats:
        indices = np.asarray(self.transform(X))
        total = self.model_.total(indices)
        return np.column_stack([1 - total, total])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        chosen = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[chosen])

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        return np.array(self.topics_, object)

    def importances(self, X: ArrayLike, y: ArrayLike) -> Floats:
        """For each of `items_`, how far the AUC falls when its answers are shuffled.

        Give the rows that `fit` had. Each is scored by trees that never saw it.
        """
        check_consistent_length(X, y, self.folds_)
        rng, model = np.random.default_rng(self._seed), self.model_
        outcome = np.asarray(y) == self.classes_[1]
        rows = np.concatenate(
            [
                rng.permutation(np.flatnonzero(side))[: _ROWS_FOR_IMPORTANCE // 2]
                for side in (outcome, ~outcome)
            ]
        )
        answers, indices = self._answers(_as_table(X))[rows], self.indices_[rows]
        whole, falls = auc(outcome[rows], model.total(indices)), np.zeros(len(self.items_))
        for at, group in enumerate(model.groups):
            part = filled(answers[:, group], model.usual_answers[list(group)])
            shuffled = _shuffled_indices(self._groves[at], part, self.folds_[rows], rng)
            for item, index in zip(group, shuffled, strict=True):
                changed = indices.copy()
                changed[:, at] = np.where(np.isnan(indices[:, at]), np.nan, index)
                falls[item] += whole - auc(outcome[rows], model.total(changed))
        return falls

    def _answers(self, X: pd.DataFrame) -> Floats:
        for item in self.items_:
            if item not in X.columns:
                hint = suggestion(str(item), map(str, X.columns))
                raise InputError(_("No column is headed “{name}”.", name=item) + hint)
        return np.asarray(check_array(X[self.items_], dtype=float, ensure_all_finite="allow-nan"))

    def _outcome(self, X: pd.DataFrame, y: ArrayLike) -> Mask:
        labels = column_or_1d(y, warn=True)
        check_consistent_length(X, labels)
        check_classification_targets(labels)
        self.classes_, counts = np.unique(labels, return_counts=True)
        if len(counts) != 2 or counts.min() < FOLDS:
            message = _(
                "The outcome needs two classes, with {count} rows or more in each. Cut a scale "
                "in two first.",
                count=FOLDS,
            )
            raise InputError(message)
        return np.asarray(labels == self.classes_[1])


def _as_table(X: ArrayLike) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    return pd.DataFrame(check_array(X, dtype=float, ensure_all_finite="allow-nan"), copy=False)


def _shuffled_indices(
    groves: Groves, answers: Floats, folds: Integers, rng: np.random.Generator
) -> Iterator[Floats]:
    """The topic's held-out index with each item shuffled in turn."""
    items = answers.shape[1]
    at_once = max(_CELLS_SHUFFLED // answers.size, 1)
    for start in range(0, items, at_once):
        copies = np.tile(answers, (min(at_once, items - start), 1, 1))
        for item, copy in enumerate(copies, start):
            copy[:, item] = rng.permutation(answers[:, item])
        repeated = np.tile(folds, len(copies))
        unseen = groves.unseen(copies.reshape(-1, items), repeated)
        yield from unseen[repeated, np.arange(len(repeated))].reshape(len(copies), -1)
