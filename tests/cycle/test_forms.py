import os
import shutil

import openpyxl
import pytest

import entreval
from entreval.study.loading import load_study
from tests.studies import column, refusal, scores, write_study

FIRST_ROW = 5


def fill(form, to, cells, column_letter="E", saved=None):
    """Fill a form in as a spreadsheet would, and drop it into the study."""
    book = openpyxl.load_workbook(form)
    for row, value in enumerate(cells, FIRST_ROW):
        book.active[f"{column_letter}{row}"] = value
    to.parent.mkdir(exist_ok=True)
    book.save(to)
    if saved:
        os.utime(to, (saved, saved))


@pytest.fixture
def study(tmp_path):
    return write_study(
        tmp_path / "study",
        scheme="code,name,unit,definition,worst,best,per\n"
        "a,Mentors,people,Those in post,0,0.1,students\n"
        "b,Attendance,%,,0,100",
        indicators="institution,name,group,year,students,a,b\n"
        "007,First,x,2024,100,1,10\n8,Second,x,2024,100,2,20\n007,First,x,2025\n8,Second,x,2025",
        experts="expert,a,b,value\nE1\nE2",
    )


@pytest.mark.parametrize("language", ["en", "zh"])
def test_filled_forms_become_part_of_the_study(study, tmp_path, run, language):
    forms = tmp_path / "forms"
    run("forms", study, "--out", forms, "--language", language)
    shown = run("check", study).stdout
    assert "Not answered (2): 007, 8" in shown
    assert "Not answered (2): E1, E2" in shown

    fill(forms / "universities" / "007.xlsx", study / "returns" / "any name.xlsx", [200, 10, "90%"])
    choices = [
        cell.value for cell in openpyxl.load_workbook(forms / "experts" / "E1.xlsx")["choices"]["A"]
    ]
    (third,) = (choice for choice in choices if choice.startswith("1:3 "))
    fill(forms / "experts" / "E1.xlsx", study / "returns" / "e.xlsx", [third])
    shown = run("check", study).stdout
    assert "Not answered (1): 8" in shown
    assert "Not answered (1): E2" in shown
    result = entreval.evaluate(study, draws=0)
    assert column(result) == {"007": 0.25 * 50 + 0.75 * 90, "8": 0}
    assert column(result, "name")["007"] == "First"
    assert result.points["source"][0].startswith("returns/any name.xlsx [")
    assert result.points["source"][0].endswith(" E6")


def test_a_form_explains_and_validates_each_figure(study, tmp_path, run):
    run("forms", study, "--out", tmp_path / "forms")
    sheet = openpyxl.load_workbook(tmp_path / "forms" / "universities" / "8.xlsx").active
    assert [cell.value for cell in sheet[6]] == [
        "a",
        "Mentors",
        "people",
        2,
        None,
        "Those in post",
        "8",
        "2025",
    ]
    rules = {str(rule.sqref): rule.formula1 for rule in sheet.data_validations.dataValidation}
    assert rules["E7"] == "AND(ISNUMBER(E7),E7>=0,E7<=100,OR(E7<=0,E7>=1))"
    assert rules["E6"] == "AND(ISNUMBER(E6),E6>=0)"
    assert any("0.8%" in str(cell.value) for cell in sheet["A"])
    assert not sheet["E6"].protection.locked
    expert = openpyxl.load_workbook(tmp_path / "forms" / "experts" / "E1.xlsx").active
    assert expert.data_validations.dataValidation[0].type == "list"
    assert "already there" in run("forms", study, "--out", tmp_path / "forms", status=2).stderr


def test_experts_may_rate_instead(study, tmp_path, run):
    run("forms", study, "--out", tmp_path / "forms", "--ratings", "--expert", "E3")
    fill(tmp_path / "forms" / "experts" / "E3.xlsx", study / "returns" / "e.xlsx", [4, 1], "D")
    assert entreval.evaluate(study, 0, year=2024).weights["global"].tolist() == pytest.approx(
        [0.8, 0.2]
    )


def test_a_new_return_replaces_the_old_one_which_is_kept(study, tmp_path, run):
    run("forms", study, "--out", tmp_path / "forms")
    form = tmp_path / "forms" / "universities" / "8.xlsx"
    fill(form, study / "returns" / "z.xlsx", [100, "about 5", 50], saved=1e9)
    assert "returns/z.xlsx, sheet Return, row 6, column Value (E6): “about 5”" in refusal(study)
    fill(form, study / "returns" / "a.xlsx", [100, 10, None], saved=1e9 + 60)
    archive = shutil.make_archive(tmp_path / "zipped", "zip", study)
    assert scores(study)["8"] == scores(archive)["8"] == 50
    assert "z.xlsx: A newer return, returns/a.xlsx, replaces" in run("check", study).stderr
    assert (study / "returns" / "z.xlsx").exists()


def test_forms_for_a_new_year_start_that_year(study, tmp_path, run):
    run("forms", study, "--out", tmp_path / "forms", "--year", 2026)
    fill(tmp_path / "forms" / "universities" / "8.xlsx", study / "returns" / "8.xlsx", [10, 1, 100])
    assert "Not answered (1): 007" in run("check", study).stdout
    assert scores(study, year=2026) == {"8": 100}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("9,2025,b,1", "9 is not in the table indicators"),
        ("8,2025,a,1\n007,2025,b,1", "one institution and one year"),
        ("8,2025,b,", "Nothing is filled in"),
    ],
)
def test_a_return_from_a_stranger_or_for_two_is_refused(study, rows, message):
    (study / "returns").mkdir()
    (study / "returns" / "r.csv").write_text(f"institution,year,code,value\n{rows}\n")
    assert message in refusal(study)


def test_what_is_no_form_in_the_returns_folder_is_named_and_stops_nothing(study, run):
    (study / "returns").mkdir()
    for name in ("note.txt", "forms.zip"):
        (study / "returns" / name).write_text("see attached")
    notes = run("check", study).stderr
    assert "returns/note.txt: This is no workbook" in notes
    assert "returns/forms.zip: This is no workbook" in notes


def test_a_return_for_next_year_changes_nothing_of_this_years(example, tmp_path, run):
    study = shutil.copytree(example, tmp_path / "study")
    before = entreval.evaluate(study, draws=0).scores
    run("forms", study, "--out", tmp_path / "forms", "--year", 2026)
    fill(
        tmp_path / "forms" / "universities" / "SYN001.xlsx",
        study / "returns" / "a.xlsx",
        [9000, 20],
    )
    assert entreval.evaluate(study, draws=0, year=2025).scores.equals(before)
    early = entreval.evaluate(study, draws=0, year=2026)
    assert early.provisional
    assert "nobody has answered on C11" in early.notes[0]


def returned(folder, name="r.csv", year="2025", saved=None, **figures):
    """A return from institution 8, which alone is worth 50 for `a`."""
    figures = {"students": "100", "a": "5"} | figures
    rows = [f"{code}\t{value}\t8\t{year}" for code, value in figures.items()]
    folder.mkdir(exist_ok=True)
    (folder / name).write_text("\n".join(["code\tvalue\tinstitution\tyear", *rows]))
    if saved:
        os.utime(folder / name, (saved, saved))
    return folder / name


def test_a_return_must_say_whether_a_figure_under_one_is_a_share_or_a_percentage(study):
    returned(study / "returns", b="0.35")
    assert "row 4, column value (B4): 0.35 stands among percentages" in refusal(study, year=2024)
    returned(study / "returns", b="0.4%")
    assert scores(study)["8"] == (50 + 0.4) / 2


def test_a_form_left_as_it_was_filled_in_gives_the_same_small_percentage(study, tmp_path, run):
    table = study / "indicators.csv"
    table.write_text(table.read_text().replace("8,Second,x,2025", "8,Second,x,2025,100,5,0.4"))
    table.write_text(table.read_text().replace("007,First,x,2025", "007,First,x,2025,100,5,30"))
    run("forms", study, "--out", tmp_path / "forms")
    shutil.copytree(tmp_path / "forms" / "universities", study / "returns")
    assert scores(study) == {"007": 40, "8": 25.2}


def test_a_returns_other_cells_say_which_the_decimal_mark_is(study):
    returned(study / "returns", students="1.000", a="50", b="12,5")
    assert scores(study)["8"] == (50 + 12.5) / 2


def test_the_newest_return_counts_although_an_older_one_names_no_year(study):
    for saved, (year, b) in enumerate([("2025", 10), ("", 20), ("2025", 30)], 1):
        returned(study / "returns", f"{saved}.csv", year, 1e9 + saved, b=b)
    assert scores(study)["8"] == (50 + 30) / 2


@pytest.mark.parametrize("name", ["r", "r.txt", "r.xlsx.pdf"])
def test_a_form_that_is_named_outright_is_read_whatever_its_extension(study, tmp_path, name):
    assert scores(load_study(study, returned(tmp_path, name, b=30)))["8"] == 40


def test_a_workbook_named_as_a_zip_is_not_passed_over(study, tmp_path):
    openpyxl.Workbook().save(tmp_path / "r.zip")
    with pytest.raises(entreval.InputError, match=r"r\.zip: This zip holds no form"):
        load_study(study, tmp_path / "r.zip")
