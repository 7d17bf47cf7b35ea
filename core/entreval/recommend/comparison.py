"""The paper's experiment on the user's own ratings, with baselines, and for new students."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, get_args

import numpy as np
import pandas as pd

from entreval.batches.engine import Engine
from entreval.errors import InputError
from entreval.language import _
from entreval.recommend.catalogue import Catalogue
from entreval.recommend.metrics import errors, list_quality, relevant
from entreval.recommend.model import Model
from entreval.recommend.ratings import Array, Ratings, rows_of
from entreval.recommend.records import Records
from entreval.recommend.settings import Method, Settings
from entreval.recommend.training import train

TEST_SHARE, TOP = 0.3, 10
NEIGHBOUR_COUNTS = (5, 10, 15, 20, 25, 30)
MEASURES = ("mae", "rmse", "precision", "recall", "ndcg", "coverage")
_FEWEST_STUDENTS, _FEWEST_RATINGS = 20, 100
MOST_STUDENTS, MOST_RATINGS = 10_000, 500_000
_MOST_PAIRS = 10_000_000


def compare(records: Records, settings: Settings, engine: Engine | None = None) -> pd.DataFrame:
    """`students` (known or new), `method`, `neighbours`, `tested`, and each of MEASURES.

    Known students have 30% of their ratings held out; new students are 30% of the students,
    with all of theirs. Large data is cut to a sample of students first.
    """
    random = np.random.default_rng(settings.seed)
    records = _sampled(records, random)
    taken = records.ratings.taken
    if taken.shape[0] < _FEWEST_STUDENTS or records.ratings.matrix.nnz < _FEWEST_RATINGS:
        message = _(
            "Comparing the methods needs at least {students} students and {ratings} ratings.",
            students=_FEWEST_STUDENTS,
            ratings=_FEWEST_RATINGS,
        )
        raise InputError(message)
    methods = [m for m in get_args(Method) if m != "attribute-cf" or records.encoder.width]
    trials: dict[str, tuple[Array, list[Method]]] = {
        "known": (random.permutation(taken.nnz) < TEST_SHARE * taken.nnz, methods),
        "new": (
            (random.permutation(taken.shape[0]) < TEST_SHARE * taken.shape[0])[rows_of(taken)],
            ["auto", "bias-only", "most-popular"],
        ),
    }
    rows = []
    for students, (held, tried) in trials.items():
        known = replace(records, ratings=records.ratings.keeping(~held))
        test = records.ratings.keeping(held)
        has_record = np.diff(known.ratings.taken.indptr) > 0
        tested = np.flatnonzero(
            (np.diff(test.taken.indptr) > 0) & (has_record | (students == "new"))
        )
        tested = np.sort(random.permutation(tested)[: _MOST_PAIRS // taken.shape[0]])
        for method in tried if len(tested) and known.ratings.matrix.nnz else ():
            for model in _variants(train(known, replace(settings, method=method), engine)):
                about = {"students": students, "method": method, "tested": len(tested)}
                count = {"neighbours": model.neighbours and model.neighbours.count}
                rows.append(about | count | _measured(model, test, tested, records.ratings))
    columns = ["students", "method", "neighbours", "tested", *MEASURES]
    return pd.DataFrame(rows, columns=columns).astype({"neighbours": "Int64"})


def _sampled(records: Records, random: np.random.Generator) -> Records:
    """Students with a record, and every course open: what was taken in the past was open then."""
    sizes = np.diff(records.ratings.taken.indptr)
    rows = random.permutation(np.flatnonzero(sizes))[:MOST_STUDENTS]
    rows = np.sort(rows[np.cumsum(sizes[rows]) <= MOST_RATINGS])
    courses, listed = records.ratings.courses, records.catalogue
    taken = np.bincount(records.ratings.taken.indices, minlength=len(courses)) > 0
    catalogue = replace(
        Catalogue.bare(courses),
        categories=listed.categories,
        category=listed.category,
        offered=taken,
    )
    ratings, attributes = records.ratings.of(rows), records.attributes[rows]
    return Records(ratings, catalogue, records.encoder, attributes, np.zeros(len(rows), bool))


def _variants(model: Model) -> Iterator[Model]:
    if model.neighbours is None:
        yield model
        return
    for count in NEIGHBOUR_COUNTS:
        yield replace(model, neighbours=replace(model.neighbours, count=count))


def _measured(model: Model, test: Ratings, tested: Array, whole: Ratings) -> dict[str, Any]:
    audience, held = model.audience(tested), test.of(tested)
    lists = model.lists(audience, TOP).courses
    measures = list_quality(lists, relevant(held, whole), int(model.catalogue.offered.sum()))
    if not whole.explicit or model.method == "most-popular" or not held.matrix.nnz:
        return measures
    predicted = model.predict(audience, rows_of(held.matrix), held.matrix.indices)
    return errors(predicted, held.matrix.data) | measures
