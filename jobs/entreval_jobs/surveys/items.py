"""Each item's mean answer in a group of respondents."""

import numpy as np
import pandas as pd

from entreval.privacy import FEWEST_STUDENTS
from entreval.surveys.patterns import answered_mean
from entreval_jobs.surveys.checks import Findings
from entreval_jobs.surveys.design import Design


def item_findings(rows: pd.DataFrame, design: Design) -> list[Findings]:
    """`mean` runs from 0 (all gave the worst answer) to 100."""
    answers = design.answers(rows[rows["used"]])
    shown = (~np.isnan(answers)).sum(axis=0) >= FEWEST_STUDENTS
    means = np.where(shown, 100 * answered_mean(answers, 0), np.nan)
    return [
        {"item": item.name, "label": item.label, "topic": item.topic, "mean": mean}
        for item, mean in zip(design.items, means.tolist(), strict=True)
    ]
