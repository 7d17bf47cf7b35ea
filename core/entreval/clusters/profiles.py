"""What each cluster is like, in the table's own units, without describing too few students."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from entreval.clusters.kernel import Floats, Integers
from entreval.clusters.students import Feature, Students
from entreval.privacy import FEWEST_STUDENTS


@dataclass(frozen=True)
class Census:
    """Each cluster's students, and by coordinate how many gave a value and the sum of those."""

    sizes: Floats
    counts: Floats
    sums: Floats
    squares: Floats
    """By coordinate, over all clusters."""
    error: float

    @classmethod
    def of(cls, students: Students, labels: Integers, error: float, clusters: int) -> Census:
        rows = np.arange(len(labels))
        members = sparse.csr_array((np.ones(len(rows)), (labels, rows)), (clusters, len(rows)))
        given = students.points.x * students.known
        totals = (members @ each for each in (students.known, given, given * given))
        counts, sums, squares = (t.toarray() if sparse.issparse(t) else t for t in totals)
        return cls(members.sum(axis=1), counts, sums, squares.sum(axis=0), error)

    def __add__(self, other: Census) -> Census:
        return Census(
            self.sizes + other.sizes,
            self.counts + other.counts,
            self.sums + other.sums,
            self.squares + other.squares,
            self.error + other.error,
        )


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(above / np.where(below > 0, below, np.nan))


def _described(census: Census, features: list[Feature]) -> Floats:
    """The students that each figure describes: those in a category, or who gave a value."""
    return np.where([bool(feature.value) for feature in features], census.sums, census.counts)


def _in_units(coordinates: Floats, features: list[Feature]) -> Floats:
    offsets, scales = np.array([(feature.offset, feature.scale) for feature in features]).T
    values = offsets + scales * coordinates
    # Undoing a z-score leaves a trace of rounding error, which would print as -0.0000.
    return np.where(np.abs(values) < 1e-6 * np.abs(offsets), 0.0, values)


def profiles(census: Census, features: list[Feature], *, courses: bool) -> pd.DataFrame:
    """A row for each cluster and coordinate, the most distinctive first.

    A category or a course has a `share`; a number or a rating has a `mean`. `contrast` is how far
    the cluster lies from all students, in standard deviations.
    """
    category = np.array([bool(feature.value) for feature in features])
    means = _ratio(census.sums, census.counts)
    overall = _ratio(census.sums.sum(axis=0), census.counts.sum(axis=0))
    shares, usual = np.where(category, means, np.nan), np.where(category, overall, np.nan)
    bases = census.counts
    if courses:
        # Not taking a course says something too, where a blank attribute does not.
        bases = np.broadcast_to(census.sizes[:, None], bases.shape)
        shares, usual = _ratio(census.counts, bases), census.counts.sum(axis=0) / bases.sum(axis=0)
    contrast = _contrast(census, bases)
    described = _described(census, features)
    cluster, at = np.nonzero(described >= FEWEST_STUDENTS)
    columns = {
        "cluster": cluster + 1,
        "course" if courses else "attribute": [features[each].name for each in at],
        **({} if courses else {"value": [features[each].value for each in at]}),
        "students": described[cluster, at].round().astype(int),
        "share": shares[cluster, at],
        "share_of_all": usual[at],
        "mean": np.where(category, np.nan, _in_units(means, features))[cluster, at],
        "mean_of_all": np.where(category, np.nan, _in_units(overall, features))[at],
        "contrast": contrast[cluster, at],
    }
    order = np.lexsort((-np.abs(contrast[cluster, at]).round(6), cluster))
    return pd.DataFrame(columns).iloc[order]


def _contrast(census: Census, bases: Floats) -> Floats:
    middle = _ratio(census.sums.sum(axis=0), bases.sum(axis=0))
    variance = _ratio(census.squares, bases.sum(axis=0)) - middle**2
    gaps = _ratio(census.sums, bases) - middle
    return np.nan_to_num(_ratio(gaps, np.sqrt(np.maximum(variance, 0))))


def centre_table(
    centres: Floats, census: Census, features: list[Feature], *, courses: bool
) -> pd.DataFrame:
    """A row for each cluster. Attributes are in their own units; courses stay as coordinates."""
    described = _described(census, features)
    hidden = (described > 0) & (described < FEWEST_STUDENTS)
    hidden |= census.sizes[:, None] < FEWEST_STUDENTS
    values = np.where(hidden, np.nan, centres if courses else _in_units(centres, features))
    names = [f"{f.name} = {f.value}" if f.value else f.name for f in features]
    table = pd.DataFrame(values, columns=names)
    table.insert(0, "cluster", np.arange(1, len(centres) + 1), allow_duplicates=True)
    return table
