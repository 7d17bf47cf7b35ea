"""The studies under `examples/`, run on the public files that they were written for."""

import shutil

import pandas as pd
import pytest

import entreval
from tests.conftest import ROOT


def study_of(name, data, folder):
    study = shutil.copytree(ROOT / "examples" / name, folder / name)
    shutil.copy(data, study)
    return study


def test_nirfs_published_scores_are_reproduced(shared, tmp_path):
    data = shared / "data" / "nirf-engineering" / "EngineeringRanking.csv"
    ours = entreval.evaluate(study_of("nirf", data, tmp_path)).scores.set_index("institution")
    published = pd.read_csv(data).set_index("Institute Id")
    assert len(ours) == 200
    assert (ours["score"] - published["Score_21"]).abs().max() <= 0.03
    assert (ours["rank"] - published["Rank_21"]).abs().max() <= 2
    assert ours["name"].to_dict() == published["Institute Name"].str.split().str.join(" ").to_dict()


def test_hebcis_long_table_scores_as_a_pivot_of_it_does(shared, tmp_path):
    data = shared / "data" / "hebci" / "NE_table-4e.csv"
    study = study_of("hebci", data, tmp_path)
    result = entreval.evaluate(study)
    assert result.card.year.label == "2023/24"
    assert result.trend.scores.shape == (5, 10)

    long = pd.read_csv(data, dtype={"UKPRN": str})
    latest = long[
        (long["Academic Year"] == "2023/24") & (long["Category Marker"] == "Student start-ups")
    ]
    founded = latest[latest["Metric"].str.contains("newly registered")].set_index("UKPRN")["Value"]
    best = pd.read_csv(study / "scheme.csv").set_index("code").loc["S1", "best"]
    ours = result.points.query("code == 'S1'").set_index("institution")["score"]
    assert ours.to_dict() == pytest.approx((100 * founded / best).clip(upper=100).to_dict())
