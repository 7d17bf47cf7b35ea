"""Running a survey job on a DataFrame or a file."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

from entreval_jobs.kinds import load_kind
from entreval_jobs.local import run_job


@dataclass
class Ran:
    out: Path
    result: dict

    def table(self, name):
        return pd.read_csv(self.out / name)

    def text(self, name):
        return (self.out / name).read_text(encoding="utf-8")

    def predict(self, path):
        return load_kind(self.result["kind"]).predict(self.out, path)


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Save a DataFrame as CSV; anything else passes through."""
    folder, numbers = tmp_path_factory.mktemp("surveys"), itertools.count()

    def save(value):
        if not isinstance(value, pd.DataFrame):
            return value
        value.to_csv(path := folder / f"table{next(numbers)}.csv", index=False)
        return path

    return save


@pytest.fixture(scope="session")
def job(tmp_path_factory, saved):
    def run(kind, survey, **options):
        options = {name: saved(value) for name, value in {"survey": survey, **options}.items()}
        out = tmp_path_factory.mktemp(kind) / "out"
        return Ran(out, run_job(kind, load_kind(kind).params(**options), out, workers=1))

    return run
