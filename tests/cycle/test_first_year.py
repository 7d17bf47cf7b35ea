"""A first year, in which the tables arrive one by one."""

import docx
import openpyxl
import pytest

import entreval
from entreval.language import speaking
from entreval.study.loading import load_study
from entreval.study.template import standard_scheme
from entreval_jobs.reports.document import Report, Table
from entreval_jobs.reports.docx import write_docx
from tests.studies import read_rows, refusal, scores, write_study
from tests.study.test_sources import as_workbook

FIGURES = "institution,name,a\nU1,甲大学,50\nU2,乙大学,80"
SURVEY = "institution,3、满意度\nU1,5\nU2,1"


def scheme(judged="judged", surveyed="surveyed"):
    return f"code,worst,best,source\na,0,100,\nj,,,{judged}\ns,,,{surveyed}"


@pytest.mark.parametrize("words", [("专家评审", "问卷调查"), ("Reviews", "survey")])
@pytest.mark.parametrize("figures", [FIGURES, "institution,a,j,s\nU1,50\nU2,80"])
def test_reviews_and_a_survey_that_are_yet_to_come_are_awaited(tmp_path, run, words, figures):
    study = write_study(tmp_path, scheme=scheme(*words), indicators=figures)
    assert load_study(study).origins == ["measured", "judged", "surveyed"]
    assert "Awaiting reviews or the survey (2): j, s" in run("check", study).stdout
    result = entreval.evaluate(study, draws=20)
    assert result.provisional
    assert "nobody has answered on j, s" in result.notes[0]
    assert not any("entreval goalposts" in note for note in result.notes)


def test_an_unknown_table_is_refused(tmp_path):
    study = write_study(tmp_path, "[tables]\nreview = 'x.csv'", scheme=scheme(), indicators=FIGURES)
    assert "review, which is no table of a study. Did you mean “reviews”?" in refusal(study)


@pytest.mark.parametrize("word", ["judgd", "教务处"])
def test_an_unknown_source_is_a_remark_and_is_named(tmp_path, run, word):
    figures = "institution,a,j\nU1,1,2"
    study = write_study(tmp_path / "study", scheme=scheme(word), indicators=figures)
    said = run("forms", study, "--out", tmp_path / "forms").stderr
    assert f"(D3): “{word}” is not one of: measured, judged, surveyed." in said
    assert "填报, 专家评审, 问卷调查" in run("check", study, "--language", "zh").stderr


def test_figures_that_stand_in_for_reviews_are_named(tmp_path, run):
    study = write_study(tmp_path, scheme=scheme(), indicators="institution,a,j\nU1,1,2")
    assert "source for j is the table reviews" in run("check", study).stderr


def test_reviews_may_be_headed_by_names_and_a_missing_header_is_asked_for_in_chinese(tmp_path):
    tables = {"scheme": "code,name\nj,教学", "indicators": FIGURES}
    rows = ",指标名称,等级\n甲大学,教学,优秀\n乙大学,教学,一般"
    assert scores(write_study(tmp_path, **tables, reviews=f"学校名称{rows}")) == {
        "U1": 100,
        "U2": 50,
    }
    with speaking("zh"):
        message = refusal(write_study(tmp_path, **tables, reviews=f"对象{rows}"))
    assert "“院校代码”或“institution”" in message


def test_a_survey_that_scores_nothing_says_how_to_match_it(tmp_path, run):
    study = write_study(tmp_path / "s", scheme=scheme(), indicators=FIGURES, survey=SURVEY)
    assert '"s" = "3"' in run("check", study).stderr
    (study / "study.toml").write_text('[columns]\n"s" = "3"')
    assert "(1): j\n" in run("check", study).stdout
    assert scores(study) == {"U1": 50, "U2": 26.67}
    plain = write_study(tmp_path / "plain", survey=SURVEY)
    assert "adds nothing to the scores" in run("check", plain).stderr


def test_the_source_of_answers_names_their_file(tmp_path):
    study = write_study(tmp_path, scheme="code\nj", indicators=FIGURES)
    book = openpyxl.Workbook()
    for row in (["institution", "code", "grade"], ["U1", "j", "good"], ["U1", "j", "poor"]):
        book.active.append(row)
    book.save(study / "专家评审.xlsx")
    assert entreval.evaluate(study, 0).points["source"][0] == "专家评审.xlsx [Sheet], 2 answers"


def test_goalposts_go_into_a_workbook_as_numbers(tmp_path, run):
    rows = "code,weight,direction,worst,best\na,3,,0,\nb,1,target,5,4..6\nc,1,,0%,50%"
    book = as_workbook(
        tmp_path / "one.xlsx",
        scheme=rows,
        indicators="institution,a,b,c\nU1,7,5,20",
    )
    assert "on the sheet scheme" in run("goalposts", book, "--out", book, status=2).stderr
    run("goalposts", book, "--out", tmp_path / "new.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "new.xlsx").active.values)[1:] == [
        ("a", 3, None, 0, 14),
        ("b", 1, "target", 5, "4..6"),
        ("c", 1, None, "0%", "50%"),
    ]


def test_a_chinese_study_starts_in_chinese_and_means_the_same(tmp_path, run):
    run("init", tmp_path / "s", "--language", "zh")
    rows = read_rows(tmp_path / "s" / "scheme.csv")
    assert not any(header.isascii() for header in rows[0])
    assert [rows[2][name] for name in ("名称", "方向", "数据来源")] == [
        "政府支持政策",
        "正向",
        "专家评审",
    ]
    (tmp_path / "s" / "indicators.csv").write_text("institution,name\nU1,First")
    leaves = load_study(tmp_path / "s", complete=False).scheme.leaves
    assert [(n.code, n.source, n.direction, n.is_percentage) for n in leaves] == [
        (n.code, n.source, n.direction, n.is_percentage) for n in standard_scheme().leaves
    ]


@pytest.mark.parametrize("start", [b"Rar!\x1a\x07\x01\x00", b"7z\xbc\xaf\x27\x1c\x00\x04"])
def test_a_rar_or_7z_archive_is_called_so(tmp_path, start):
    (tmp_path / "packed").write_bytes(start)
    assert "RAR or 7z" in refusal(tmp_path / "packed")
    with pytest.raises(entreval.InputError, match="RAR or 7z"):
        entreval.read_table(tmp_path / "packed")


def test_long_text_in_a_word_table_leaves_room_for_its_numbers(tmp_path):
    text = "word " * 20
    table = Table(list("abcdef"), [[text, text, "100.00", text, text, text]], dense=True)
    with speaking("zh"):
        write_docx(Report("Title", "", [table]), tmp_path / "r.docx")
    document = docx.Document(str(tmp_path / "r.docx"))
    assert document.styles["Normal"].element.xpath(".//w:lang/@w:val") == ["en-GB"]
    width = document.tables[0].columns[2].width.pt
    # Arial's digits are 0.556 em wide and its full stop 0.278; the margins take 8 points.
    assert width > 7.5 * (5 * 0.556 + 0.278) + 8


def test_equal_weights_are_not_published_in_place_of_a_silent_panels(tmp_path, run):
    tables = {"scheme": "code,worst,best\na,0,10\nb,0,10", "indicators": "institution,a,b\nU1,2,8"}
    for name, judgment, status in (("silent", "", 2), ("answered", "3", 0)):
        experts = f"expert,a,b,value\nE1,a,b,{judgment}\nE2,,,"
        study = write_study(tmp_path / name, experts=experts, **tables)
        run("evaluate", study, "--draws", 0, "--out", tmp_path / "draft")
        said = run("publish", tmp_path / "draft", "--out", study / "edition", status=status)
        assert ("No expert has answered" in said.stderr) == bool(status)


def test_thousands_marked_with_a_point_in_a_form_are_not_read_as_units(tmp_path, run):
    study = write_study(
        tmp_path / "study",
        scheme="code,worst,best\na,0,50000\nb,0,100",
        indicators="institution,a,b\nU1,,",
    )
    run("forms", study, "--out", study / "returns")
    book = openpyxl.load_workbook(form := study / "returns" / "universities" / "U1.xlsx")
    cells = [row[4] for row in book.active.iter_rows() if row[0].value in ("a", "b")]
    cells[0].value, cells[1].value = "20.000", 36
    book.save(form)
    assert "“20.000” may mean 20 or 20000" in refusal(study)
    cells[0].value = 20.125
    book.save(form)
    assert entreval.evaluate(study, draws=0).points["figure"].tolist() == [20.125, 36]
