"""Whatever a survey's cells and headers hold, a parser gives a result or an `InputError`."""

from contextlib import suppress

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from entreval.errors import InputError, Place, Problems
from entreval.surveys.answers import read_answers, read_grades
from entreval.surveys.exports import export_of, publishable, quotable
from entreval.surveys.outcome import read_outcome
from entreval.surveys.topics import read_topics
from entreval.surveys.waves import find_wave, read_wave
from entreval.tables.table import distinct_names
from entreval.tables.typed import table_of

MANY = settings(max_examples=150)


def texts(*pieces):
    piece = st.sampled_from(pieces)
    return piece | st.lists(piece | st.text(max_size=2), max_size=4).map("".join)


ANSWERS = texts(
    "0", "1", "2", "4", "5", "6", "7", "10", "-1", "99", "3.5", "1e400", "9" * 400, "٣", "²", "５",
    "分", "%", "(", ")", ".", "=", " - ", "A.", "", "#N/A", "(空)", "n/a", "yes", "否", "pre",
    "后测", "agree", "strongly agree", "strongly disagree", "somewhat agree", "neutral", "不满意",
    "基本满意", "fair", "never", "very often", "don't know", "1 - very good", "4 - very poor",
    "0 = never", "Excellent (6)",
)  # fmt: skip
HEADERS = texts(
    "V1", "V2", "Q1", "1、", "2.", "(1)", "[", "]", "—", "StartDate", "EndDate", "ResponseID",
    "Status", "Finished", "DistributionChannel", "所用时间", "duration", "name", "institution",
    "学校", "学号", "wave", "id",
)  # fmt: skip
CELLS = HEADERS | texts(
    "1", "0", ":", "秒", "分", "h", "2024-01-02", "0001-01-01", "9999-12-31", "12:00", "+08:00",
    "PST", "GMT+5:30", "pre", "post", '{"ImportId":"x"}', "", " ", "9" * 400 + ":00",
    "Survey Preview", "False",
)  # fmt: skip


def tables(cells, headers):
    def of(names):
        rows = st.lists(st.tuples(*[cells] * len(names)), max_size=7)
        return rows.map(lambda found: pd.DataFrame(found, columns=names, dtype="str"))

    frames = st.lists(headers, min_size=1, max_size=4).map(distinct_names).flatmap(of)
    return frames.map(lambda frame: table_of(frame, Place("survey.csv")))


COLUMNS = tables(ANSWERS, st.just("q")).filter(len)


@MANY
@given(COLUMNS, st.none() | st.integers(2, 11), st.sampled_from([{}, {"fair": 9}]))
def test_each_answer_is_on_its_scale_or_blank_and_is_read_alike_again(table, points, labels):
    answers = read_answers(table, table.columns, Problems(), points=points, labels=labels)
    assert not ((answers.shares < 0) | (answers.shares > 1)).any()
    again = read_answers(table, table.columns, Problems(), scales=answers.scales, labels=labels)
    known = ~np.isnan(answers.values)
    np.testing.assert_array_equal(again.values[known], answers.values[known])
    assert set(np.nan_to_num(read_grades(table, "q", Problems()))) <= set(range(6))


@MANY
@given(COLUMNS, st.lists(ANSWERS, max_size=1), st.none() | st.just(3.0))
def test_an_outcome_is_yes_no_or_blank(table, positive, cut):
    with suppress(InputError):
        answers = np.arange(len(table), dtype=float)[:, None]
        found = read_outcome(table, "q", answers, Problems(), positive=positive, cut=cut)
        assert set(np.nan_to_num(found.yes)) <= {0, 1}


@MANY
@given(COLUMNS)
def test_each_row_gets_a_wave(table):
    with suppress(InputError):
        assert len(read_wave(table, "q", Problems())) == len(table)


@MANY
@given(tables(CELLS, HEADERS), HEADERS)
def test_any_table_is_an_export(table, name):
    with suppress(InputError):
        export = export_of(table)
        assert len(export.table) == len(export.personal) <= len(table)
        seconds = export.seconds()
        assert seconds is None or len(seconds) == len(export.table)
        found = (export.institution(), export.student(), export.response(), export.find(name))
        assert {*found, find_wave(export.table)} <= {*export.table.columns, None}


@MANY
@given(st.lists(CELLS, min_size=1, max_size=2))
def test_any_time_is_a_duration_or_blank(cells):
    for names in (["duration"], ["开始答题时间", "结束答题时间"]):
        frame = pd.DataFrame(dict(zip(names, [cells, cells[::-1]], strict=False)), dtype="str")
        export = export_of(table_of(frame, Place()))
        assert len(export.seconds()) == len(export.table)


@given(st.text(max_size=90), st.text(max_size=5))
def test_a_phone_number_is_never_quoted_or_published(before, after):
    assert "13800138000" not in quotable(f"{before} 13800138000{after}")
    assert publishable(pd.Series(["13800138000", f"{after}甲"], dtype="str")).tolist() == ["", ""]


@given(st.lists(st.tuples(HEADERS, HEADERS, ANSWERS, ANSWERS), max_size=3))
def test_any_table_of_topics_gives_weighted_items(saved, rows):
    with suppress(InputError):
        items = read_topics(
            saved(pd.DataFrame(rows, columns=["item", "topic", "weight", "reverse"]))
        )
        assert all(item.name and item.topic and 0 < item.weight < np.inf for item in items)
