"""Synthetic provinces of any size, and the jobs that train a model on one."""

import shutil
from pathlib import Path

from benchmarks.harness import DATA
from entreval.synthetic.province import write_example


def example(institutions: int, students: int, seed: int = 3) -> Path:
    """The folder of a synthetic study, which is written once."""
    folder = DATA / f"province-{institutions}-{students}-{seed}"
    if not folder.exists():
        shutil.rmtree(partial := folder.with_suffix(".part"), ignore_errors=True)
        write_example(partial, institutions, students, random_state=seed)
        partial.rename(folder)
    return folder


def model_jobs(study: Path) -> dict[str, dict]:
    """Each kind's parameters. The first is the table that it reads."""
    survey = study / "survey.csv"
    tables = {name: study / f"{name}.csv" for name in ("ratings", "students", "courses")}
    return {
        "tree": {"table": survey, "target": "intends"},
        "quality": {"survey": survey, "target": "satisfied"},
        "mentality": {"survey": survey, "target": "intends"},
        "cluster": {"table": tables["students"]},
        "recommend": tables | {"by": "institution"},
    }
