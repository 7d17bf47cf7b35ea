"""Each platform's layout gives the result of a clean file, and no personal data gets out."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from benchmarks.synthetic_survey import survey
from entreval.errors import InputError, Problems
from entreval.language import speaking
from entreval.surveys.answers import read_answers
from entreval.surveys.exports import open_export
from entreval.surveys.questionnaires import write_questionnaires

CLEAN = survey(2, 30, sizes=(3, 3, 1, 1, 1), prefix="Q").drop(columns="student")
ITEMS = [f"Q{at}" for at in range(1, 10)]
TOPICS = pd.DataFrame({"item": ITEMS, "topic": list("AAABBBCCC")})
ENGLISH = ["", "Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
CHINESE = ["", "非常不同意", "不同意", "一般", "同意", "非常同意"]
SECRETS = ("192.0.2.", "13800138", "张三", "Smithson", "example.org")
PHONES = [f"13800138{at:03}" for at in range(60)]
SECONDS = [5] * 4 + [120] * 56


def wenjuanxing(path):
    frame = pd.DataFrame({"序号": range(7, 67), "提交答卷时间": "2023/9/5 8:03:07"})
    frame["所用时间"], frame["来源"] = [f"{s}秒" for s in SECONDS], "微信"
    frame["来自IP"] = "192.0.2.1(江苏-南京)"
    for at, item in enumerate(ITEMS, 1):
        frame[f"{at}、第{at}题的文字"] = np.take(CHINESE, CLEAN[item])
    frame["10、您所在的学校："], frame["11、您的姓名："] = CLEAN["institution"], "张三"
    frame["12、您的手机号"], frame["13、您的学号"], frame["总分"] = PHONES, PHONES, 40
    frame.to_excel(path := path / "1_按文本_问卷_60_60.xlsx", index=False)
    return path


def tencent(path):
    frame = pd.DataFrame({"编号": range(60, 0, -1), "答题时长": SECONDS})
    frame[[f"{at}.题目" for at in range(1, 10)]] = CLEAN[ITEMS]
    frame["10.学校"] = CLEAN["institution"]
    frame.to_csv(path := path / "tencent.csv", index=False, encoding="gbk")
    return path


def qualtrics(path, legacy=False):
    own = {"StartDate": "2017-07-18 08:28:09", "IPAddress": "192.0.2.7"}
    own |= {"Duration (in seconds)": SECONDS, "RecipientLastName": "Smithson"}
    frame = pd.DataFrame(own).join(CLEAN[ITEMS].map(ENGLISH.__getitem__))
    frame["Q10"], frame["Q11"] = CLEAN["institution"], "a@example.org"
    extra = [[*own, *["How far do you agree?"] * 9, "Your university", "What is your email?"]]
    if legacy:
        frame.columns = ["V1", "V2", "V3", "V4", *frame.columns[4:]]
    else:
        extra.append([f'{{"ImportId":"{column}"}}' for column in frame])
    frame = pd.concat([pd.DataFrame(extra, columns=frame.columns), frame])
    frame.to_csv(path := path / "qualtrics.csv", index=False)
    return path


def legacy_qualtrics(path):
    return qualtrics(path, legacy=True)


def google(path):
    frame = CLEAN[ITEMS].map(ENGLISH.__getitem__).rename(columns="Rate these [{}]".format)
    frame.insert(0, "Timestamp", "2023/08/08 6:07:50 PM GMT+5:30")
    frame["Which university do you attend?"] = CLEAN["institution"]
    frame["Student"] = "Smithson " + CLEAN.index.astype(str)
    frame.to_csv(path := path / "google.csv", index=False)
    return path


def spss(path):
    frame = (6.0 - CLEAN[ITEMS]).assign(school=CLEAN["institution"].str[-1].astype(float))
    labels = dict.fromkeys(ITEMS, {6 - at: ENGLISH[at] for at in range(1, 6)})  # noqa: RUF024
    labels["school"] = {1: "U001", 2: "U002"}
    pyreadstat.write_sav(frame, path := path / "survey.sav", variable_value_labels=labels)
    return path


@pytest.fixture(scope="module")
def clean(job):
    return job("mentality", CLEAN, topics=TOPICS).table("scores.csv")


@pytest.mark.parametrize(
    "export", [wenjuanxing, tencent, qualtrics, legacy_qualtrics, google, spss]
)
def test_an_unedited_export_scores_as_a_clean_file_does(export, job, clean, tmp_path):
    ran = job("mentality", path := export(tmp_path), topics=TOPICS)
    pd.testing.assert_frame_equal(ran.table("scores.csv"), clean)
    timed = export not in (google, spss)
    assert ran.result["province"]["screening"]["speeding"] == (4 if timed else None)
    written = b"".join(file.read_bytes() for file in ran.out.rglob("*.*"))
    written += ran.predict(path).to_csv().encode()
    assert [secret for secret in SECRETS if secret.encode() in written] == []


@pytest.mark.parametrize("column", ["来自IP", "12、您的手机号", "13、您的学号"])
def test_a_personal_column_cannot_name_the_groups(job, tmp_path, column):
    with pytest.raises(InputError, match="personal data"):
        job("mentality", wenjuanxing(tmp_path), topics=TOPICS, by=column)


def test_a_phone_number_typed_as_an_answer_is_not_quoted(job):
    rows = CLEAN.astype(object)
    rows.loc[0, "Q1"] = PHONES[0]
    reason = job("mentality", rows, topics=TOPICS).result["set_aside"]["U001"]
    assert "row 2, column Q1" in reason
    assert PHONES[0] not in reason


@pytest.mark.parametrize(
    ("real", "others"),
    [
        ([0, 1], [[1, 1], [2, 1], [8, 1], [0, 0]]),
        (
            ["IP Address", True],
            [["Survey Preview", True], ["Survey Test", True], ["Spam", True], ["Offline", False]],
        ),
    ],
)
def test_qualtrics_previews_and_unfinished_responses_are_not_scored(
    job, saved, clean, real, others
):
    marks = pd.DataFrame([real] * 60 + others, columns=["Status", "Finished"])
    rows = pd.concat([CLEAN, CLEAN[:4].assign(Q1=1)], ignore_index=True).join(marks)
    ran = job("mentality", rows.assign(ResponseId="R_1"), topics=TOPICS)
    pd.testing.assert_frame_equal(ran.table("scores.csv"), clean)
    assert "spam were left out: 3." in ran.text("report.html")
    assert "Unfinished responses were left out: 1." in ran.text("report.html")
    assert len(ran.predict(saved(rows.assign(ResponseId="R_1")))) == 64


def test_a_question_headed_status_drops_nobody_from_another_platforms_file(saved):
    assert len(open_export(saved(CLEAN.assign(Status=1, Finished=0))).table) == 60


def test_a_real_qualtrics_export(shared):
    path = shared / "data/qualtrics/No_Basis_for_Evaluation.csv"
    # Its author filled it with Qualtrics' generator of test responses.
    assert "tests and spam were left out: 15." in str(open_export(path).left_out[0])
    export = open_export(path, every_row=True)
    answers = read_answers(export.table, ["Q3_1", "Q3_2", "Q3_3", "Q3_4"], Problems())
    assert len(export.table) == 15
    assert export.table.place(0).row == 4
    np.testing.assert_array_equal(answers.values[0], [np.nan, 3, 3, 1])
    assert not {"IPAddress", "RecipientEmail", "LocationLatitude"} & set(export.table.columns)


@pytest.mark.parametrize(("language", "caveat"), [("en", "not validated"), ("zh", "未经效度验证")])
@pytest.mark.parametrize(("kind", "target"), [("quality", "satisfied"), ("mentality", "intends")])
def test_our_questionnaires_come_back_readable(job, tmp_path, language, caveat, kind, target):
    with speaking(language):
        write_questionnaires(tmp_path)
    text = (tmp_path / f"{kind}-questionnaire.{language}.txt").read_text(encoding="utf-8-sig")
    _title, notice, *questions = text.strip().split("\n\n")
    rng, frame = np.random.default_rng(0), pd.DataFrame(index=range(60))
    for header, *choices in map(str.splitlines, questions):
        frame[header.replace(". ", "、", 1)] = rng.choice(choices or ["甲大学"], 60)
    topics = tmp_path / {"quality": "topics.csv", "mentality": "factors.csv"}[kind]
    scores = job(kind, frame, target=target, topics=topics, language=language).table("scores.csv")
    assert caveat in notice
    assert scores[["institution", "respondents"]].to_numpy().tolist() == [["甲大学", 60]]
