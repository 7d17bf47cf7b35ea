"""What `result.json` says of an evaluation."""

from collections import Counter
from typing import Any

import numpy as np

from entreval.language import _
from entreval.scoring.evaluation import Evaluation
from entreval.scoring.grades import GRADES
from entreval.scoring.scorecard import Scorecard
from entreval.weights.diagnosis import diagnose

_NOTICES_SHOWN = 20


def findings_of(evaluation: Evaluation) -> dict[str, Any]:
    card, spread = evaluation.card, evaluation.uncertainty
    study, nodes = card.study, card.study.scheme.nodes
    notes = [*evaluation.notes, *map(str, study.notices[:_NOTICES_SHOWN])]
    if evaluation.flags:
        notes.append(_("Figures flagged: {count:,}. See flags.csv.", count=len(evaluation.flags)))
    return {
        "headline": _headline(card),
        "notes": notes,
        "inputs": {"study": study.hashes},
        "title": study.settings.title,
        "synthetic": study.settings.synthetic,
        "year": card.year.label or None,
        "provisional": card.provisional,
        "settings": study.settings.model_dump(mode="json"),
        "uncertainty": spread
        and {"draws": spread.draws, "kind": "sensitivity" if spread.sensitivity else "resampling"},
        "scheme": [
            {"code": nodes[at].code, "parent": nodes[at].parent, **nodes[at].words}
            for at in study.scheme.written
        ],
        "bounds": _bounds(card),
        "panel": [
            vars(branch) | {"branch": nodes[branch.branch].code}
            for branch in diagnose(card.weighting.panel)
        ],
        "flags": Counter(flag.kind for flag in evaluation.flags),
        "scores": evaluation.scores.iloc[:, :8].to_dict("records"),
    }


def _headline(card: Scorecard) -> list[str]:
    lines = [
        _(
            "Scored {count:,} institutions on {indicators:,} indicators: {low:.2f} to {high:.2f}.",
            count=len(card.published),
            indicators=len(card.study.scheme.leaves),
            low=card.published.min() / 100,
            high=card.published.max() / 100,
        )
    ]
    if not card.provisional:
        counts = np.bincount(card.grades, minlength=len(GRADES))
        lines.append(", ".join(f"{_(g)} {n}" for g, n in zip(GRADES, counts, strict=True)))
    if card.study.settings.synthetic:
        lines.insert(0, _("Synthetic data: these institutions and students do not exist."))
    return lines


def _bounds(card: Scorecard) -> list[dict[str, Any]]:
    """Each measured leaf's goalposts; one entry for each peer group where they are not fixed."""
    posts, bounds = card.leaves.goalposts, []
    firsts = {group: members[0] for group, members in card.year.roster.peers.items()}
    for at in card.study.measured_columns:
        leaf, fixed = card.study.scheme.leaves[at], bool(card.leaves.fixed[at])
        for group, row in [(None, 0)] if fixed else firsts.items():
            low, high, below, above = (side[row, at] for side in vars(posts).values())
            worst = {"benefit": low - below, "cost": high + above, "target": below}[leaf.direction]
            bounds.append(
                {
                    "code": leaf.code,
                    "group": group,
                    "fixed": fixed,
                    "direction": leaf.direction,
                    "worst": leaf.worst if fixed else worst,
                    "best": [low, high] if leaf.direction == "target" else low,
                    "per": leaf.per or None,
                }
            )
    return bounds
