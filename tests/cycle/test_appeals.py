import shutil
import zipfile
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import entreval
from entreval.scoring.changes import CAUSES, compare
from entreval.scoring.routes import route
from tests.studies import INDICATORS, SCHEME, column, read_rows, set_figure, write_study

seeds = st.integers(0, 10_000)


def random_tables(random, leaves="abcde"):
    """A scheme with every kind of leaf, and figures with blanks and n/a among them."""
    weight = iter(random.integers(1, 9, 9))
    top = random.integers(40, 90)
    rows = {
        "a": f"a,T,{next(weight)},,0,{top},,yes",
        "b": f"b,T,{next(weight)},cost,{top},10",
        "c": f"c,R,{next(weight)},target,30,40..45",
        "d": f"d,R,{next(weight)},,0,0.37,n",
        "e": f"e,R,{next(weight)},target,20,33.3",
    }
    scheme = f"code,parent,weight,direction,worst,best,per,allow_na\nT,,{next(weight)}\nR,,3\n"
    figures = [
        {
            "n": random.integers(150, 300),
            **dict(zip("abcde", random.integers(0, 80, 5), strict=True)),
        }
        for _institution in range(6)
    ]
    figures[0]["a"], figures[1][random.choice(list("abcde"))] = "n/a", ""
    return scheme + "\n".join(rows[leaf] for leaf in leaves), figures


def evaluated(folder, scheme, figures):
    rows = "".join(f"\nU{at}," + ",".join(map(str, row.values())) for at, row in enumerate(figures))
    study = write_study(folder, scheme=scheme, indicators=f"institution,n,a,b,c,d,e{rows}")
    return entreval.evaluate(study, draws=0)


@given(seeds)
def test_following_the_route_reaches_the_next_grade(tmp_path_factory, seed):
    folder = tmp_path_factory.getbasetemp() / "route"
    scheme, figures = random_tables(np.random.default_rng(seed))
    before = evaluated(folder, scheme, figures).card
    for at, row in enumerate(figures):
        row.update({step.code: step.target for step in route(before, at)})
    after = evaluated(folder, scheme, figures).card
    assert (after.grades.astype(int) <= np.maximum(before.grades.astype(int) - 1, 0)).all()


def test_the_route_is_the_fewest_and_the_smallest_steps(tmp_path):
    scheme = "code,weight,worst,best\na,50,0,100\nb,30,0,100\nc,20,0,100"
    study = write_study(
        tmp_path, scheme=scheme, indicators="institution,a,b,c\nU1,60,60,60\nU2,70,40,90"
    )
    card = entreval.evaluate(study, draws=0).card
    assert [(step.code, step.target) for step in route(card, 0)] == [("a", 65)]
    assert [(step.code, step.target) for step in route(card, 1)] == [("b", 81), ("a", 91)]


def test_points_add_up_to_the_published_score(example, tmp_path, run):
    run("evaluate", example, "--out", tmp_path, "--draws", 0)
    points = read_rows(tmp_path / "points.csv")
    for row in read_rows(tmp_path / "scores.csv"):
        own = [each for each in points if each["institution"] == row["institution"]]
        assert sum(Decimal(each["points"]) for each in own) == Decimal(row["score"])
        for each in filter(lambda each: each["score"], own):
            assert float(each["points"]) == pytest.approx(
                float(each["score"]) * float(each["weight"]), abs=0.01
            )
    (first,) = (each for each in points if (each["institution"], each["code"]) == ("SYN001", "C12"))
    assert first["source"] == "indicators.csv F2"
    assert float(first["figure"]) == float(read_rows(example / "indicators.csv")[0]["C12"])


@given(seeds, st.sampled_from(["abcde", "bcd", "abe"]))
def test_the_parts_of_a_change_add_up_to_it_exactly(tmp_path_factory, seed, leaves):
    folder, random = tmp_path_factory.getbasetemp() / "diff", np.random.default_rng(seed)
    before, after = (evaluated(folder, *random_tables(random, each)) for each in ("abcd", leaves))
    for row in compare(before.card, after.card).scores.to_dict("records"):
        change = Decimal(f"{column(after)[row['institution']]:.2f}") - Decimal(
            f"{column(before)[row['institution']]:.2f}"
        )
        assert sum(Decimal(f"{row[cause]:.2f}") for cause in CAUSES) == change


@pytest.mark.parametrize(
    ("tables", "parts"),
    [
        ({"indicators": INDICATORS.replace("U2,80", "U2,90")}, [6, 0, 0]),
        ({"scheme": SCHEME.replace("Beta,40", "Beta,60")}, [0, -6, 0]),
        ({"scheme": SCHEME.replace("0,10\n", "0,5\n")}, [0, 0, 8]),
        # Alone they give 6 and -6; together -1, and they share the difference.
        (
            {
                "indicators": INDICATORS.replace("U2,80", "U2,90"),
                "scheme": SCHEME.replace("Beta,40", "Beta,60"),
            },
            [5.5, -6.5, 0],
        ),
    ],
)
def test_a_change_is_put_down_to_its_cause(tmp_path, tables, parts):
    before = entreval.evaluate(write_study(tmp_path / "a"), draws=0).card
    after = entreval.evaluate(write_study(tmp_path / "b", **tables), draws=0).card
    assert (
        compare(before, after).scores.set_index("institution").loc["U2", list(CAUSES)].tolist()
        == parts
    )


def test_an_appeal_is_a_correction_a_rerun_and_a_diff(tmp_path, run):
    run("evaluate", write_study(tmp_path / "s"), "--out", tmp_path / "a")
    assert "Nothing differs" in run("diff", tmp_path / "a", tmp_path / "a").stdout
    write_study(tmp_path / "s", indicators=INDICATORS.replace("U1,50", "U1,75"))
    run("evaluate", tmp_path / "s", "--out", tmp_path / "b")
    shown = run("diff", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "diff.csv").stdout
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    for line in (
        "U1 50.00 65.00 +15.00 +15.00 +0.00 +0.00",
        "U1 U1 general good",
        "U2 U2 2 3",
        "U1 a 50 75 50 75",
    ):
        assert line in lines
    assert [row["data"] for row in read_rows(tmp_path / "diff.csv")] == ["15.0", "0.0", "0.0"]


def test_a_snapshot_replays_to_the_same_bytes_and_identifies_nobody(example, tmp_path, run):
    study = shutil.copytree(example, tmp_path / "study")
    set_figure(study, "SYN002", "I22", "n/a")
    run("evaluate", study, "--out", tmp_path / "a", "--draws", 500)
    shutil.rmtree(study)
    run("evaluate", tmp_path / "a" / "snapshot.zip", "--out", tmp_path / "b", "--draws", 500)
    for path in (tmp_path / "a").glob("*.csv"):
        assert path.read_bytes() == (tmp_path / "b" / path.name).read_bytes()
    with zipfile.ZipFile(tmp_path / "a" / "snapshot.zip") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"SYN001" in content
    assert b"SYN-S" not in content
    assert b"SYN-R" not in content


def test_trends_use_fixed_goalposts_and_say_where_years_do_not_compare(tmp_path):
    years = "institution,year,a,b\nU1,2023,40,\nU1,2024,50,9\nU1,2025,70,5"
    trend = entreval.evaluate(write_study(tmp_path, indicators=years), draws=0).trend
    assert trend.table()["score"].tolist() == [40, 50, 70]
    assert "Not every year has b" in trend.note
    whole = entreval.evaluate(
        write_study(tmp_path, indicators=years.replace("40,", "40,1")), 0
    ).trend
    assert (whole.table()["score"].tolist(), whole.note) == ([28, 66, 62], "")
    assert (
        entreval.evaluate(write_study(tmp_path, scheme="code\na", indicators=years), 0).trend
        is None
    )
