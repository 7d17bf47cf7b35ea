"""GA-K-means as a scikit-learn estimator."""

import warnings
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import euclidean_distances
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from entreval.batches.engine import Engine
from entreval.batches.source import Batch, Source
from entreval.clusters.kernel import Floats, Integers
from entreval.clusters.points import Points, batched
from entreval.clusters.search import Settings, search
from entreval.errors import InputError
from entreval.language import _
from entreval.threads import one_blas_thread


class GAKMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """K-means whose centres a genetic algorithm finds, on dense or sparse rows.

    Parameters
    ----------
    n_clusters : int or "auto"
        With "auto", the K from 2 to `max_clusters` that has the best silhouette.
    max_clusters : int
    population_size : int
        The sets of centres that survive each generation, and the children bred in it.
    max_generations : int
        The search stops sooner once it stalls.
    max_iter : int
        The most K-means passes over all rows.
    random_state : int, RandomState or None

    Attributes
    ----------
    cluster_centers_, labels_, inertia_, n_iter_
        As in scikit-learn's `KMeans`. Cluster 0 is the largest.
    n_clusters_ : int
    silhouettes_ : dict
        The silhouette of each K that "auto" tried.
    history_ : array of shape (generations, 2)
        The best and the mean squared error of each generation.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left"), StrOptions({"auto"})],
        "max_clusters": [Interval(Integral, 2, None, closed="left")],
        "population_size": [Interval(Integral, 2, None, closed="left")],
        "max_generations": [Interval(Integral, 0, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_clusters: int | str = 8,
        *,
        max_clusters: int = Settings.most_clusters,
        population_size: int = Settings.population,
        max_generations: int = Settings.generations,
        max_iter: int = Settings.passes,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.population_size = population_size
        self.max_generations = max_generations
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: None = None,
        sample_weight: ArrayLike | None = None,
        *,
        engine: Engine | None = None,
    ) -> Self:
        """Cluster `X`. The passes over all rows run on `engine`, or on this machine's threads."""
        self._validate_params()
        points = self._points(X, sample_weight, reset=True)
        settings = self._settings()
        if len(points) < (settings.clusters or 1):
            message = _(
                "n_samples={rows} is too few for n_clusters={clusters}.",
                rows=len(points),
                clusters=settings.clusters,
            )
            raise InputError(message)
        if not points.weights.any():
            raise InputError(_("Every sample weight is zero."))
        points, self._origin = _centred(points)
        points, used = _without_empty_columns(points)
        source = batched(points, engine)
        found = search(source, settings)
        self.n_clusters_ = self._n_features_out = settings.clusters or len(found.centres)
        if len(found.centres) < self.n_clusters_:
            message = _("The rows make only {count} distinct clusters.", count=len(found.centres))
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        origin = self._origin[used]
        centres = np.resize(found.centres, (self.n_clusters_, len(origin))) + origin
        self.cluster_centers_ = np.zeros((self.n_clusters_, self.n_features_in_), points.x.dtype)
        self.cluster_centers_[:, used] = centres
        self.labels_, self.inertia_ = _assigned(source, self.cluster_centers_[:, used] - origin)
        self.silhouettes_ = found.silhouettes
        self.history_ = np.array(found.generations)
        self.n_iter_ = len(found.passes)
        return self

    def predict(self, X: ArrayLike) -> Integers:
        """Each row's nearest centre."""
        return self._applied(X, None)[0]

    def score(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> float:
        """The sum of squared errors, negated."""
        return -self._applied(X, sample_weight)[1]

    def transform(self, X: ArrayLike) -> Floats:
        """Each row's distance from each centre."""
        check_is_fitted(self)
        x = self._points(X, None, reset=False).x
        origin = 0 if sparse.issparse(x) else self._origin
        centres = self.cluster_centers_ - origin
        distances: Floats = euclidean_distances(x if sparse.issparse(x) else x - origin, centres)
        return distances

    def _settings(self) -> Settings:
        return Settings(
            clusters=None if self.n_clusters == "auto" else int(self.n_clusters),
            most_clusters=self.max_clusters,
            population=self.population_size,
            generations=self.max_generations,
            passes=self.max_iter,
            seed=int(check_random_state(self.random_state).randint(2**31)),
        )

    def _points(self, X: ArrayLike, weights: ArrayLike | None, *, reset: bool) -> Points:
        floats = [np.float64, np.float32]
        x = validate_data(self, X, accept_sparse="csr", dtype=floats, order="C", reset=reset)
        if sparse.issparse(x):
            x = sparse.csr_array(x, copy=not x.has_canonical_format)
            x.sum_duplicates()
        checked = _check_sample_weight(weights, x, dtype=np.float64, ensure_non_negative=True)
        return Points(x, checked)

    def _applied(self, X: ArrayLike, weights: ArrayLike | None) -> tuple[Integers, float]:
        check_is_fitted(self)
        points = self._points(X, weights, reset=False)
        centres = self.cluster_centers_
        if self._origin.any() and not sparse.issparse(points.x):
            points, centres = (
                Points(points.x - self._origin, points.weights),
                centres - self._origin,
            )
        return _assigned(batched(points), centres)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _centred(points: Points) -> tuple[Points, Floats]:
    """Rows far from the origin, for their spread, move to it: |c|² − 2 x·c would lose digits."""
    x = points.x
    if not sparse.issparse(x):
        some = x[:: len(x) // 1000 + 1]
        middle = np.median(some, axis=0)
        if np.abs(middle).max() > 8 * np.median(np.abs(some - middle), axis=0).max():
            return Points(x - middle, points.weights), middle
    return points, np.zeros(x.shape[1], x.dtype)


def _without_empty_columns(points: Points) -> tuple[Points, Integers | slice]:
    """The rows, and the columns that they keep. Centres are dense, so each column costs time."""
    x = points.x
    if sparse.issparse(x):
        used = np.zeros(x.shape[1], bool)
        used[x.indices] = True
        if 0 < used.mean() < 0.9:
            return Points(x[:, used], points.weights), np.flatnonzero(used)
    return points, slice(None)


def _assigned(source: Source[Points], centres: Floats) -> tuple[Integers, float]:
    with one_blas_thread():
        work = partial(_nearest, np.ascontiguousarray(centres, np.float64))
        labels, errors = zip(*source.map(work), strict=True)
    return np.concatenate(labels), sum(errors)


def _nearest(centres: Floats, batch: Batch[Points]) -> tuple[Integers, float]:
    labels, gaps = batch.rows.nearest(centres)
    return labels, float(gaps @ batch.rows.weights)
