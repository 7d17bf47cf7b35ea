import csv
import inspect
import shutil
import zipfile

import openpyxl
import pytest

import entreval
from entreval.study.source import is_study
from entreval.tables import limits
from tests.studies import INDICATORS, SCHEME, column, refusal, scores, write_study

EXPECTED = {"U1": 50, "U2": 56, "U3": 100}


def as_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for row in csv.reader(inspect.cleandoc(text).splitlines()):
            sheet.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.save(path)
    return path


def test_a_folder_a_zip_and_a_workbook_are_the_same_study(tmp_path):
    folder = write_study(tmp_path / "outer" / "study")
    (folder / "~$scheme.xlsx").write_bytes(b"lock")
    archive = shutil.make_archive(tmp_path / "study", "zip", tmp_path / "outer")
    (tmp_path / "holder").mkdir()
    book = as_workbook(tmp_path / "holder" / "s.xlsx", 指标体系=SCHEME, Indicators=INDICATORS)
    for study in (folder, archive, book, book.parent):
        assert scores(study) == EXPECTED
    assert is_study(book)
    assert not is_study(folder / "scheme.csv")


def test_a_workbook_has_its_settings_on_a_sheet(tmp_path):
    settings = 'setting,value\ntitle,2025\ncutoffs,"90, 55, 30, 10"\ncolumns.a,Staff'
    indicators = INDICATORS.replace(",a,", ",Staff,")
    book = as_workbook(tmp_path / "s.xlsx", scheme=SCHEME, indicators=indicators, settings=settings)
    assert column(entreval.evaluate(book, 0), "grade")["U2"] == "good"


def test_a_zip_from_chinese_windows_is_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "s.zip", "w") as archive:
        archive.writestr("AAAAAAAA.csv", inspect.cleandoc(SCHEME))
        archive.writestr("BBBBBBBB.csv", inspect.cleandoc(INDICATORS))
    packed = (tmp_path / "s.zip").read_bytes().replace(b"AAAAAAAA", "指标体系".encode("gbk"))
    (tmp_path / "s.zip").write_bytes(packed.replace(b"BBBBBBBB", "指标数据".encode("gbk")))
    assert scores(tmp_path / "s.zip") == EXPECTED


def test_a_zip_is_bounded_and_writes_nothing_outside(tmp_path, monkeypatch):
    def zipped(name, content=b"x"):
        with zipfile.ZipFile(tmp_path / "s.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, content)
        return tmp_path / "s.zip"

    assert "no table scheme" in refusal(zipped(f"../..{tmp_path}/escaped.csv"))
    assert not (tmp_path / "escaped.csv").exists()
    assert "Too many levels" in refusal(zipped("d/" * 20 + "scheme.csv"))
    monkeypatch.setattr(limits, "ZIP_BYTES", limits.MEGABYTE)
    assert "limit is 1 MB" in refusal(zipped("scheme.csv", b"0" * 3 * limits.MEGABYTE))
    (tmp_path / "s.zip").write_bytes(b"PK\x03\x04 cut short")
    assert "damaged" in refusal(tmp_path / "s.zip")


def test_a_table_that_is_there_twice_or_nearly_named_stops_the_run(tmp_path):
    study = write_study(tmp_path, **{"experts (1)": "expert,a,b,value\nE1,a,b,3"})
    assert "experts (1).csv: This looks like the table experts" in refusal(study)
    (study / "experts (1).csv").unlink()
    shutil.copy(study / "scheme.csv", study / "Scheme.tsv")
    assert "scheme is there twice" in refusal(study)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("titel = 'x'", "no setting titel. Did you mean “title”?"),
        ("title = “x”", "straight quotes"),
        ("cutoffs = [10, 20, 30, 40]", "highest first"),
        ("operator = 'max'", "min-max"),
        ("[columns]\nweighting = 'entropy'", "Move the setting weighting above [columns]"),
        ("[columns]\ngroup = 'Region'", "No column is headed “Region”"),
        ("[columns]\ngrup = 'Region'", "Did you mean “group”?"),
        ("[tables]\nindicators = 'figures.csv'", "figures.csv, which is not in the study"),
        ("exclude_experts = ['E9']", "No expert is called E9"),
        ("x = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[:20],
)
def test_a_setting_that_would_be_ignored_is_refused(tmp_path, toml, message):
    assert message in refusal(write_study(tmp_path, toml))


@pytest.mark.parametrize(
    "indicators",
    [
        "Institution ,B,notes, A\nU1,5,x,50\nU2,2,,80\nU3,10,,100",
        "学校名称,Alpha,beta\nU1,50,5\nU2,80,2\nU3,100,10",
        "institution,a (%),b Firms\nU1,50%,5\nU2,80%,2\nU3,100%,10",
        "institution,Input,\n,a,b\nU1,50,5\nU2,80,2\nU3,100,10",
        "institution,code,value\nU1,a,50\nU2,A,80\nU3,a,100\nU1,b,5\nU2,b,2\nU3,b,10\nU3,other,x",
    ],
)
def test_figures_are_found_however_they_are_headed(tmp_path, indicators):
    assert scores(write_study(tmp_path, indicators=indicators)) == EXPECTED


def test_codes_that_only_look_alike_are_different_institutions(tmp_path):
    study = write_study(
        tmp_path, indicators="institution,a,b\n007,0,0\n07,50,5\nNA,100,10\nNone,10,1"
    )
    assert scores(study) == {"007": 0, "07": 50, "NA": 100, "None": 10}


def test_a_code_is_one_institution_as_a_number_and_as_text(tmp_path):
    book = openpyxl.Workbook()
    sheets = {
        "scheme": [["code", "worst", "best"], ["a", 0, 100], ["j"]],
        "indicators": [["institution", "a"], [4132010284, 50]],
        "reviews": [
            ["institution", "code", "reviewer", "grade"],
            ["4132010284", "j", "R", "very good"],
        ],
    }
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "s.xlsx")
    assert scores(tmp_path / "s.xlsx") == {"4132010284": 75}


def test_every_problem_is_reported_at_once(tmp_path):
    study = write_study(
        tmp_path,
        scheme="code,worst,best\na,0,100\nb,5,5\nj",
        indicators="institution,group,a,b\nU1,x,about 30,5\nU2,x,#DIV/0!,2\nU1,x,1,1\nU3,,1,1",
        experts="expert,a,b,value\nE1,a,c,3\nE1,a,b,12",
        reviews="institution,code,reviewer,grade\nU9,j,R,good\nU2,j,R,splendid",
    )
    message = refusal(study)
    for part in (
        "b has the same worst and best",
        "row 2, column a (C2): “about 30” is not a number",
        "(C3): The cell holds the spreadsheet error #DIV/0!",
        "row 4: U1 is also on row 2",
        "U3 has no group",
        "“c” is not a code",
        "from 1/9 to 9, not 12",
        "U9 is not in the table indicators",
        "“splendid”",
    ):
        assert part in message


YEARS = """
    institution,year,a,b
    U1,2023/24,10,1
    U2,2023-24,20,2
    U3,2023-2024学年,30,3
    U1,2024/25,50,5
    U2,2024/25,60,6
"""


def test_the_latest_year_is_graded_unless_another_is_named(tmp_path):
    study = write_study(tmp_path, indicators=YEARS)
    result = entreval.evaluate(study, draws=0)
    assert column(result) == {"U1": 50, "U2": 60}
    assert [flag.institution for flag in result.flags if flag.kind == "no return"] == ["U3"]
    assert scores(study, year=2023) == {"U1": 10, "U2": 20, "U3": 30}
    assert "Its years: 2023/24, 2024/25" in refusal(study, year=2020)


def test_a_mistyped_year_does_not_become_the_year_that_is_graded(tmp_path):
    study = write_study(tmp_path, indicators=YEARS + "    U3,2024,1,1\n    U4,2052,1,1")
    assert "such as U4, have figures for 2052" in refusal(study)


def test_a_group_is_one_group_however_it_is_typed(tmp_path):
    rows = "U1,Applied,1,1\nU2,applied ,2,2\nU3,Applied.,3,3\nU4,Applied,4,4\nU5,Aplied,0,0"
    result = entreval.evaluate(
        write_study(tmp_path, indicators=f"institution,group,a,b\n{rows}"), 0
    )
    assert column(result, "rank") == {"U1": 4, "U2": 3, "U3": 2, "U4": 1, "U5": 1}
    assert any("ranks first: Aplied" in note for note in result.notes)


def test_settings_copied_from_a_web_page_are_read(tmp_path):
    write_study(tmp_path)
    (tmp_path / "study.toml").write_bytes("title\u00a0= '评价'\rdraws = 7\r".encode("utf-16"))
    result = entreval.evaluate(tmp_path)
    assert (result.card.study.settings.title, result.uncertainty.draws) == ("评价", 7)


def test_totals_are_never_ranked_wherever_they_stand(tmp_path):
    rows = "全省,9,9\n甲大学,80,6\n本科院校小计,1,1\n乙大学,40,2\n小计,1,1\n"
    rows += "Province total,5,5\n全省平均,5,3"
    result = entreval.evaluate(write_study(tmp_path, indicators=f"学校名称,a,b\n{rows}"), draws=0)
    assert column(result, "rank") == {"甲大学": 1, "乙大学": 2}
    assert sorted(notice.place.row for notice in result.card.study.notices) == [2, 4, 6, 7, 8]


def test_headers_match_without_their_brackets_and_unread_columns_are_named(tmp_path):
    scheme = "代码,名称,权重（%）,指标属性,备注\nA,课程（50%）,80,正向,x\nB,师生比,20,逆向,"
    indicators = (
        "学校,办学层次,地区,课程（门）,师生比\n甲,本科,东,9,1\n乙,本科,西,1,9\n丙,高职,东,5,5"
    )
    result = entreval.evaluate(write_study(tmp_path, scheme=scheme, indicators=indicators), draws=0)
    assert column(result) == {"甲": 100, "乙": 0, "丙": 50}
    assert result.weights["global"].tolist() == [0.8, 0.2]
    assert [notice.message[-3:] for notice in result.card.study.notices] == ["备注.", "地区."]


def test_two_columns_for_one_indicator_and_two_cases_of_one_code_are_refused(tmp_path):
    message = refusal(
        write_study(tmp_path, indicators="institution,a 上年,a 本年,b\nU5,1,2,3\nu5,1,2,3")
    )
    assert "These begin so: a 上年, a 本年" in message
    assert "row 3: “U5” and “u5” differ only in letter case" in message


def test_a_note_beside_the_studys_folder_in_a_zip_is_passed_over(tmp_path):
    write_study(tmp_path / "outer" / "study")
    (tmp_path / "outer" / "说明.txt").write_text("A note")
    assert scores(shutil.make_archive(tmp_path / "s", "zip", tmp_path / "outer")) == EXPECTED


def test_another_kind_of_archive_is_told_what_a_study_is(tmp_path):
    (tmp_path / "s.rar").write_bytes(b"Rar!")
    assert "unpack any other archive" in refusal(tmp_path / "s.rar")


@pytest.mark.parametrize("figure", ["1e308", "1e-320"])
def test_a_figure_that_would_overflow_is_refused_by_its_cell(tmp_path, figure):
    study = write_study(tmp_path, indicators=f"institution,a,b\nU1,{figure},5")
    assert "(B2): A number must be 0, or lie between" in refusal(study)


def test_a_surveys_unfinished_responses_are_left_out_and_counted(tmp_path):
    def study(*rows):
        survey = "\n".join(["ResponseId,StartDate,Finished,institution,b", *rows])
        return write_study(tmp_path, indicators="institution,a\nU1,50", survey=survey)

    result = entreval.evaluate(study("R_1,2025-01-01,True,U1,5", "R_2,2025-01-01,False,U1,1"), 0)
    assert result.scores["score"].tolist() == [0.6 * 50 + 0.4 * 100]
    assert [notice.place.row for notice in result.card.study.notices if notice.place.row] == [3]
    assert "no rows" in refusal(study("R_2,2025-01-01,False,U1,1"))
