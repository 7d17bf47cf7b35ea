"""Error-based pruning. Replacing a subtree by a leaf needs only the tree's own counts."""

import numpy as np

from entreval.arrays import Floats
from entreval.trees.branching import total_and_most
from entreval.trees.coding import Coded, Entries, Layout
from entreval.trees.draft import Draft
from entreval.trees.estimates import SLACK, Pessimism, leaf_errors, pessimism_of
from entreval.trees.kernels import kernel
from entreval.trees.raising import raised
from entreval.trees.settings import Settings

_TRAINING_SLACK = 1e-3


def prune(layout: Layout, coded: Coded, rows: Entries, draft: Draft, settings: Settings) -> Draft:
    """The tree that was grown from these rows, pruned as the settings say."""
    if not (settings.prune and settings.raising):
        return cut_back(draft, settings)
    draft = cut_back(draft, Settings(prune=False))
    return raised(layout, coded, rows, draft, pessimism_of(settings.confidence))


def cut_back(draft: Draft, settings: Settings) -> Draft:
    """Drop the tests that mend no training error, then those not expected to mend new ones."""
    errors, pessimism = np.empty(len(draft.nodes)), pessimism_of(settings.confidence)
    _replace_subtrees(draft, errors, pessimism, True)
    if settings.prune:
        _replace_subtrees(draft, errors, pessimism, False)
    return draft.compacted()


@kernel
def _replace_subtrees(draft: Draft, errors: Floats, pessimism: Pessimism, training: bool) -> None:
    """From the leaves up, by `training` errors or estimated ones. `errors` gets each subtree's."""
    slack = _TRAINING_SLACK if training else SLACK
    for at in range(len(errors) - 1, -1, -1):
        node, below = draft.nodes[at], 0.0
        total, most = total_and_most(draft.counts[at])
        errors[at] = total - most if training else leaf_errors(draft.counts[at], pessimism)
        for child in range(node["first"], node["first"] + node["branches"]):
            below += errors[child]
        if errors[at] <= below + slack:
            node["branches"] = 0
        elif node["branches"]:
            errors[at] = below
