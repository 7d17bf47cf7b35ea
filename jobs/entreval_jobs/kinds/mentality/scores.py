"""Each respondent's profile, and their chance of the outcome from a saved model."""

from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from entreval.arrays import Floats
from entreval.language import _
from entreval.scoring.fuzzy import Operator
from entreval.scoring.grades import CUTOFFS, GRADES, grades_of, hundredths
from entreval.surveys.mentality import profiles
from entreval.surveys.predictor import Predictor
from entreval_jobs.surveys.design import Arrays, Design
from entreval_jobs.surveys.prediction import apply_model

MEMBERSHIPS = [grade.replace(" ", "_") for grade in GRADES]


def profiles_of(answers: Floats, design: Design) -> pd.DataFrame:
    weights, operator = [item.weight for item in design.items], cast(Operator, design.operator)
    found = profiles(answers, list(design.topics.values()), weights, operator)
    values = np.hstack([found.scores, found.membership])
    return pd.DataFrame(values, columns=[*design.score_columns, *MEMBERSHIPS])


def named(rows: pd.DataFrame, design: Design) -> pd.DataFrame:
    named = rows[design.score_columns].set_axis(["score", *design.topics], axis=1).round(2)
    grades = grades_of(hundredths(rows["s0"].fillna(0).to_numpy()), CUTOFFS)
    named.insert(1, "grade", np.array([_(grade) for grade in GRADES])[grades])
    chances = rows.filter(["held_out"]).set_axis(["probability"] * ("held_out" in rows), axis=1)
    return pd.concat([named, rows[MEMBERSHIPS].round(4), chances.round(4)], axis=1)


def predict(folder: Path, table: Path) -> pd.DataFrame:
    def columns(answers: Floats, design: Design, arrays: Arrays) -> pd.DataFrame:
        found = named(profiles_of(answers, design), design)
        if not arrays:
            return found
        chances = Predictor.from_arrays(arrays).probability(answers)
        predicted = np.where(chances > 0.5, "yes", "no")
        return found.assign(probability=chances.round(4), predicted=predicted)

    return apply_model("mentality", folder, table, columns, own="probability")
