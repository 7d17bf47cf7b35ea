"""The quality model as a plain scikit-learn script: the peer in `bench_quality`."""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from benchmarks.synthetic_survey import QUALITY, topics_of
from entreval.threads import cores

TOPICS = topics_of(QUALITY, "X")


class PlainModel:
    """Five 100-tree forests with leaves of 20, and a logit on their out-of-bag indices."""

    def __init__(self, rows: pd.DataFrame, jobs: int = 1) -> None:
        settings = {"min_samples_leaf": 20, "oob_score": True, "n_jobs": jobs, "random_state": 0}
        self.forests = [
            RandomForestClassifier(**settings).fit(rows[items].to_numpy(), rows["outcome"])
            for items in TOPICS.values()
        ]
        self.indices = np.column_stack([f.oob_decision_function_[:, 1] for f in self.forests])
        self.logit = LogisticRegression().fit(self.indices, rows["outcome"])

    def probability(self, rows: pd.DataFrame) -> np.ndarray:
        pairs = zip(self.forests, TOPICS.values(), strict=True)
        indices = [forest.predict_proba(rows[items].to_numpy())[:, 1] for forest, items in pairs]
        return self.logit.predict_proba(np.column_stack(indices))[:, 1]


def _coefficients(rows: pd.DataFrame) -> np.ndarray:
    return PlainModel(rows).logit.coef_[0]


def main(path: str, part: str) -> None:
    rows = pd.read_csv(path)
    if part == "pooled":
        indices = pd.DataFrame(PlainModel(rows, cores()).indices)
        print(indices.groupby(rows["institution"]).mean().rank())
    else:
        groups = rows.groupby("institution")
        print(Parallel(cores())(delayed(_coefficients)(own) for _name, own in groups))


if __name__ == "__main__":
    main(*sys.argv[1:])
