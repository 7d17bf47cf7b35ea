"""What each attribute says about the target on its own: the root's counts and scores."""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from entreval.arrays import Floats
from entreval.privacy import withheld
from entreval.tables.table import number_text
from entreval.trees.coding import Layout, class_weights
from entreval.trees.counting import count_each
from entreval.trees.criteria import (
    Cases,
    Scorer,
    balance,
    cut_of,
    next_branch,
    run_of,
    score_attributes,
    scorer_for,
)
from entreval.trees.datasets import Dataset, unpacked
from entreval.trees.draft import MULTIWAY, leaves
from entreval.trees.growing import sorted_keys
from entreval.trees.kernels import kernel
from entreval.trees.routing import Arrivals, routes_to
from entreval.trees.settings import CRITERIA, Settings
from entreval.trees.streaming import by_code, count_at
from entreval.trees.tree import Ints

_MOST_VALUES_LISTED = 20
_POOLED = "(pooled)"


class Statistics(NamedTuple):
    attributes: pd.DataFrame
    """A row for each. A criterion is blank where C4.5 would not test the attribute by it."""
    counts: pd.DataFrame
    """`attribute, value, class, count`; the value is blank for the rows that miss it."""


def statistics_of(dataset: Dataset, settings: Settings, fewest: int = 0) -> Statistics:
    """In the counts, the values of fewer than `fewest` rows are pooled."""
    layout, root = dataset.layout, _root(dataset)
    in_histogram = layout.sizes[layout.starts * layout.classes < len(root.histogram)]
    ratios, cuts = {}, np.empty(len(layout.sizes), np.int32)
    # The gain ratio goes last: its thresholds and scores are the ones reported.
    for criterion in reversed(CRITERIA):
        chosen, most = replace(settings, criterion=criterion), in_histogram.max(initial=0)
        scorer = scorer_for(layout, chosen, rows=len(root.rows), most_values=most)
        _score(layout, root, scorer, criterion == "balanced", cuts)
        ratios[criterion] = np.where(scorer.scores["branches"] > 0, scorer.scores["ratio"], np.nan)
    tables = [_counts(dataset, root, scorer, at, cut) for at, cut in enumerate(cuts.tolist())]
    attributes = {
        "attribute": [attribute.name for attribute in dataset.attributes],
        "kind": np.where(layout.nominal, "nominal", "continuous"),
        "values": layout.sizes,
        "missing": [int(table[""].sum()) for table in tables],
        "threshold": np.where(cuts == MULTIWAY, np.nan, layout.values[layout.starts + cuts]),
        "gain": scorer.scores["gain"] + scorer.scores["cost"],
        "threshold_cost": scorer.scores["cost"],
        "split_information": scorer.scores["split"],
    }
    counts = [
        (attribute.name, value, label, int(count))
        for attribute, table in zip(dataset.attributes, tables, strict=True)
        for value, row in _pooled(table, fewest).items()
        for label, count in zip(dataset.classes, row.tolist(), strict=True)
        if value or count
    ]
    return Statistics(
        pd.DataFrame(attributes | {criterion: ratios[criterion] for criterion in CRITERIA}),
        pd.DataFrame(counts, columns=["attribute", "value", "class", "count"]),
    )


def _root(dataset: Dataset) -> Cases:
    layout = dataset.layout
    if dataset.exact or not dataset.attributes:
        coded, rows = unpacked(dataset.gathered())
        histograms = np.zeros((1, layout.narrow_cells))
        count_each(layout, coded, Arrivals(rows, np.array([0, len(rows)])), histograms)
        counts = class_weights(rows, layout)
        return Cases(counts, histograms[0], rows, sorted_keys(coded, rows))
    routes = routes_to(leaves(np.ones((1, layout.classes))), [0])
    histogram = count_at(dataset, routes).histograms[0]
    return Cases(by_code(layout, histogram, 0).sum(axis=0), histogram)


def _counts(dataset: Dataset, root: Cases, scorer: Scorer, at: int, cut: int) -> dict[str, Floats]:
    """Class counts for each value; with many values, for each side of the threshold."""
    layout, values = dataset.layout, dataset.layout.values_of(at)[:-1]
    if (categories := dataset.attributes[at].categories) is not None:
        names, cut = list(categories), MULTIWAY
    elif len(values) <= _MOST_VALUES_LISTED:
        names, cut = [number_text(value) for value in values.tolist()], MULTIWAY
    elif cut == MULTIWAY:
        names, cut = [f"<= {number_text(float(values[-1]))}"], len(values)
    else:
        names = [f"{operator} {number_text(float(values[cut]))}" for operator in ("<=", ">")]
    table = np.zeros((len(names), layout.classes))
    _count_branches(layout, root, scorer, at, cut, table)
    return dict(zip(names, table, strict=True)) | {"": root.counts - table.sum(axis=0)}


def _pooled(table: dict[str, Floats], fewest: int) -> dict[str, Floats]:
    """The values that must be withheld, as one."""
    pool = list(compress(table, withheld([row.sum() for row in table.values()], fewest)))
    if not pool:
        return table
    kept = dict(table)
    together = np.sum([kept.pop(value) for value in pool], axis=0)
    return kept | {_POOLED: together + kept.get(_POOLED, 0)}


@kernel
def _score(layout: Layout, root: Cases, scorer: Scorer, balanced: bool, cuts: Ints) -> None:
    score_attributes(layout, root, scorer)
    for at in range(len(cuts)):
        cuts[at] = cut_of(layout, at, scorer.scores[at])
        if balanced and scorer.scores[at]["branches"]:
            balance(layout, at, root, scorer)


@kernel
def _count_branches(
    layout: Layout, root: Cases, scorer: Scorer, attribute: int, cut: int, table: Floats
) -> None:
    run = run_of(layout, attribute, root, scorer)
    at = 0
    while at < len(run.weights):
        branch = int(run.codes[at]) if cut == MULTIWAY else int(run.codes[at] > cut)
        at = next_branch(run, at, cut, table[np.int64(branch)])
