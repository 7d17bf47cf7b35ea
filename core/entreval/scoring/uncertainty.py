"""How far ranks and grades could move: with another panel, other answers, or one expert fewer.

Each draw takes new weights and one replicate of every institution's answers, and is ranked and
graded just as the published scores are. The total is linear in the leaves' scores, so all the draws
are one matrix product for each pattern of leaves that apply.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats, Integers, Mask
from entreval.scoring.grades import Hundredths, hundredths
from entreval.scoring.scorecard import Scorecard
from entreval.study.model import Answers
from entreval.threads import side_by_side

Floats32 = NDArray[np.float32]

COVERAGE = 0.9
REPLICATES = 500
# A resample of this many respondents, rescaled, varies as the full one does (Rao and Wu, 1988).
_RESAMPLE = 16
_CELLS_AT_ONCE = 250_000
_WEIGHTS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Uncertainty:
    """`grade_shares` has, for each institution, the share of the draws at each grade.

    With `sensitivity`, some weights were fixed and so were perturbed instead of resampled: the
    outcome is then a sensitivity range, and the shares are not probabilities.
    """

    draws: int
    rank_low: NDArray[np.uint16]
    rank_high: NDArray[np.uint16]
    grade_shares: Floats
    sensitivity: bool


def _spans(count: int, size: int) -> Iterator[slice]:
    return (slice(start, start + max(size, 1)) for start in range(0, count, max(size, 1)))


def _patterns(applies: Mask) -> list[tuple[Mask, Integers]]:
    """Each pattern of leaves that apply, with the institutions that have it."""
    members: dict[bytes, list[int]] = {}
    for at, row in enumerate(applies):
        members.setdefault(row.tobytes(), []).append(at)
    return [(applies[those[0]], np.array(those)) for those in members.values()]


def _leaf_weights(card: Scorecard, local: Floats, applies: Mask) -> Floats:
    tree = card.weighting.tree
    return tree.global_weights(tree.local_weights(local, applies))[:, tree.leaves]


@dataclass(frozen=True)
class _Pulls:
    """Respondents × leaves: how far each answer pulls its institution's mean, times its count."""

    values: Floats32
    starts: list[int]

    @classmethod
    def of(cls, answers: Answers) -> Self:
        sizes = np.diff(answers.starts)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        pulls = (answers.scores - answers.means[owners]) * sizes[owners, None]
        pulls /= np.maximum(answers.counts, 1)[owners]
        return cls(np.nan_to_num(pulls.astype(np.float32)), answers.starts.tolist())

    def resampled(self, institution: int, random: np.random.Generator) -> NDArray[Any]:
        """Replicates × leaves: how resampling whole respondents moves the institution's means."""
        pulls = self.values[self.starts[institution] : self.starts[institution + 1]]
        if (count := len(pulls)) < 2:
            return np.zeros((REPLICATES, pulls.shape[1]))
        size = min(count - 1, _RESAMPLE)
        taken = pulls.take(random.integers(count, size=(size, REPLICATES)), axis=0)
        return np.asarray(taken.sum(axis=0) / np.sqrt(size * (count - 1)))


def _replicates(pulls: list[_Pulls], ids: Sequence[str], members: Integers, seed: int) -> Floats32:
    """Replicates × answered leaves × members. Each institution draws from a stream of its own."""
    found = []
    for at in members.tolist():
        random = np.random.default_rng([seed, zlib.crc32(ids[at].encode())])
        found.append(np.concatenate([each.resampled(at, random) for each in pulls], 1, dtype="f4"))
    return np.array(found).transpose(1, 2, 0)


def _totals(
    card: Scorecard, pulls: list[_Pulls], weights: Floats32, seed: int, members: Integers
) -> Hundredths:
    """Replicates × rounds × members, from `weights` that are replicates × rounds × leaves."""
    scores = np.nan_to_num(card.leaf_scores[members]).astype(np.float32)
    if answered := [leaf for answers in card.year.answers for leaf in answers.leaves]:
        replicated = np.repeat(scores.T[None], REPLICATES, axis=0)
        replicated[:, answered] += _replicates(pulls, card.year.roster.ids, members, seed)
        return hundredths(weights @ replicated)
    return hundredths(weights @ scores.T.copy())


def _drawn_scores(card: Scorecard, draws: int, seed: int) -> Hundredths:
    """Draws × institutions. Each replicate of the answers serves one draw in every round."""
    rounds, count = -(-draws // REPLICATES), len(card.year.roster)
    drawn = np.empty((rounds, REPLICATES, count), np.uint16)
    random, patterns = np.random.default_rng(seed), _patterns(card.leaves.applies)
    pulls = [_Pulls.of(answers) for answers in card.year.answers]
    for batch in _spans(rounds, _WEIGHTS_AT_ONCE // (REPLICATES * len(card.weighting.tree))):
        out = drawn[batch].transpose(1, 0, 2)
        local = card.weighting.draw(REPLICATES * out.shape[1], random)
        for applies, members in patterns:
            weights = _leaf_weights(card, local, applies).astype(np.float32, order="C")
            work = partial(_totals, card, pulls, weights.reshape(*out.shape[:2], -1), seed)
            size = 3 * _CELLS_AT_ONCE // (REPLICATES * max(out.shape[1], weights.shape[1] // 2))
            parts = [members[span] for span in _spans(len(members), size)]
            for part, totals in zip(parts, side_by_side(work, parts), strict=True):
                adjacent = part[-1] - part[0] == len(part) - 1
                out[..., slice(part[0], part[-1] + 1) if adjacent else part] = totals
    return drawn.reshape(-1, count)[:draws]


def simulate(card: Scorecard, draws: int, seed: int) -> Uncertainty:
    drawn = _drawn_scores(card, draws, seed)
    count, cutoffs = drawn.shape[1], hundredths(np.array(card.study.settings.cutoffs))
    tail = int(round(draws * (1 - COVERAGE) / 2, 6))

    def grade_and_rank(span: slice) -> NDArray[np.int64]:
        """Count the draws that reach each cut-off; then put their ranks in their scores' place."""
        reached = [(drawn[span] >= cutoff).sum(axis=0, dtype=np.uint8) for cutoff in cutoffs]
        drawn[span] = card.ranks_of(drawn[span])
        return np.array(reached, np.int64)

    def ends(span: slice) -> NDArray[np.uint16]:
        return np.sort(drawn[:, span].copy().T.copy(), axis=1)[:, [tail, -1 - tail]]

    blocks = _spans(draws, min(_CELLS_AT_ONCE // count, 255))
    reached = reduce(np.add, side_by_side(grade_and_rank, blocks))
    shares = np.diff(reached, axis=0, prepend=0, append=draws).T / draws
    low, high = np.concatenate(list(side_by_side(ends, _spans(count, 64)))).T
    low, high = np.minimum(low, card.ranks), np.maximum(high, card.ranks)
    return Uncertainty(draws, low, high, shares, bool(card.weighting.perturbed))


def leave_each_out(card: Scorecard) -> dict[str, Hundredths]:
    """The scores without each expert. A branch that they alone weighed keeps its weights."""
    weighting, experts = card.weighting, card.weighting.panel.experts
    if len(experts) < 2 or not weighting.panel.branches:
        return {}
    local = weighting.with_experts(1 - np.eye(len(experts)), list(weighting.panel.branches))
    scores = np.nan_to_num(card.leaf_scores)
    published = np.empty((len(experts), len(scores)), np.uint16)
    for applies, members in _patterns(card.leaves.applies):
        published[:, members] = hundredths(_leaf_weights(card, local, applies) @ scores[members].T)
    return dict(zip(experts, published, strict=True))
