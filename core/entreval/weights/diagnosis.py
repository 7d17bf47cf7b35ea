"""How sound a panel's answers are, branch by branch."""

from dataclasses import dataclass, field

import numpy as np

from entreval.weights.group import Ratings
from entreval.weights.panel import Panel


@dataclass(frozen=True)
class Diagnosis:
    """Pairwise judgments have `ratios` (each expert's CR); ratings have only a `concordance`."""

    branch: int
    experts: int
    ratios: dict[str, float] = field(default_factory=dict)
    panel_ratio: float = np.nan
    consensus: float = np.nan
    concordance: float = np.nan


def diagnose(panel: Panel) -> list[Diagnosis]:
    found = []
    for branch, answers in panel.branches.items():
        count = int(answers.answered.sum())
        if isinstance(answers, Ratings):
            found.append(Diagnosis(branch, count, concordance=answers.concordance))
            continue
        members = zip(panel.experts, answers.members, answers.answered, strict=True)
        ratios = {expert: own.consistency_ratio for expert, own, answered in members if answered}
        found.append(Diagnosis(branch, count, ratios, answers.consistency_ratio, answers.consensus))
    return found
