import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from entreval.errors import InputError, Place, Problems
from entreval.surveys.answers import read_answers, read_grades
from entreval.surveys.outcome import read_outcome
from entreval.tables.reading import open_table
from entreval.tables.typed import table_of

NAN = np.nan


def table(**columns):
    return table_of(pd.DataFrame(columns), Place("survey.csv"))


def read(cells, **options):
    problems, source = Problems(), cells if hasattr(cells, "cells") else table(q=cells)
    answers = read_answers(source, source.columns, problems, **options)
    problems.raise_any()
    return answers


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly disagree,Disagree,Neutral,Agree,Strongly agree",
        "STRONGLY DISAGREE,Somewhat disagree,Neither agree nor disagree,Somewhat agree,"
        "Strongly Agree",
        "Strongly disagree,Disagree,Somewhat disagree,Neutral,Somewhat agree,Agree,Strongly agree",
        "Very dissatisfied,Dissatisfied,Neutral,Satisfied,Very satisfied",
        "Poor,Fair,Good,Very good,Excellent",
        "very poor,poor,general,good,very good",
        "Never,Rarely,Sometimes,Often,Always",
        "Not at all important,Slightly important,Moderately important,Very important,"
        "Extremely important",
        "非常不同意,不同意,一般,同意,非常同意",
        "很不满意,不太满意,一般,比较满意,非常满意",
        "完全不符合,比较不符合,不确定,比较符合,完全符合",
        "非常不同意,不同意,有点不同意,中立,有点同意,同意,非常同意",
        "完全不同意,非常不同意,不同意,一般,同意,非常同意,完全同意",
        "A.很不同意,B.不同意,C.一般,D.同意,E.很同意",
        "1分,2分,3分,4分,5分",
        "1 - Strongly disagree,2,3,4,5,6,7 - Strongly agree",
        "1 - Nothing like me,2,3,4,5 - Just like me",
        "5 = Strongly disagree,4,3,2,1 = Strongly agree",
        "Very poor (1),Poor (2),Fair (3),Good (4),Very good (5)",
        "１,２,3.0,4,5",
    ],
)
def test_a_scale_is_read_from_worst_to_best(scale):
    labels = scale.split(",")
    answers = read(labels * 2)
    assert answers.values[: len(labels), 0].tolist() == list(range(1, len(labels) + 1))
    assert answers.points.tolist() == [len(labels)]


def test_a_column_that_lacks_some_labels_is_read_like_its_neighbours():
    answers = read(table(a=["somewhat agree", "agree", "strongly agree"], b=["agree"] * 3))
    assert answers.values[:, 1].tolist() == [6, 6, 6]
    assert "somewhat agree = 5, agree = 6, strongly agree = 7" in " ".join(answers.notes)


def test_an_unknown_label_is_an_error_that_names_it_and_its_cell():
    with pytest.raises(InputError, match="row 2, column q: “meh”"):
        read(["agree", "meh"])
    assert read(["agree", "meh"], labels={"Meh": 3}).values[:, 0].tolist() == [4, 3]


def test_skip_codes_are_no_answer():
    answers = read(["4", "-3", "(跳过)", "（空）", "-99", "Don’t know", "N/A", "", "9"], skip=[9])
    np.testing.assert_array_equal(answers.values[:, 0], [4, *[NAN] * 8])


@pytest.mark.parametrize("stray", ["7", "0", "55", "3.5", "#DIV/0!", "4%"])
def test_a_stray_value_is_an_error_and_rescales_nothing(stray):
    with pytest.raises(InputError, match=f"row 101.*{stray}"):
        read([*"12345" * 20, stray])


def test_a_scale_may_start_at_zero():
    assert read([0, 1, 2, 3, 4] * 2).shares[:5, 0].tolist() == [0, 0.25, 0.5, 0.75, 1]


@pytest.mark.parametrize("codes", [[-2, -1, 0, 1, 2], [0, 1], [*range(1, 11)]])
def test_a_scale_of_another_kind_is_refused_and_not_guessed(codes):
    with pytest.raises(InputError, match="not on the scale"):
        read(codes * 20)


@pytest.mark.parametrize("codes", [[1, 2, 3, 4], [1, 2, 3], [1, 2]])
def test_numbers_that_stop_short_of_five_need_their_points_named(codes):
    with pytest.raises(InputError, match=f"many answers are {codes[-1]} .*--points"):
        read(codes * 20)
    assert read(codes * 20, points=len(codes)).shares.max() == 1
    assert read(codes * 20, points=5).shares.max() == (codes[-1] - 1) / 4


def test_a_stray_five_does_not_pass_four_points_off_as_five():
    with pytest.raises(InputError, match="many answers are 4"):
        read([1, 2, 3, 4] * 150 + [5])


def test_one_short_item_among_longer_ones_is_named():
    with pytest.raises(InputError, match="In b, many answers are 2"):
        read(table(a=[1, 2, 3, 4, 5] * 20, b=[1, 2] * 50))


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly disagree,Disagree,Agree,Strongly agree",
        "很不满意,不太满意,比较满意,非常满意",
        "Never,Rarely,Often,Always",
        "1 - Strongly disagree,2,3,4 - Strongly agree",
        "4 = Very dissatisfied,3 = Dissatisfied,2 = Satisfied,1 = Very satisfied",
        "Strongly disagree,Disagree,Slightly disagree,Slightly agree,Agree,Strongly agree",
    ],
)
@pytest.mark.parametrize("told", [False, True])
def test_labels_with_no_middle_are_evenly_spaced(scale, told):
    labels = scale.split(",")
    answers = read(labels * 10, points=len(labels) if told else None)
    np.testing.assert_allclose(answers.shares[: len(labels), 0], np.linspace(0, 1, len(labels)))
    again = read(labels[:1], scales=answers.scales)
    assert again.shares.tolist() == [[0]]


def test_a_middle_that_a_few_happen_not_to_choose_keeps_its_point():
    assert read(["Disagree", "Agree", "Strongly agree"] * 3).values[:3, 0].tolist() == [2, 4, 5]


def test_four_grades_are_read_on_four_points_when_told():
    assert read(["差", "中", "良", "优"], points=4).values[:, 0].tolist() == [1, 2, 3, 4]


def test_one_labelled_extreme_shows_which_way_the_codes_run():
    assert read(["1 - Strongly agree", "2", "3"]).values[:, 0].tolist() == [5, 4, 3]
    scales = read(["1 - Strongly agree", "5 - Strongly disagree"]).scales
    assert read(["2 - Agree"], scales=scales).values.tolist() == [[4]]


def test_five_and_seven_point_items_may_share_a_survey():
    assert read(table(a=[1, 2, 3, 4, 5] * 28, b=[*range(1, 8)] * 20)).points.tolist() == [5, 7]


@given(st.lists(st.integers(1, 7), min_size=1, max_size=30))
def test_reversing_mirrors_the_scale(cells):
    assert read(cells, points=7, reverse=["q"]).values[:, 0].tolist() == [8 - c for c in cells]


def test_spss_value_labels_give_the_direction_and_the_skip_codes(tmp_path):
    labels = {1: "非常同意", 2: "同意", 3: "一般", 4: "不同意", 5: "非常不同意", 9: "不知道"}
    frame = pd.DataFrame({"q": [1.0, 2, 5, 9]})
    pyreadstat.write_sav(frame, tmp_path / "s.sav", variable_value_labels={"q": labels})
    np.testing.assert_array_equal(read(open_table(tmp_path / "s.sav")).values.T, [[5, 4, 1, NAN]])


def test_a_grade_has_one_value_whatever_its_company():
    grades = {"excellent": 5, "very good": 5, "good": 4, "fair": 3, "average": 3, "poor": 2}
    grades |= {"优秀": 5, "良好": 4, "一般": 3, "较差": 2, "很差": 1, "优": 5, "良": 4, "中": 3}
    assert read_grades(table(g=list(grades)), "g", Problems()).tolist() == list(grades.values())


def outcome(cells, answers=None, **options):
    problems = Problems()
    answers = np.zeros((len(cells), 1)) if answers is None else np.c_[answers].astype(float)
    found = read_outcome(table(y=cells), "y", answers, problems, **options)
    problems.raise_any()
    return found


@pytest.mark.parametrize(
    ("cells", "yes"),
    [
        (["Yes", "no", ""], [1, 0, NAN]),
        (["是", "否", "(跳过)"], [1, 0, NAN]),
        (["有", "无"], [1, 0]),
        (["A.是", "B.否"], [1, 0]),
        (["1. Yes", "2. No"], [1, 0]),
        ([True, False], [1, 0]),
        ([1, 0, -99], [1, 0, NAN]),
        ([1, -1], [1, 0]),
        (["不满意", "满意"], [0, 1]),
        ([1, 2, 3, 3, 4, 5, 5], [0, 0, 0, 0, 1, 1, 1]),
        ([1, 2, 5, 5, 5], [0, 0, 1, 1, 1]),
        ([50, 60, 98, 99], [0, 0, 1, 1]),
    ],
)
def test_an_outcome_is_yes_or_no_or_a_scale_cut_at_its_median(cells, yes):
    np.testing.assert_array_equal(outcome(cells).yes, yes)


def test_the_cut_is_stated_and_can_be_moved():
    assert "median, 3: 4 or more" in outcome([1, 2, 3, 4, 5]).rule
    assert outcome([1, 2, 3, 4, 5], cut=2).yes.tolist() == [0, 1, 1, 1, 1]


def test_of_the_codes_one_and_two_the_one_with_better_answers_is_yes():
    assert outcome([1, 2], answers=[5, 1]).yes.tolist() == [1, 0]
    assert outcome([1, 2], answers=[1, 5]).yes.tolist() == [0, 1]
    assert outcome([1, 2], answers=[1, 5], positive=["1"]).yes.tolist() == [1, 0]


def test_unknown_classes_need_naming():
    with pytest.raises(InputError, match=r"employed, founder.*--positive"):
        outcome(["founder", "employed"])
    assert outcome(["founder", "employed"], positive=["Founder"]).yes.tolist() == [1, 0]


@pytest.mark.parametrize("stray", ["maybe", "7"])
def test_a_stray_outcome_is_an_error(stray):
    with pytest.raises(InputError, match=f"row 41.*{stray}"):
        outcome([*"01" * 20, stray])
