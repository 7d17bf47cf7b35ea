import random
import shutil
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import entreval
from entreval.scoring.grades import ranks_of
from tests.studies import column, read_rows, refusal, scores, write_rows, write_study

HEADER = "code,direction,worst,best,per"


@pytest.mark.parametrize(
    ("leaf", "figures", "expected"),
    [
        ("benefit,10,30,", [5, 10, 15, 30, 99, ""], [0, 0, 25, 100, 100, 0]),
        ("cost,30,10,", [5, 15, 30, 99, ""], [100, 75, 0, 0, 0]),
        (",30,10,", [15], [75]),
        ("target,4,18..22,", [13, 17, 18, 20, 24, 26], [0, 75, 100, 100, 50, 0]),
        ("target,4,-2~2,", [-3, 0], [75, 100]),
        ("target,10,20,", [15, 20, 21], [50, 100, 90]),
        (",0,0.1,students", [5, 20], [25, 100]),
        (",0%,10%,students", [5], [25]),
        (",0,100,", ["35%"], [35]),
        (",0,1,", ["35%"], [35]),
        (",0%,1%,", ["0.5%"], [50]),
        (",,,", [10, 15, 30], [0, 25, 100]),
        ("cost,,,", [10, 15, 30], [100, 75, 0]),
        (",0,,", [10, 40], [25, 100]),
        (",,5,", [10, 40], [100, 100]),
        (",50,,", [10, 40], [0, 0]),
    ],
)
def test_a_leaf_scores_between_its_goalposts(tmp_path, leaf, figures, expected):
    rows = "".join(f"\nU{at},200,{figure}" for at, figure in enumerate(figures))
    study = write_study(
        tmp_path, scheme=f"{HEADER}\nx,{leaf}", indicators=f"institution,students,x{rows}"
    )
    assert scores(study) == {f"U{at}": score for at, score in enumerate(expected)}


def test_shares_given_for_a_percentage_are_refused(tmp_path):
    indicators = "institution,x\nU1,0.35\nU2,0.4\nU3,0.9"
    study = write_study(tmp_path, scheme="code,worst,best\nx,0%,100%", indicators=indicators)
    assert "Write 35 or 35%, not 0.35" in refusal(study)


def test_dividing_by_zero_scores_nothing_and_is_flagged(tmp_path):
    scheme = f"{HEADER}\nx,,0,1,n\ny,cost,1,0,n"
    result = entreval.evaluate(
        write_study(tmp_path, scheme=scheme, indicators="institution,n,x,y\nU1,0,5,0"), 0
    )
    assert column(result) == {"U1": 0}
    assert [(flag.kind, flag.place.letter) for flag in result.flags] == [("divisor", "B")] * 2


def test_without_goalposts_the_run_is_provisional_and_a_constant_does_no_harm(tmp_path):
    indicators = "institution,a,b\nU1,0,10\nU2,0,20\nU3,0,30"
    result = entreval.evaluate(write_study(tmp_path, scheme="code\na\nb", indicators=indicators))
    assert column(result) == {"U1": 25, "U2": 50, "U3": 75}
    assert result.provisional
    assert result.scores["grade"].isna().all()
    assert result.grade_shares is None
    assert any("same figure for a" in note for note in result.notes)
    (tmp_path / "study.toml").write_text("weighting = 'entropy'")
    assert entreval.evaluate(tmp_path, draws=0).weights["global"].tolist() == [0, 1]


def test_grades_and_ranks_follow_the_score_as_printed(tmp_path):
    figures = ["87.5", "87.496", "87.494", "62.495", "12.49", "12.491"]
    rows = "".join(f"\nU{at},{'PQ'[at > 3]},{figure}" for at, figure in enumerate(figures))
    study = write_study(
        tmp_path, scheme="code,worst,best\nx,0,100", indicators=f"institution,group,x{rows}"
    )
    table = entreval.evaluate(study, draws=0).scores
    assert table["score"].tolist() == [87.5, 87.5, 87.49, 62.5, 12.49, 12.49]
    assert table["grade"].tolist() == ["very good"] * 2 + ["good"] * 2 + ["very poor"] * 2
    assert table["rank"].tolist() == [1, 1, 3, 4, 1, 1]


@given(st.integers(0, 10_000))
def test_ranks_agree_with_scipy(seed):
    published = (
        np.random.default_rng(seed).choice([0, 1, 7, 9999, 10_000], (5, 30)).astype(np.uint16)
    )
    groups = [np.arange(0, 30, 2), np.arange(1, 30, 2)]
    for members in groups:
        expected = stats.rankdata(-published[:, members].astype(int), "min", axis=1)
        assert (ranks_of(published, groups)[:, members] == expected).all()


def test_n_a_spreads_its_weight_only_where_the_scheme_allows(tmp_path):
    scheme = """
        code,parent,weight,worst,best,allow_na
        T,,1
        a,T,1,0,100,yes
        b,T,3,0,100
        R,,1
        c,R,1,0,100,yes
    """
    indicators = "institution,a,b,c\nU1,n/a,80,40\nU2,80,n/a,40\nU3,40,80,不适用"
    result = entreval.evaluate(write_study(tmp_path, scheme=scheme, indicators=indicators))
    assert column(result) == {"U1": 60, "U2": 30, "U3": 70}
    assert np.isnan(column(result, "R")["U3"])
    assert [flag.kind for flag in result.flags] == ["n/a", "blank", "n/a"]


def test_measured_judged_and_surveyed_leaves_share_one_tree(tmp_path):
    study = write_study(
        tmp_path,
        scheme="code,weight,worst,best\nm,2,0,100\nj,1\ns,1",
        indicators="institution,name,m,j\nU1,First,60,\nU2,Second,0,",
        reviews="institution,code,reviewer,grade\nU1,j,R1,very good\nU1,j,R2,良好\nU2,j,R1,poor",
        survey="institution,s,other\n" + "First,5,x\n" * 5 + "U1,1,x\n" * 5 + "U1,,x\nU2,3,x",
    )
    result = entreval.evaluate(study, draws=0)
    assert column(result) == {"U1": 64.38, "U2": 18.75}
    memberships = result.memberships.set_index(["institution", "code"]).iloc[:, :5]
    assert memberships.loc["U1", "m"].tolist() == pytest.approx([0, 0.4, 0.6, 0, 0])
    assert memberships.loc["U1", "s"].tolist() == [0.5, 0, 0, 0, 0.5]
    assert memberships.loc["U1", ""].tolist() == pytest.approx([0.25, 0.325, 0.3, 0, 0.125])
    assert memberships.loc["U2", "s"].isna().all()


def test_a_reviewer_who_grades_twice_is_refused(tmp_path):
    reviews = "institution,code,reviewer,grade\nU1,j,R,good\nU1,j,R,poor"
    assert "row 3: This reviewer also" in refusal(
        write_study(tmp_path, scheme="code\nj", reviews=reviews)
    )


def test_memberships_agree_with_the_score_at_every_node(example):
    card = entreval.evaluate(example, draws=0).card
    assert card.memberships @ [100, 75, 50, 25, 0] == pytest.approx(np.nan_to_num(card.scores))


def test_another_operator_changes_the_memberships_but_not_the_score(tmp_path):
    result = entreval.evaluate(write_study(tmp_path, "operator = 'min-max'"), draws=0)
    assert column(result)["U2"] == 56
    whole = result.memberships.query("institution == 'U2' and code == ''").iloc[0, 2:7]
    assert whole.tolist() == pytest.approx(np.array([0.2, 0.6, 0, 0.4, 0.2]) / 1.4)


@given(
    figures=st.lists(st.lists(st.integers(-5, 30), min_size=4, max_size=4), min_size=2, max_size=4),
    hidden=st.integers(0, 3),
    blank=st.sampled_from(["", "n/a", "-"]),
)
def test_hiding_a_figure_never_pays(tmp_path_factory, figures, hidden, blank):
    def evaluated():
        rows = "".join(f"\nU{at}," + ",".join(map(str, row)) for at, row in enumerate(figures))
        scheme = f"{HEADER}\nx,,0,2,n\ny,cost,2,0,n\nz,target,9,10,"
        folder = tmp_path_factory.getbasetemp() / "hiding"
        return entreval.evaluate(
            write_study(folder, scheme=scheme, indicators=f"institution,x,y,z,n{rows}"), 0
        )

    honest = evaluated()
    figures[0][hidden] = blank
    hiding = evaluated()
    assert column(hiding)["U0"] <= column(honest)["U0"]
    assert column(hiding, "rank")["U0"] >= column(honest, "rank")["U0"]
    assert column(hiding)["U1"] == column(honest)["U1"]


def test_the_order_of_rows_changes_no_byte_of_the_scores(example, tmp_path, run):
    shuffled = shutil.copytree(example, tmp_path / "shuffled")
    for path in shuffled.glob("*.csv"):
        rows = read_rows(path)
        random.Random(1).shuffle(rows)
        write_rows(path, rows)
    for study, out in ((example, "a"), (shuffled, "b")):
        run("evaluate", study, "--out", tmp_path / out, "--draws", 600)
    for name in ("scores.csv", "weights.csv", "grade_shares.csv", "memberships.csv"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_a_rate_under_one_percent_is_scored_in_percent(tmp_path):
    study = write_study(
        tmp_path,
        scheme="code,worst,best,unit\nx,0,1,%",
        indicators="institution,x\nU1,0.5%\nU2,0.8",
    )
    assert "write it with a percent sign" in refusal(study).lower()
    write_study(
        tmp_path,
        scheme="code,worst,best,unit\nx,0,1,%",
        indicators="institution,x\nU1,0.5%\nU2,0.8%",
    )
    assert scores(study) == {"U1": 50, "U2": 80}


def test_percentages_far_above_their_goalposts_are_refused(tmp_path):
    study = write_study(
        tmp_path, scheme="code,worst,best\nx,0.8,1.2", indicators="institution,x\nU1,90%"
    )
    assert "as 120% for 1.2" in refusal(study)


def test_groups_of_one_size_are_ranked_apart(tmp_path):
    rows = ["A,x,10", "B,y,40", "C,x,30", "D,y,20", "E,z,5", "F,w,90", "G,w,90", "H,w,95"]
    indicators = "\n".join(["institution,group,a,b", *(f"{row},0" for row in rows)])
    result = entreval.evaluate(write_study(tmp_path, indicators=indicators), draws=10)
    assert column(result, "rank") == dict(zip("ABCDEFGH", [2, 1, 1, 2, 1, 2, 2, 1], strict=True))


def test_flagging_a_wide_study_does_not_copy_its_figures_for_each_indicator(tmp_path):
    codes = [f"x{n}" for n in range(200)]
    rows = [",".join([f"U{n}", *[str(n + 1)] * len(codes)]) for n in range(100)]
    scheme, indicators = "\n".join(["code", *codes]), ",".join(["institution", *codes])
    study = write_study(tmp_path, scheme=scheme, indicators="\n".join([indicators, *rows]))
    result = entreval.evaluate(study, draws=0)
    tracemalloc.start()
    flags, peak = result.flags, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * 8 * len(rows) * len(codes), len(flags)
