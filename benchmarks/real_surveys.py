"""Held-out AUC of both survey jobs on two public surveys: the tables in the docs.

Run `python -m benchmarks.real_surveys FOLDER KIND`. FOLDER holds `entrepreneurial-intention/`
and `turkiye-student-evaluation/`.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from entreval_jobs.kinds import load_kind
from entreval_jobs.local import run_job

SEEDS = range(5)


def _cases(folder: Path):
    oman = pd.read_csv(folder / "entrepreneurial-intention/entrepreneurship.csv")
    items = pd.DataFrame({"item": oman.columns[1:43]})
    items["topic"] = items["item"].str.rstrip("0123456789")
    others = items[items["topic"] != "EI"]
    shuffled = oman.assign(Intention=np.random.default_rng(0).permutation(oman["Intention"]))
    yield "Oman, Intention", oman, others, {"target": "Intention"}
    yield "Oman, Inclination", oman, items, {"target": "Inclination"}
    yield "Oman, Intention shuffled", shuffled, others, {"target": "Intention"}
    gazi = pd.read_csv(next((folder / "turkiye-student-evaluation").glob("*.csv")))
    items = pd.DataFrame({"item": gazi.columns[5:], "topic": ["Course"] * 12 + ["Instructor"] * 16})
    yield "Gazi, attendance", gazi, items, {"target": "attendance"}
    unlined = {"target": "attendance", "drop": ["straight-lining"]}
    yield "Gazi, attendance, without straight-lining", gazi, items, unlined
    yield "Gazi, difficulty", gazi, items, {"target": "difficulty"}


def main(folder: Path, kind: str) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        files = {name: Path(temporary, f"{name}.csv") for name in ("survey", "topics")}
        for name, survey, topics, options in _cases(folder):
            survey.to_csv(files["survey"], index=False)
            topics.to_csv(files["topics"], index=False)
            runs = (load_kind(kind).params(**files, **options, seed=seed) for seed in SEEDS)
            found = [run_job(kind, run, Path(temporary, "out"))["province"] for run in runs]
            areas = pd.DataFrame([pd.DataFrame(f["model"]["metrics"]).loc["auc"] for f in found])
            means = ", ".join(f"{method} {areas[method].mean():.3f}" for method in areas)
            findings = sum(each["informative"] for each in found)
            print(f"{name} ({found[0]['respondents']}): {means}; beat chance in {findings} runs")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
