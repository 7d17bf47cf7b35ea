"""Each respondent's indices and TQE, from a model that is fitted or saved."""

from pathlib import Path

import numpy as np
import pandas as pd

from entreval.arrays import Floats
from entreval.surveys.indices import Indices
from entreval_jobs.surveys.design import Arrays, Design
from entreval_jobs.surveys.prediction import apply_model


def scores_of(model: Indices, indices: Floats, design: Design) -> pd.DataFrame:
    scores = 100 * np.column_stack([model.total(indices), indices])
    return pd.DataFrame(scores, columns=design.score_columns)


def named(scores: pd.DataFrame, design: Design) -> pd.DataFrame:
    return scores[design.score_columns].set_axis(["tqe", *design.topics], axis=1).round(2)


def predict(folder: Path, table: Path) -> pd.DataFrame:
    def columns(answers: Floats, design: Design, arrays: Arrays) -> pd.DataFrame:
        model = Indices.from_arrays(list(design.topics.values()), arrays)
        scores = scores_of(model, model.of(answers), design)
        return named(scores, design).assign(predicted=np.where(scores["s0"] > 50, "yes", "no"))

    return apply_model("quality", folder, table, columns, own="tqe")
