"""What each cluster is like, in the table's own units, without describing too few students."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd
from scipy import sparse

from entreval.arrays import Mask
from entreval.clusters.kernel import Floats, Integers
from entreval.clusters.students import Feature, Students
from entreval.clusters.withholding import blurred_total, pooled
from entreval.privacy import FEWEST_STUDENTS, too_few, withheld


@dataclass(frozen=True)
class Census:
    """Each cluster's students; by coordinate, how many gave a value, and the sums of those."""

    sizes: Floats
    counts: Floats
    sums: Floats
    squares: Floats
    low: Floats
    high: Floats
    """The ends of each coordinate's scale."""
    error: float

    @classmethod
    def of(cls, students: Students, labels: Integers, error: float, clusters: int) -> Census:
        rows, x = np.arange(len(labels)), students.points.x
        members = sparse.csr_array((np.ones(len(rows)), (labels, rows)), (clusters, len(rows)))
        given = x * students.known
        totals = (members @ each for each in (students.known, given, given * given))
        counts, sums, squares = (t.toarray() if sparse.issparse(t) else t for t in totals)
        values, known = (x.data, True) if sparse.issparse(x) else (x, students.known)
        low = values.min(axis=0, where=known, initial=np.inf).astype(float)
        high = values.max(axis=0, where=known, initial=-np.inf).astype(float)
        return cls(members.sum(axis=1), counts, sums, squares, low, high, error)

    def __add__(self, other: Census) -> Census:
        return Census(
            self.sizes + other.sizes,
            self.counts + other.counts,
            self.sums + other.sums,
            self.squares + other.squares,
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
            self.error + other.error,
        )

    def two_valued(self) -> tuple[Mask, Floats]:
        """The coordinates that are always low or high, and each cluster's students who are high.

        The mean of such a coordinate, a category or a like for instance, is a count in disguise.
        """
        low, high = self.low, self.high
        between = (low + high) * self.sums - self.squares - low * high * self.counts
        two = between.sum(axis=0) < 1e-6 * (high - low) ** 2 * self.counts.sum(axis=0)
        highs = np.nan_to_num(_ratio(self.sums - low * self.counts, high - low))
        return two & (low < high), highs.round()


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(above / np.where(below > 0, below, np.nan))


def _in_units(coordinates: Floats, features: list[Feature]) -> Floats:
    offsets, scales = np.array([(feature.offset, feature.scale) for feature in features]).T
    values = offsets + scales * coordinates
    # Undoing a z-score leaves a trace of rounding error, which would print as -0.0000.
    return np.where(np.abs(values) < 1e-6 * np.abs(offsets), 0.0, values)


def _hidden_categories(census: Census, features: list[Feature]) -> Mask:
    """A category's values are the parts of the students who gave one."""
    hidden = np.zeros(census.counts.shape, bool)
    for _name, group in groupby(range(len(features)), lambda at: features[at].name):
        columns = list(group)
        if features[columns[0]].value:
            hidden[:, columns] = withheld(census.sums[:, columns])
    return hidden


def _moments_of_all(census: Census, hidden: Mask) -> tuple[Floats, Floats]:
    """Each coordinate's mean and mean square, from which no hidden cell can be worked out."""
    kept, (two, highs) = pooled(census.counts, hidden), census.two_valued()
    counts, low, high = census.counts * kept, census.low, census.high
    students = counts.sum(axis=0)
    share = _ratio(blurred_total(highs * kept, counts, hidden), students)
    mean, square = (_ratio((t * kept).sum(axis=0), students) for t in (census.sums, census.squares))
    return (
        np.where(two, low + share * (high - low), mean),
        np.where(two, low**2 + share * (high**2 - low**2), square),
    )


def describe(
    census: Census, features: list[Feature], *, courses: bool, exact: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame, bool]:
    """The profiles, a row for each cluster and coordinate; and the centres, one for each cluster.

    A category or a course has a `share`; a number or a rating has a `mean`. `contrast` is how far
    the cluster lies from all students, in standard deviations. What is withheld is NaN. `leaning`
    is the contrast even so, and is not for publishing; nor is a row without `students`, which
    stands for most of its cluster. Last comes whether anything was withheld: nothing is if `exact`.
    """
    category = np.array([bool(feature.value) for feature in features])
    counts, (two, highs) = census.counts, census.two_valued()
    members = np.where(category, census.sums, counts)
    # Not taking a course says something too, where a blank attribute does not.
    bases = np.broadcast_to(census.sizes[:, None], counts.shape) if courses else counts
    no_count = too_few(bases) | too_few(members) | _hidden_categories(census, features)
    no_count |= too_few(bases - members)
    no_mean = two & (no_count | too_few(highs) | too_few(counts - highs))
    no_count, no_mean = no_count & (not exact), no_mean & (not exact)
    hidden, fewest = no_count | no_mean, 1 if exact else FEWEST_STUDENTS

    overall, square = _moments_of_all(census, hidden)
    usual, middle = np.where(category, overall, np.nan), overall
    if courses:
        kept = pooled(bases, no_count)
        takers = blurred_total(counts * kept, bases * kept, no_count)
        usual = _ratio(takers, (bases * kept).sum(axis=0))
        middle, square = usual * overall, usual * square
    centres, shares = _ratio(census.sums, bases), _ratio(members, bases)
    leaning = np.nan_to_num(_ratio(centres - middle, np.sqrt(np.maximum(square - middle**2, 0))))

    cluster, at = np.nonzero((members >= fewest) & (~no_count | (shares > 0.5)))
    cells = {
        "students": np.where(no_count, np.nan, members),
        "share": np.where(no_count | np.isnan(usual), np.nan, shares),
        "share_of_all": usual,
        "mean": np.where(no_mean, np.nan, _in_units(_ratio(census.sums, counts), features)),
        "mean_of_all": np.where(category, np.nan, _in_units(overall, features)),
        "contrast": np.where(hidden, np.nan, leaning),
        "leaning": leaning,
    }
    cells["mean"][:, category] = np.nan
    profiles = pd.DataFrame(
        {
            "cluster": cluster + 1,
            "course" if courses else "attribute": [features[each].name for each in at],
            **({} if courses else {"value": [features[each].value for each in at]}),
            **{name: np.broadcast_to(a, counts.shape)[cluster, at] for name, a in cells.items()},
        }
    ).astype({"students": "Int64"})
    order = np.lexsort((-np.abs(leaning[cluster, at]).round(6), cluster))

    table = pd.DataFrame(
        np.where(hidden, np.nan, centres if courses else _in_units(centres, features)),
        columns=[f"{f.name} = {f.value}" if f.value else f.name for f in features],
    )
    table.insert(0, "cluster", np.arange(1, len(table) + 1), allow_duplicates=True)
    return profiles.iloc[order], table, bool(hidden.any())
