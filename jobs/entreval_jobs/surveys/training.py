"""When a group can have a model of its own, and what is recorded of one."""

from collections.abc import Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd

from entreval.arrays import Floats, Mask
from entreval.language import _
from entreval.surveys.metrics import measure, predicts_better, roc_curve
from entreval_jobs.surveys.checks import Findings
from entreval_jobs.surveys.design import Design

FEWEST_POOLED, FEWEST_OWN, FEWEST_IN_A_CLASS = 30, 100, 10
# On thousands of rows, a lead in AUC that matters to nobody still passes a test.
_LEAD_WORTH_TELLING = 0.01


def trainable(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["used"] & rows["counted"] & rows["outcome"].notna()]


def outcome_of(rows: pd.DataFrame) -> Mask:
    return np.asarray(rows["outcome"] == 1)


def obstacle(outcome: Mask, fewest: int = FEWEST_OWN) -> str | None:
    """Why no model can be trained on these outcomes: `few`, `one-class`, or nothing."""
    if len(outcome) < fewest:
        return "few"
    return "one-class" if min(outcome.sum(), (~outcome).sum()) < FEWEST_IN_A_CLASS else None


def shortfall(outcome: Mask, design: Design) -> str:
    """What these outcomes lack for a pooled model; "" if nothing."""
    if not obstacle(outcome, FEWEST_POOLED):
        return ""
    message = _(
        "A model needs {rows} responses with an outcome, and {each} on each side. "
        "There are {yes:,} yes and {no:,} no.",
        rows=FEWEST_POOLED,
        each=FEWEST_IN_A_CLASS,
        yes=outcome.sum(),
        no=(~outcome).sum(),
    )
    return f"{message} {design.outcome}"


def model_findings(
    outcome: Mask, held_out: Mapping[str, Floats], kept: str, pooled: Floats | None = None
) -> Findings:
    """Each method's held-out metrics and curve. A university's own meets the `pooled` model."""
    rivals = {**held_out} | ({} if pooled is None else {"pooled": pooled})
    metrics = {method: asdict(measure(outcome, scores)) for method, scores in rivals.items()}
    lead = metrics["logit"]["auc"] - metrics[kept]["auc"]
    return {
        "status": "pooled" if pooled is None else "own",
        "kept": kept,
        "informative": metrics[kept]["informative"],
        "beats_pooled": pooled is not None and predicts_better(outcome, held_out[kept], pooled),
        "logit_wins": lead >= _LEAD_WORTH_TELLING
        and predicts_better(outcome, held_out["logit"], held_out[kept]),
        "metrics": metrics,
        "roc": {m: np.round(roc_curve(outcome, scores), 3) for m, scores in rivals.items()},
    }
