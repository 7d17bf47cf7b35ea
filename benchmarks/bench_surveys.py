"""Held-out AUC of both survey jobs on two public surveys, beside a plain logit."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import PUBLIC, Figure, record
from entreval_jobs.kinds import load_kind
from entreval_jobs.local import run_job

SEEDS = range(5)
METHOD = (
    "The mean over five seeds of the held-out AUC that each job reports. Oman's `Intention` is "
    "the mean of six of its items, so it is predicted from the other 36. Neither survey asks the "
    "mentality paper's 23 factors, so their own items stand in. The Oman survey is by I. Saleem "
    "and I. Anwar (2023, doi:10.17632/36snsp9dgp.1). The Gazi survey is the Turkiye Student "
    "Evaluation, by N. Gunduz and E. Fokoue (2013, UCI set 262). Both are CC BY 4.0."
)


def _cases():
    oman = pd.read_csv(PUBLIC / "entrepreneurial-intention/entrepreneurship.csv")
    items = pd.DataFrame({"item": oman.columns[1:43]})
    items["topic"] = items["item"].str.rstrip("0123456789")
    others = items[items["topic"] != "EI"]
    shuffled = oman.assign(Intention=np.random.default_rng(0).permutation(oman["Intention"]))
    yield "Oman, Intention", oman, others, {"target": "Intention"}
    yield "Oman, Inclination", oman, items, {"target": "Inclination"}
    yield "Oman, Intention shuffled", shuffled, others, {"target": "Intention"}
    gazi = pd.read_csv(next((PUBLIC / "turkiye-student-evaluation").glob("*.csv")))
    items = pd.DataFrame({"item": gazi.columns[5:], "topic": ["Course"] * 12 + ["Instructor"] * 16})
    yield "Gazi, attendance", gazi, items, {"target": "attendance"}
    unlined = {"target": "attendance", "drop": ["straight-lining"]}
    yield "Gazi, attendance, without straight-lining", gazi, items, unlined
    yield "Gazi, difficulty", gazi, items, {"target": "difficulty"}


def _figures(kind: str, folder: Path):
    files = {name: folder / f"{name}.csv" for name in ("survey", "topics")}
    for name, survey, topics, options in _cases():
        survey.to_csv(files["survey"], index=False)
        topics.to_csv(files["topics"], index=False)
        runs = (load_kind(kind).params(**files, **options, seed=seed) for seed in SEEDS)
        found = [run_job(kind, run, folder / "out")["province"] for run in runs]
        areas = pd.DataFrame([pd.DataFrame(f["model"]["metrics"]).loc["auc"] for f in found]).mean()
        logit, findings = areas.pop("logit"), sum(each["informative"] for each in found)
        yield Figure(
            f"`{kind}`: {name}, {found[0]['respondents']:,} responses",
            "a plain logit",
            f"{logit:.3f}",
            ", ".join(f"{method} {area:.3f}" for method, area in areas.items()),
            f"beat chance in {findings} of {len(SEEDS)} runs",
            lost=findings > 0 and round(logit, 3) > round(areas.max(), 3),
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        figures = [f for kind in ("quality", "mentality") for f in _figures(kind, Path(folder))]
    record("surveys", "Held-out AUC on public surveys", METHOD, figures)


if __name__ == "__main__":
    main()
