"""Files that could be read in a way that is possible, but wrong."""

import re

import numpy as np
import pandas as pd
import pytest

from entreval.errors import InputError

ITEMS = [f"Q{number}" for number in range(1, 7)]
TOPICS = pd.DataFrame({"item": ITEMS, "topic": list("AAABBB")})


def survey(points=5, seed=0):
    """Three universities of 60 students, from the worst, UA, to the best, UC."""
    rng = np.random.default_rng(seed)
    level = rng.normal(size=180) + np.repeat([-0.6, 0, 0.6], 60)
    answers = (points + 1) / 2 + (level[:, None] + rng.normal(0, 0.7, (180, 6))) * points / 5
    rows = pd.DataFrame(answers.round().clip(1, points).astype(int), columns=ITEMS)
    rows["institution"] = np.repeat(["UA", "UB", "UC"], 60)
    return rows.assign(ok=(level + rng.normal(0, 0.7, 180) > 0).astype(int))


def score(ran):
    return ran.result["province"]["scores"][0]["score"]


def mean_of(answers, points):
    return pytest.approx(100 * np.mean((answers - 1) / (np.array(points) - 1)), abs=0.006)


@pytest.mark.parametrize(
    "scale",
    ["很不满意 不满意 基本满意 满意 很满意", "非常不满意 不太满意 基本满意 比较满意 非常满意"],
)
def test_basically_satisfied_is_the_middle_of_a_scale_with_no_neutral(job, scale):
    rows = survey()
    worded = rows.replace({item: dict(enumerate(scale.split(), 1)) for item in ITEMS})
    assert score(job("mentality", worded, topics=TOPICS)) == mean_of(rows[ITEMS], 5)


@pytest.mark.parametrize(
    "labels",
    [
        "不满意 一般 比较满意 满意 非常满意",
        "不满意 不太满意 一般 比较满意 非常满意",
        "没有帮助 帮助不大 一般 比较有帮助 非常有帮助",
        "毫无帮助 帮助较小 一般 帮助较大 帮助很大",
    ],
)
def test_common_scales_that_are_not_mirrored_have_five_points(job, labels):
    rows = survey()
    scale = dict(enumerate(labels.split(), 1))
    worded = rows.replace(dict.fromkeys(ITEMS, scale))
    assert score(job("mentality", worded, topics=TOPICS)) == mean_of(rows[ITEMS], 5)


def test_an_item_with_few_fives_is_on_the_scale_of_most_items(job):
    rows = survey().assign(Q1=survey(7)["Q1"])
    rows.loc[rows.index[rows["Q4"] == 5][8:], "Q4"] = 4
    assert score(job("mentality", rows, topics=TOPICS)) == mean_of(rows[ITEMS], [7, *[5] * 5])


def test_many_sixes_and_no_seven_must_be_explained(job):
    rows = survey(6)
    with pytest.raises(InputError, match=r"many answers are 6 .*--points, --skip"):
        job("mentality", rows, topics=TOPICS)
    assert score(job("mentality", rows, topics=TOPICS, points=6)) == mean_of(rows[ITEMS], 6)


def test_answers_off_the_scale_name_the_options_that_would_read_them(job):
    with pytest.raises(InputError, match="--points"):
        job("mentality", survey(10), topics=TOPICS)


def test_five_points_are_not_set_beside_seven(job, saved):
    five, seven = survey(), survey(7)
    waves = pd.concat([five.assign(wave="pre"), seven.assign(wave="post")])
    with pytest.raises(InputError, match="stop at 5"):
        job("mentality", seven, topics=TOPICS, before=five, reverse=["Q2"])
    with pytest.raises(InputError, match="stop at 5"):
        job("mentality", waves, topics=TOPICS)
    with pytest.raises(InputError, match="stop at 5"):
        job("mentality", waves.replace({"pre": "post", "post": "pre"}), topics=TOPICS)
    ran = job("mentality", seven, topics=TOPICS)
    with pytest.raises(InputError, match="stop at 5"):
        ran.predict(saved(five))
    assert len(ran.predict(saved(five.head(20)))) == 20


def test_waves_numbered_one_and_two_are_not_pooled(job):
    first, second = survey(seed=1), survey()
    ran = job("mentality", pd.concat([first.assign(wave=1), second.assign(wave=2)]), topics=TOPICS)
    assert score(ran) == mean_of(second[ITEMS], 5)


def test_four_points_are_not_set_beside_five(job):
    four, five = survey(4), survey()
    with pytest.raises(InputError, match="many answers are 4"):
        job("mentality", four, topics=TOPICS)
    assert score(job("mentality", four, topics=TOPICS, points=4)) == mean_of(four[ITEMS], 4)
    piled = five.replace(5, 4).assign(Q1=4)
    with pytest.raises(InputError, match=r"stop at 4.*--points 5"):
        job("mentality", five, topics=TOPICS, before=piled)
    mixed = job("mentality", pd.concat([five[:120], piled[120:]]), topics=TOPICS)
    assert list(mixed.result["set_aside"]) == ["UC"]
    assert "stop at 4" in mixed.result["set_aside"]["UC"]
    with pytest.raises(InputError, match=r"In Q1, many answers are 4.*--points"):
        job("mentality", five.assign(Q1=piled["Q2"].replace(3, 4)), topics=TOPICS)


@pytest.mark.parametrize("where", ["UA", "Q6", "the earlier wave", "Q1, Q2"])
def test_low_answers_that_tail_off_are_read_on_five_points_with_a_note(job, where):
    five, four, options = survey(), survey(4), {}
    rows = {
        "UA": pd.concat([four[120:].assign(institution="UA"), five[60:]]),
        "Q6": five.assign(Q6=np.resize([1, 2, 2, 3, 3, 4, 4], 180)),
        "Q1, Q2": five.assign(**dict.fromkeys(ITEMS, np.repeat([1, 2, 3, 4], [50, 90, 35, 5]))),
    }.get(where, five)
    if "wave" in where:
        options["before"] = four
    ran = job("mentality", rows, topics=TOPICS, **options)
    assert (score(ran), ran.result["set_aside"]) == (mean_of(rows[ITEMS], 5), {})
    assert re.search(f"In {where}[^<]*do not pile up", ran.text("report.html"))


def test_question_numbers_as_items_do_not_make_a_response_the_header(job):
    rows = survey().drop(columns=["institution", "ok"])
    export = rows.set_axis([f"{n}、您对第{n}项的满意度" for n in range(1, 7)], axis=1)
    export.insert(0, "序号", range(1, 181))
    for numbers in ([4, 5], [2, 3], [1, 2, 3, 4, 5, 6]):
        ran = job("mentality", export, topics=pd.DataFrame({"item": numbers, "topic": "A"}))
        assert ran.result["province"]["respondents"] == 180
        assert score(ran) == mean_of(rows[[f"Q{n}" for n in numbers]], 5)


def test_an_unknown_label_is_reported_once_with_its_count_and_first_cell(job):
    rows = survey().replace({item: {2: "meh"} for item in ITEMS})
    marked = (rows[ITEMS] == "meh").stack()
    row, column = marked.idxmax()
    for each in (rows, rows.drop(columns="institution")):
        with pytest.raises(InputError) as raised:
            job("mentality", each, topics=TOPICS)
        [line] = str(raised.value).splitlines()
        assert re.search(
            f'row {row + 2}, column {column}.* {marked.sum()}\\..*--label "meh=N"', line
        )


OLD, NEW = survey(seed=1).assign(year="2023/24"), survey().assign(year="2024/25")
BOTH = pd.concat([OLD, NEW])


@pytest.mark.parametrize(
    ("options", "scored"),
    [({}, NEW), ({"year": "2023"}, OLD), ({"year": "all"}, BOTH)],
)
def test_one_year_is_scored_and_by_default_the_latest(job, options, scored):
    ran = job("mentality", BOTH, topics=TOPICS, **options)
    assert score(ran) == mean_of(scored[ITEMS], 5)
    assert ("other years were left out: 180." in ran.text("report.html")) == (scored is not BOTH)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [(BOTH[:190], {}, "2024, has under half"), (BOTH, {"year": "2022"}, "No response is dated")],
)
def test_a_year_with_few_responses_or_none_is_not_scored_unasked(job, rows, options, message):
    with pytest.raises(InputError, match=message):
        job("mentality", rows, topics=TOPICS, **options)


def test_a_year_of_study_is_no_date(job):
    rows = survey().assign(year=[1, 2, 3] * 60)
    assert score(job("mentality", rows, topics=TOPICS)) == mean_of(rows[ITEMS], 5)


def test_a_course_that_spans_two_years_keeps_its_earlier_wave(job):
    oldest = survey(seed=2).assign(year=2022, wave="pre")
    rows = pd.concat(
        [oldest, OLD.assign(year=2023, wave="pre"), NEW.assign(year=2024, wave="post")]
    )
    by_wave = job("mentality", rows, topics=TOPICS)
    by_year = job("mentality", rows[180:].drop(columns="wave"), topics=TOPICS, wave="year")
    assert by_wave.table("change.csv")["before"][0] == pytest.approx(
        OLD[ITEMS[:3]].mean(axis=None), abs=1e-4
    )
    assert by_wave.text("change.csv") == by_year.text("change.csv")


def test_a_deleted_student_is_in_no_result(job):
    rows = survey().assign(student=[f"S{number % 60}" for number in range(180)])
    choices = pd.DataFrame(
        [["UA", "S7", "deleted"], ["", "S8", "deleted"], ["UA", "S9", "opted-out"]],
        columns=["institution", "student", "choice"],
    )
    ran = job("mentality", rows, topics=TOPICS, choices=choices, before=rows)
    assert set(rows.index + 2) - set(ran.table("respondents.csv")["row"]) == {9, 10, 70, 130}
    assert ran.result["province"]["screening"]["responses"] == 2 * 176


def test_an_outcome_whose_yes_is_the_bad_one_ranks_nobody_until_told(job):
    rows = survey().replace({"ok": {1: "no", 0: "yes"}})
    assert job("quality", rows, topics=TOPICS, target="ok").table("scores.csv")["rank"].isna().all()
    told = job("quality", rows, topics=TOPICS, target="ok", positive=["no"]).table("scores.csv")
    assert told["institution"].tolist() == ["UC", "UB", "UA"]


def test_an_outcome_that_runs_from_best_to_worst_ranks_nobody_until_told(job):
    rows = survey()
    rows["ok"] = np.where(rows.index % 9, 2 - rows["ok"], 3)
    ran = job("quality", rows, topics=TOPICS, target="ok")
    assert ran.table("scores.csv").filter(like="rank").isna().all(axis=None)
    assert "best to worst" in ran.text("universities/UA/report.html")
    told = job("quality", rows, topics=TOPICS, target="ok", positive=["1"]).table("scores.csv")
    assert told.set_index("institution")["rank"].to_dict() == {"UC": 1, "UB": 2, "UA": 3}


def test_a_positive_value_matches_however_its_number_is_written(job):
    rows = survey()
    ran = job(
        "quality", rows.assign(ok=2.0 - rows["ok"]), topics=TOPICS, target="ok", positive=["1"]
    )
    assert score(ran) == pytest.approx(100 * rows["ok"].mean(), abs=0.1)


def test_the_rule_of_a_labelled_outcome_gives_its_labels(job):
    rows = survey().replace({"ok": {1: "满意", 0: "不满意"}})
    ran = job("quality", rows, topics=TOPICS, target="ok")
    assert "不满意 = 2, 满意 = 4" in ran.result["province"]["outcome"]


def test_renaming_a_university_changes_no_score(job):
    rows = survey().drop_duplicates(ITEMS)
    first, second = (
        job("quality", each, topics=TOPICS, target="ok").table("scores.csv")["tqe"].tolist()
        for each in (rows, rows.replace("UA", "南京大学"))
    )
    assert first == second


@pytest.mark.parametrize("pattern", ["32010220010101{:04}", "32010220010101{:03}X", "zhang.san{}"])
def test_identity_numbers_and_logins_are_not_copied(job, pattern):
    rows = survey().assign(student=[pattern.format(number) for number in range(180)])
    assert pattern[:8] not in job("mentality", rows, topics=TOPICS).text("respondents.csv")


def test_a_phone_number_inside_a_bad_cell_is_not_quoted(job):
    rows = survey().astype(object)
    rows.loc[3, "Q1"] = "call 13800138000"
    assert "“call •••”" in job("mentality", rows, topics=TOPICS).result["set_aside"]["UA"]


def test_people_with_different_names_are_not_duplicates(job):
    rows = survey().drop_duplicates(ITEMS)
    rows = pd.concat(
        [rows.assign(姓名="甲"), rows[:5].assign(姓名="乙"), rows[:2].assign(姓名="甲")]
    )
    rows["来自IP"] = [f"192.0.2.{number}" for number in range(len(rows))]
    ran = job("mentality", rows, topics=TOPICS)
    assert ran.result["province"]["screening"]["duplicates"] == 2
