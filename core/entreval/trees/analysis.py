"""A tree with all that a reader needs to judge it: held-out accuracy, and rules."""

import operator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from entreval.arrays import Floats
from entreval.batches.source import Arrays, Batch
from entreval.trees.coding import Layout
from entreval.trees.datasets import DRAWS, Dataset, coded_of
from entreval.trees.model import Model
from entreval.trees.rules import Rows, RuleSet, simplified_rules
from entreval.trees.settings import CRITERIA, Criterion, Settings
from entreval.trees.streaming import train_on
from entreval.trees.validation import Validation, cross_validate, held_out

SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 2**22
_FEWEST_SAMPLED = 2000
# Past this, the held-out rows are too small a part to be worth growing the tree twice.
REFIT_ROWS = 2_000_000


@dataclass(frozen=True)
class Analysis:
    model: Model
    rules: RuleSet
    validation: Validation | None
    """None for a single row."""
    comparison: dict[Criterion, Validation]
    passes: int


def analyse(dataset: Dataset, settings: Settings, seed: int, *, compare: bool = False) -> Analysis:
    """A small table is cross-validated. A large one holds out a tenth of its rows, or a sample."""
    most = int(
        np.clip(_SAMPLE_CELLS // (len(dataset.attributes) + 1), _FEWEST_SAMPLED, SAMPLE_ROWS)
    )
    sampled = min(DRAWS * most // dataset.size, DRAWS)
    sample = dataset.sample(range(DRAWS - sampled, DRAWS))
    held = 0 if dataset.size <= most else min(DRAWS // 10, sampled)
    tree, passes = train_on(dataset, settings, held)
    validation = None
    if held:
        validation = held_out(tree, dataset.sample(range(held)))
        if dataset.size <= REFIT_ROWS:
            tree, passes = train_on(dataset, settings)
    elif len(sample) > 1:
        validation = cross_validate(sample, settings, seed)
    model = Model(tree, dataset.attributes, dataset.target, dataset.classes)
    rules = simplified_rules(model, Rows(sample.columns, sample.labels), settings.confidence)
    if held:
        tally = dataset.source.fold(partial(_tally, dataset.layout, rules), operator.add)
        rules = rules.measured(tally, dataset.size)
    comparison = {
        criterion: cross_validate(sample, replace(settings, criterion=criterion), seed)
        for criterion in (CRITERIA if compare and len(sample) > 1 else ())
    }
    return Analysis(model, rules, validation, comparison, passes)


def _tally(layout: Layout, rules: RuleSet, batch: Batch[Arrays]) -> Floats:
    coded = coded_of(batch.rows)
    used = {condition.attribute for rule in rules.rules for condition in rule.conditions}
    columns = {at: layout.values_of(at).take(coded.codes(layout, at)) for at in used}
    return rules.tally(Rows(columns, batch.rows["labels"]))
