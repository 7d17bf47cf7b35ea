"""C4.5 as a scikit-learn estimator."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from entreval.arrays import Floats
from entreval.errors import InputError
from entreval.language import _
from entreval.trees import wording
from entreval.trees.attributes import (
    BLANKS,
    MOST_CLASSES,
    Column,
    column_of,
    is_nominal,
    label_of,
    too_many_classes,
)
from entreval.trees.identifiers import identifier_note, named_identifiers
from entreval.trees.model import Model
from entreval.trees.prediction import predict_columns
from entreval.trees.profiles import attribute_of
from entreval.trees.rules import Rows, RuleSet, simplified_rules
from entreval.trees.settings import Criterion, Settings
from entreval.trees.training import Examples, train


class C45Classifier(ClassifierMixin, BaseEstimator):
    """Quinlan's C4.5 (Release 8), with the defaults of Weka's J48.

    Text, category and bool columns are nominal, and numbers continuous. Any value may be missing.
    Rows with no target are dropped, and counted in `n_dropped_`. An identifier, known by its
    header or its many categories, is left out with a warning, and listed in `left_out_`.

    criterion: "gain_ratio", "log_free", "log_free_m" or "balanced".
    min_leaf: the weight that at least two branches of a test must hold.
    max_depth: the most tests on a path.
    prune, confidence, raising: error-based pruning; a lower confidence prunes more.
    nominal: columns, by name or position, that hold categories, whatever their headers say.
    """

    def __init__(
        self,
        criterion: Criterion = "gain_ratio",
        *,
        min_leaf: float = 2,
        max_depth: int | None = None,
        prune: bool = True,
        confidence: float = 0.25,
        raising: bool = True,
        nominal: Collection[str | int] | None = None,
    ) -> None:
        self.criterion = criterion
        self.min_leaf = min_leaf
        self.max_depth = max_depth
        self.prune = prune
        self.confidence = confidence
        self.raising = raising
        self.nominal = nominal

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A row of weight 3 counts as three rows, against `min_leaf` and in pruning too.

        Weights that sum to 1 are shares, and are scaled to average 1.
        """
        settings = Settings(**{n: v for n, v in self.get_params().items() if n != "nominal"})
        validate_data(self, X, y, skip_check_array=True)
        frame = _frame(X)
        self.classes_, labels, declared = _classes(y)
        weights = _weights(sample_weight, frame, labels)
        self.n_dropped_ = int(np.count_nonzero(labels < 0))
        used = (labels >= 0) if weights is None else (labels >= 0) & (weights > 0)
        if not used.any():
            raise InputError(_("No row has both a target and a weight above zero."))
        if not used.all():
            frame, labels = frame[used], labels[used]
            weights = None if weights is None else weights[used]
        nominal = self._nominal(frame)
        identifiers = set(named_identifiers(frame) if isinstance(X, pd.DataFrame) else ())
        found = [
            None
            if name in identifiers and at not in nominal
            else attribute_of(str(name), cells, at in nominal or is_nominal(cells))
            for at, (name, cells) in enumerate(frame.items())
        ]
        self._headers = frame.columns if isinstance(X, pd.DataFrame) else None
        self._kept = [at for at, attribute in enumerate(found) if attribute]
        self.left_out_ = [name for name, kept in zip(frame, found, strict=True) if not kept]
        for name in self.left_out_:
            warnings.warn(identifier_note(name), stacklevel=2)
        attributes = tuple(attribute for attribute, _column in filter(None, found))
        columns = [column for _attribute, column in filter(None, found)]
        examples = Examples(attributes, columns, labels, len(self.classes_), declared, weights)
        self.tree_ = train(examples, settings)
        target = getattr(y, "name", None) or _("the class")
        self.model_ = Model(
            self.tree_, attributes, str(target), tuple(map(label_of, self.classes_))
        )
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """A DataFrame's columns are found by name. An unseen category counts as missing."""
        columns, size = self._columns(X)
        return predict_columns(self.tree_, columns, size)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def rules(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "Rules":
        """The tree's rules, simplified on these rows: usually those that it was fitted on."""
        columns, _size = self._columns(X)
        labels = pd.Index(self.classes_).get_indexer(column_or_1d(np.asarray(y)))
        weights, used = _weights(sample_weight, X, labels), labels >= 0
        if not used.any():
            raise InputError(_("No row has both a target and a weight above zero."))
        rows = Rows(
            {at: column[used] for at, column in columns.items()},
            labels[used],
            None if weights is None else weights[used],
        )
        return Rules(self, simplified_rules(self.model_, rows, self.confidence))

    def export_text(self) -> str:
        check_is_fitted(self)
        return "\n".join(wording.tree_lines(self.model_))

    def get_n_leaves(self) -> int:
        """As in J48, a category that no row reached has a leaf too."""
        check_is_fitted(self)
        return self.tree_.leaves

    def get_n_nodes(self) -> int:
        check_is_fitted(self)
        return len(self.tree_)

    def get_depth(self) -> int:
        check_is_fitted(self)
        return int(self.tree_.depths.max())

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the information that the tree's tests gain."""
        check_is_fitted(self)
        importances = np.zeros(self.n_features_in_)
        importances[self._kept] = self.model_.importances
        return importances

    def _nominal(self, frame: pd.DataFrame) -> set[int]:
        places = {at: at for at in range(frame.shape[1])} | {n: i for i, n in enumerate(frame)}
        names = [self.nominal] if isinstance(self.nominal, str) else self.nominal
        names = [] if names is None else list(names)
        _refuse_absent([name for name in names if name not in places])
        return {places[name] for name in names}

    def _columns(self, X: ArrayLike) -> tuple[dict[int, Column], int]:
        """The values of the attributes that the tree tests, and the number of rows."""
        check_is_fitted(self)
        frame, places = _frame(X, fewest_rows=0), self._kept
        if isinstance(X, pd.DataFrame) and self._headers is not None:
            places = frame.columns.get_indexer(self._headers[places]).tolist()
            _refuse_absent(
                [self._headers[k] for k, p in zip(self._kept, places, strict=True) if p < 0]
            )
        else:
            validate_data(self, X, skip_check_array=True, reset=False)
        attributes = self.model_.attributes
        tested = self.tree_.tested
        return {a: column_of(attributes[a], frame.iloc[:, places[a]]) for a in tested}, len(frame)


@dataclass(frozen=True)
class Rules:
    """A fitted tree's simplified rules. `str` puts them in words."""

    classifier: C45Classifier
    found: RuleSet

    def __str__(self) -> str:
        return "\n".join(wording.rule_lines(self.classifier.model_, self.found))

    @property
    def default(self) -> Any:
        return self.classifier.classes_[self.found.default]

    @property
    def table(self) -> pd.DataFrame:
        """The rules in the order in which they are tried."""
        model, classes = self.classifier.model_, self.classifier.classes_
        rows = [
            (wording.premise_words(model, r), classes[r.label], r.covered, support, r.confidence)
            for r in self.found.rules
            for support in [self.found.support(r)]
        ]
        return pd.DataFrame(rows, columns=["rule", "class", "rows", "support", "confidence"])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        labels = self.found.predict(*self.classifier._columns(X))
        return np.asarray(self.classifier.classes_[labels])


def _frame(X: ArrayLike, fewest_rows: int = 1) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        if not X.columns.is_unique:
            name = X.columns[X.columns.duplicated()][0]
            raise InputError(_("Several columns are named “{name}”. Rename them.", name=name))
        return X
    # NumPy would turn every number in a list that holds text into text too.
    kind = object if isinstance(X, list | tuple) else None
    values = check_array(X, dtype=kind, ensure_all_finite=False, ensure_min_samples=fewest_rows)
    return pd.DataFrame(values, copy=False)


def _classes(y: ArrayLike) -> tuple[NDArray[Any], NDArray[np.intp], int]:
    """The sorted classes, each row's (-1 if it has none), and how many the target declares."""
    kind = getattr(y, "dtype", None)
    declared = len(kind.categories) if isinstance(kind, pd.CategoricalDtype) else 0
    if not isinstance(y, pd.Series):
        mixed = isinstance(y, list | tuple) and pd.isna(np.array(y, object)).any()
        y = column_or_1d(
            np.array(y, object) if mixed else y if declared else np.asarray(y), warn=True
        )
    labels, found = pd.factorize(y)
    classes = np.asarray(found)
    if classes.dtype == object and not any(isinstance(label, str) for label in classes):
        classes = np.array(classes.tolist())
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise InputError(_("The target holds an infinite value."))
    check_classification_targets(classes[: MOST_CLASSES + 1].repeat(3))
    if len(classes) > MOST_CLASSES:
        raise InputError(too_many_classes())
    order = np.array([at for at in np.argsort(classes) if str(classes[at]) not in BLANKS], int)
    places = np.full(len(classes) + 1, -1)
    places[order] = np.arange(len(order))
    return classes[order], places[labels], declared


def _weights(sample_weight: ArrayLike | None, X: Any, labels: NDArray[Any]) -> Floats | None:
    if sample_weight is None:
        check_consistent_length(X, labels)
        return None
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="weights")
    check_consistent_length(X, labels, weights)
    if weights.ndim != 1 or (weights < 0).any():
        raise InputError(_("sample_weight needs one number for each row, and none below zero."))
    if np.isclose(weights.sum(), 1):  # shares, as boosting gives them
        return np.asarray(weights * np.count_nonzero(weights))
    return np.asarray(weights)


def _refuse_absent(names: list[Any]) -> None:
    if names:
        raise InputError(_("These columns are missing: {names}.", names=", ".join(map(str, names))))
