"""Public surveys, against the figures in their own descriptions."""

import pandas as pd
import pytest

from entreval.errors import InputError

SIZES = {"PBC": 3, "SSN": 3, "ATT": 5, "OR": 5, "SC": 3, "EE": 5, "INNOV": 4, "LOC": 5, "RTP": 3}
ALPHAS = [0.754, 0.828, 0.914, 0.892, 0.774, 0.934, 0.863, 0.886, 0.834, 0.915]


def topics(**sizes):
    pairs = [(f"{name}{at}", name) for name, size in sizes.items() for at in range(1, size + 1)]
    return pd.DataFrame(pairs, columns=["item", "topic"])


@pytest.fixture
def intention(shared):
    return shared / "data/entrepreneurial-intention/entrepreneurship.csv"


@pytest.mark.parametrize("kind", ["quality", "mentality"])
@pytest.mark.parametrize("parts", [6, 2])
def test_intention_is_caught_as_the_mean_of_its_items(job, intention, kind, parts):
    named = ", ".join(f"EI{at + 1}" for at in range(parts))
    with pytest.raises(InputError, match=f"them: {named}\\. "):
        job(kind, intention, target="Intention", topics=topics(**SIZES, EI=parts))


def test_a_mean_cannot_predict_one_of_its_own_items(job, intention):
    items = pd.DataFrame({"item": ["Intention", "EI2", "Attitude"], "topic": "A"})
    with pytest.raises(InputError, match=r"them: Intention\. "):
        job("quality", intention, target="EI1", topics=items)


@pytest.mark.parametrize("kind", ["quality", "mentality"])
def test_the_other_items_predict_intention(job, intention, kind):
    ran = job(kind, intention, target="Intention", topics=topics(**SIZES))
    assert ran.table("metrics.csv")["auc"].between(0.75, 0.92).all()
    assert "cut at its median" in ran.text("report.html")


def test_reliability_and_screening_of_the_intention_survey(job, intention):
    ran = job("mentality", intention, topics=topics(**SIZES, EI=6))
    assert ran.table("reliability.csv")["alpha"].tolist() == pytest.approx(ALPHAS, abs=0.00051)
    assert ran.table("screening.csv").loc[0, ["straight-lining", "duplicates"]].tolist() == [5, 4]


def test_half_of_the_turkiye_survey_is_straight_lined_and_kept(job, shared):
    path = next((shared / "data/turkiye-student-evaluation").glob("*.csv"))
    ran = job("mentality", path, topics=topics(Q=28), by="instr")
    counts = ran.table("screening.csv").iloc[0]
    assert counts[["straight-lining", "duplicates", "dropped"]].tolist() == [2985, 1843, 0]
    assert ran.table("reliability.csv")["alpha"][0] == pytest.approx(0.992, abs=0.0005)
    assert ran.table("scores.csv")["respondents"].sum() == 5820
