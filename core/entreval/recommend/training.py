"""From records to a model, by `auto` or by one of the paper's five methods."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np

from entreval.batches.engine import Engine
from entreval.errors import InputError
from entreval.language import _
from entreval.recommend.cohorts import find_cohorts
from entreval.recommend.factors import Factors, fit_least_squares, fit_singular
from entreval.recommend.gibbs import fit_bayesian
from entreval.recommend.links import fit_links
from entreval.recommend.model import Model
from entreval.recommend.neighbours import Neighbours
from entreval.recommend.ratings import Array, Ratings
from entreval.recommend.records import Records
from entreval.recommend.settings import CLUSTERED, NEIGHBOURLY, Settings
from entreval.threads import one_blas_thread

MOST_VISITS = 3e11
"""A limit on students times the ratings that each must visit, for the neighbour methods."""
MOST_REGRESSORS = 256
_ALS_RANK = 10


def train(records: Records, settings: Settings, engine: Engine | None = None) -> Model:
    ratings, method, seed = records.ratings, settings.method, settings.seed
    neighbours = _neighbours(records, settings, engine) if method in NEIGHBOURLY else None
    spans = {} if method in ("most-popular", "bias-only") else records.encoder.spans
    with one_blas_thread():  # these products are too small to gain from threads
        cohorts, cohort = find_cohorts(
            ratings.liked(), records.attributes, spans, records.catalogue, seed, engine
        )
        factors = _factors(records, settings)
    links = None
    if method == "auto":
        links = fit_links(ratings.taken, cohort, len(cohorts.centres), records.catalogue, seed)
    known = records.catalogue, records.encoder, records.opted_out
    return Model(method, ratings, *known, cohorts, cohort, factors, links, neighbours)


def _factors(records: Records, settings: Settings) -> Factors:
    matrix, (low, high) = records.ratings.matrix, records.ratings.scale
    rank = _ALS_RANK if settings.method == "mf" else 0
    if not records.ratings.explicit:
        return fit_singular(matrix, rank, settings.seed)
    if settings.method == "auto" and low < high:
        return _bayesian(records, settings.seed)
    return fit_least_squares(matrix, rank, settings.seed)


def _bayesian(records: Records, seed: int) -> Factors:
    """Every draw reads each student's attributes, so of very many the rarest values sit out."""
    means = records.encoder.means
    spreads = np.where(means == 0, 1, means * (1 - means))  # of a z-score, and of a 0 or 1
    kept = np.sort(np.argsort(-spreads, kind="stable")[:MOST_REGRESSORS])
    attributes = np.nan_to_num(records.attributes.take(kept, axis=1) - means[kept], copy=False)
    factors = fit_bayesian(records.ratings.matrix, attributes, records.catalogue.indicators(), seed)
    newcomer = np.zeros((1 + len(means), factors.newcomer.shape[1]), factors.newcomer.dtype)
    newcomer[np.append(0, 1 + kept)] = factors.newcomer
    return replace(factors, newcomer=newcomer)


def _neighbours(records: Records, settings: Settings, engine: Engine | None) -> Neighbours:
    matrix, clustered = records.ratings.matrix, settings.method in CLUSTERED
    parts = (20 if settings.clusters == "auto" else settings.clusters) if clustered else 1
    if matrix.shape[0] * matrix.nnz / parts > MOST_VISITS:
        message = _(
            "{students:,} students with {ratings:,} ratings are too many for {method}, which "
            "compares students in pairs. Use the method auto, or train each university "
            "on its own (in the command, with --by).",
            students=matrix.shape[0],
            ratings=matrix.nnz,
            method=settings.method,
        )
        raise InputError(message)
    attributes = records.encoder.centred(records.attributes)
    clusters = np.zeros(len(attributes), np.int32)
    if clustered:
        clusters = _clusters(records.ratings, attributes, settings, engine)
    directions = attributes[:, :0]
    if settings.method == "attribute-cf":
        if not attributes.shape[1]:
            message = _("The method attribute-cf needs a table of students, with their attributes.")
            raise InputError(message)
        lengths = np.linalg.norm(attributes, axis=1, keepdims=True)
        directions = attributes / np.maximum(lengths, 1e-6)
    options = settings.neighbours, settings.similarity, settings.neighbourhood
    return Neighbours(*options, clusters, directions)


def _clusters(
    ratings: Ratings, attributes: Array, settings: Settings, engine: Engine | None
) -> Array:
    """Each student's cluster: of their attributes if there are any, and else of their ratings."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    from entreval.clusters.gakmeans import GAKMeans
    from entreval.clusters.points import Points

    points = attributes if attributes.shape[1] else ratings.liked()
    different = len(Points(points, np.ones(points.shape[0])).distinct())
    count = settings.clusters
    if count != "auto" or different < 3:
        count = different if count == "auto" else min(count, different)
    genetic = GAKMeans(count, random_state=settings.seed)
    if settings.method == "ga-kmeans-cf":
        return np.asarray(genetic.fit(points, engine=engine).labels_, np.int32)
    if count == "auto":
        count = genetic.fit(points, engine=engine).n_clusters_
    plain = KMeans(count, init="random", n_init=1, random_state=settings.seed)
    # Random first centres may coincide. The clusters that this loses are the baseline's weakness.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.asarray(plain.fit_predict(points), np.int32)
