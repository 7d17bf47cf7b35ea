"""A panel of experts, and the weights of a whole tree from whichever source gives them."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from entreval.arrays import Floats
from entreval.scoring.hierarchy import Hierarchy
from entreval.threads import side_by_side
from entreval.weights.entropy import entropy_weights
from entreval.weights.group import Comparisons, Ratings

Basis = Literal["scheme", "pairwise", "ratings", "entropy", "equal", "only child"]

# Fewer experts than this are too few to resample: two who agree would leave no doubt at all.
FEWEST_TO_RESAMPLE = 3
PERTURBATION = 0.25


@dataclass(frozen=True)
class Panel:
    """The experts who count, in order of name, and their answers on each branch's children."""

    experts: tuple[str, ...] = ()
    branches: dict[int, Comparisons | Ratings] = field(default_factory=dict)
    excluded: tuple[str, ...] = ()
    awaited: tuple[str, ...] = ()
    """Experts whom the study lists, but who have given no answer."""


@dataclass(frozen=True)
class Weighting:
    """Each node's weight among its siblings, and where each branch's weights came from."""

    tree: Hierarchy
    local: Floats
    bases: dict[int, Basis]
    panel: Panel

    @property
    def resampled(self) -> list[int]:
        """The branches that enough experts weighed for their panel to be drawn again."""
        branches = self.panel.branches.items()
        return [at for at, answers in branches if answers.answered.sum() >= FEWEST_TO_RESAMPLE]

    @property
    def perturbed(self) -> list[int]:
        """The other branches, where there is any choice of weights at all."""
        fixed = self.bases.keys() - self.resampled
        return sorted(branch for branch in fixed if self.bases[branch] != "only child")

    def with_experts(self, counts: Floats, branches: list[int]) -> Floats:
        """Local weights for each row of `counts`, which says how often each expert is taken."""
        local = np.tile(self.local, (len(counts), 1))
        weights = side_by_side(lambda at: self.panel.branches[at].reweigh(counts), branches)
        for branch, drawn in zip(branches, weights, strict=True):
            local[:, self.tree.children[branch]] = drawn
        return local

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        """Weights that might as well have been chosen, not yet scaled to sum to 1."""
        size = len(self.panel.experts)
        panels = random.multinomial(size, [1 / size] * size, count) if size else np.ones((count, 0))
        local = self.with_experts(panels.astype(float), self.resampled)
        for branch in self.perturbed:
            nodes = self.tree.children[branch]
            local[:, nodes] *= 1 + random.uniform(-PERTURBATION, PERTURBATION, (count, len(nodes)))
        return local


def weigh(tree: Hierarchy, given: Floats, panel: Panel) -> Weighting:
    """Siblings take their weights from the panel, else from `given` (NaN if none), else alike."""
    weights = np.ones(len(tree))
    bases: dict[int, Basis] = {}
    for branch, nodes in tree.children.items():
        if len(nodes) == 1:
            bases[branch] = "only child"
        elif answers := panel.branches.get(branch):
            weights[nodes] = answers.weights
            bases[branch] = "pairwise" if isinstance(answers, Comparisons) else "ratings"
        elif np.isnan(given[nodes]).all():
            bases[branch] = "equal"
        else:
            weights[nodes], bases[branch] = given[nodes], "scheme"
    return Weighting(tree, tree.local_weights(weights), bases, panel)


def weigh_by_entropy(tree: Hierarchy, leaf_scores: Floats) -> Weighting:
    """Leaves weigh by the entropy of their scores, and a branch as much as its leaves together."""
    known = ~np.isnan(leaf_scores)
    means = np.nansum(leaf_scores, axis=0) / np.maximum(known.sum(axis=0), 1)
    totals = tree.sums(entropy_weights(np.where(known, leaf_scores, means).round(9)))
    for nodes in tree.children.values():
        if not totals[nodes].any():
            totals[nodes] = 1  # the branch weighs nothing, but still has a score to show
    alone = {branch for branch, nodes in tree.children.items() if len(nodes) == 1}
    bases: dict[int, Basis] = {b: "only child" if b in alone else "entropy" for b in tree.children}
    return Weighting(tree, tree.local_weights(totals), bases, Panel())
