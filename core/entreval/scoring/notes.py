"""What a reader must know about how a year was scored."""

from collections.abc import Iterable, Iterator

import numpy as np

from entreval.language import _
from entreval.scoring.flags import unanswered
from entreval.scoring.scorecard import Scorecard
from entreval.tables.text import listed
from entreval.weights.group import Comparisons


def notes_on(card: Scorecard) -> list[str]:
    return [*_on_goalposts(card), *_on_weights(card), *_on_data(card)]


def _codes(card: Scorecard, leaves: Iterable[int]) -> str:
    return listed([card.study.scheme.leaves[leaf].code for leaf in leaves])


def _on_goalposts(card: Scorecard) -> Iterator[str]:
    leaves = card.leaves
    if card.awaited.any():
        yield _(
            "This run is provisional, so it gives no grades and cannot be published: nobody has "
            "answered on {codes} for this year.",
            codes=_codes(card, np.flatnonzero(card.awaited)),
        )
    if not leaves.fixed.all():
        yield _(
            "This run is provisional, so it gives no grades and cannot be published: the peer "
            "group's range stands in for the goalposts of {codes}. Fix them with "
            "`entreval goalposts`.",
            codes=_codes(card, np.flatnonzero(~leaves.fixed)),
        )
    given = ~np.isnan(leaves.values) & leaves.applies
    spread = np.fmax.reduce(leaves.values) - np.fmin.reduce(leaves.values)
    flat = ((leaves.goalposts.below == 0) | (leaves.goalposts.above == 0)) & given
    constant = flat.any(axis=0) | ((spread == 0) & (given.sum(axis=0) > 1))
    if constant.any():
        yield _(
            "Every peer has the same figure for {codes}, which therefore tells none of them apart.",
            codes=_codes(card, np.flatnonzero(constant)),
        )
    top, bottom = (
        (~given | edge).all(axis=0) for edge in (card.leaf_scores == 100, card.leaf_scores < 2)
    )
    if (pinned := (top | bottom) & (given.sum(axis=0) > 1) & ~constant).any():
        yield _(
            "Everyone is at one end of the goalposts of {codes}. Are they in the figures' unit?",
            codes=_codes(card, np.flatnonzero(pinned)),
        )


def _on_weights(card: Scorecard) -> Iterator[str]:
    study, weighting = card.study, card.weighting
    nodes = study.scheme.nodes
    if equal := [
        nodes[at].code or _("the top level") for at, b in weighting.bases.items() if b == "equal"
    ]:
        yield _(
            "Neither the scheme nor a panel gives weights within {codes}, so they are equal.",
            codes=listed(equal, 20),
        )
    if study.settings.weighting == "entropy":
        yield _(
            "Weights come from the entropy of this year's scores, in place of any in the scheme or "
            "from a panel. One institution's figures can therefore move another's score."
        )
    if weighting.panel.excluded:
        yield _(
            "The study excludes these experts: {names}.", names=listed(weighting.panel.excluded)
        )
    if study.panel.awaited:
        yield _("These experts have not answered: {names}.", names=listed(study.panel.awaited))
    for branch, answers in weighting.panel.branches.items():
        if isinstance(answers, Comparisons):
            for expert, member in zip(weighting.panel.experts, answers.members, strict=True):
                if not member.consistent:
                    yield _(
                        "The study accepts expert {expert}, who is inconsistent within {branch} "
                        "(CR {ratio:.3f}).",
                        expert=expert,
                        branch=nodes[branch].code or _("the top level"),
                        ratio=member.consistency_ratio,
                    )
    if study.settings.operator != "weighted-average":
        yield _(
            "Memberships use the operator {operator}, which discards information. Scores, grades "
            "and ranks still follow the weighted sum.",
            operator=study.settings.operator,
        )


def _on_data(card: Scorecard) -> Iterator[str]:
    if silent := unanswered(card.study, card.year):
        yield _("These institutions have sent no figures: {names}.", names=listed(silent))
    peers = card.year.roster.peers
    if len(peers) > 1 and (
        alone := [group for group, members in peers.items() if len(members) == 1]
    ):
        yield _(
            "These groups hold one institution, which therefore ranks first: {names}.",
            names=listed(alone),
        )
    if (nobody := np.isnan(card.leaves.figures).all(axis=0) & ~card.awaited).any():
        yield _(
            "No institution has a figure or an answer for {codes} in this year.",
            codes=_codes(card, np.flatnonzero(nobody)),
        )
