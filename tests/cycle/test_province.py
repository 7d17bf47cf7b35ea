import csv
import html
import json
import shutil
import zipfile

import openpyxl
import pytest

from entreval.synthetic.province import write_example
from entreval_jobs.kinds.province import ProvinceParams
from entreval_jobs.local import run_job
from tests.studies import read_rows, write_rows, write_study

PARTS = ["quality", "mentality", "recommend", "tree", "cluster"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    write_example(folder := tmp_path_factory.mktemp("province") / "study", 3, 80)
    return folder


@pytest.fixture(scope="module")
def out(study):
    run_job("province", ProvinceParams(study=study, draws=100), study.with_name("out"))
    return study.with_name("out")


def only(study, folder, *tables, toml=""):
    """The example with only some of its student tables."""
    others = {"survey", "ratings", "students", "courses"} - set(tables)
    copy = shutil.copytree(
        study, folder, ignore=shutil.ignore_patterns(*(f"{n}.csv" for n in others))
    )
    (copy / "study.toml").write_text(toml)
    return copy


def test_every_job_runs_and_the_grades_are_those_of_evaluate_alone(study, out, tmp_path, run):
    result = json.loads((out / "result.json").read_bytes())
    assert (result["kind"], list(result["parts"])) == ("province", PARTS)
    assert all((out / part / "report.html").is_file() for part in PARTS)
    assert "ratings.csv" in result["inputs"]["study"]
    run("evaluate", study, "--out", tmp_path / "e", "--draws", 100)
    assert (out / "scores.csv").read_bytes() == (tmp_path / "e" / "scores.csv").read_bytes()
    run(
        "quality",
        study / "survey.csv",
        "--target",
        "satisfied",
        "--topics",
        study / "topics.csv",
        "--out",
        tmp_path / "q",
    )
    assert (out / "quality" / "scores.csv").read_bytes() == (
        tmp_path / "q" / "scores.csv"
    ).read_bytes()


def test_a_universitys_report_has_its_own_survey_findings(out):
    own = json.loads((out / "quality" / "universities" / "SYN002" / "findings.json").read_bytes())
    report = (out / "reports" / "SYN002.html").read_text(encoding="utf-8")
    assert f"{own['scores'][0]['score']:.2f}" in report
    assert "entrepreneurial mentality" in report
    assert "SYN001" not in report
    assert "Course recommendations" in (out / "report.html").read_text(encoding="utf-8")


def test_an_edition_of_it_identifies_no_student(out, tmp_path, run):
    assert b"SYN-S" in (out / "recommend" / "recommendations.csv").read_bytes()
    run("publish", out, "--out", tmp_path / "edition")
    for path in filter(lambda path: path.is_file(), (tmp_path / "edition").rglob("*")):
        content = path.read_bytes()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                content = b"".join(map(archive.read, archive.namelist()))
        assert b"SYN-S" not in content, path


def test_bad_student_data_sets_a_job_or_a_university_aside_and_grading_goes_on(
    study, tmp_path, run
):
    folder = only(study, tmp_path / "s", "survey", "ratings", toml="[quality]\ntarget = 'none'")
    ratings = read_rows(folder / "ratings.csv")
    ratings[0]["rating"] = "#REF!"
    write_rows(folder / "ratings.csv", ratings)
    run("province", folder, "--out", tmp_path / "out", "--no-reports", "--draws", 0, status=3)
    result = json.loads((tmp_path / "out" / "result.json").read_bytes())
    assert list(result["set_aside"]) == ["quality", "recommend: SYN001"]
    assert "ratings.csv, row 2" in result["set_aside"]["recommend: SYN001"]
    assert (tmp_path / "out" / "mentality" / "universities" / "SYN001" / "report.html").is_file()
    assert len(read_rows(tmp_path / "out" / "scores.csv")) == 3


def test_a_workbook_is_a_whole_study_too(study, tmp_path, run):
    book = openpyxl.Workbook()
    for path in [*write_study(tmp_path / "s").iterdir(), study / "students.csv"]:
        sheet = book.create_sheet(path.stem)
        for row in csv.reader(path.read_text(encoding="utf-8-sig").splitlines()):
            sheet.append(row)
    book.save(tmp_path / "study.xlsx")
    run("province", tmp_path / "study.xlsx", "--out", tmp_path / "out", "--no-reports")
    assert len(read_rows(tmp_path / "out" / "cluster" / "clusters.csv")) == 240


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[quality]\ntarget = 'x'", "[quality] needs the table survey"),
        ("[cluster]\nclusers = 3", "[cluster] clusers"),
        ("[cluster]\ntable = '/etc/hostname'", "needs the table /etc/hostname"),
    ],
)
def test_a_wrong_setting_for_a_job_is_refused_before_anything_runs(tmp_path, run, toml, message):
    study = write_study(tmp_path / "s", toml, students="student,age\ns1,20")
    assert message in run("province", study, "--out", tmp_path / "out", status=2).stderr


def test_survey_findings_under_a_name_that_two_universities_share_go_to_neither(
    study, tmp_path, run
):
    folder = write_study(
        tmp_path / "s",
        "[quality]\ntarget = 'satisfied'",
        indicators="institution,name,a,b\nU1,SYN001,1,1\nU2,SYN001,2,2\nU3,SYN003,3,3",
    )
    kept = ("institution", "satisfied", *(f"X{n}" for n in range(1, 18)))
    write_rows(
        folder / "survey.csv",
        [{c: row[c] for c in kept} for row in read_rows(study / "survey.csv")],
    )
    run("province", folder, "--out", tmp_path / "out", "--draws", 0)
    reports = [(tmp_path / "out" / "reports" / f"U{n}.html").read_text("utf-8") for n in (1, 2, 3)]
    assert ["view of quality" in report for report in reports] == [False, False, True]


@pytest.fixture
def numbered(study, tmp_path):
    """A study whose survey has numbered questions, and six respondents at U3."""
    rows = read_rows(study / "survey.csv")[:166]

    def write(toml, answer=lambda value: value):
        folder = write_study(
            tmp_path / "s",
            toml,
            indicators="institution,a,b\nU1,1,1\nU2,2,2\nU3,3,3",
            topics="item,topic\n1,A\n2,A\n3,B",
        )
        questions = [
            {"institution": f"U{at // 80 + 1}"}
            | {f"{n}、问题{n}": answer(row[f"X{n}"]) for n in (1, 2, 3, 4)}
            | {"8、是否满意": row["satisfied"]}
            for at, row in enumerate(rows)
        ]
        write_rows(folder / "survey.csv", questions)
        return folder

    return write


def test_the_studys_way_of_reading_the_survey_reaches_its_jobs(numbered, tmp_path, run):
    toml = """
        survey_points = 7
        reversed_items = ["2", "4"]
        labels = {meh = 2}
        quality = {target = "8"}
        tree = {target = "8", ignore = "4"}
    """
    folder = numbered(toml, lambda value: {"2": "meh"}.get(value, value))
    run("province", folder, "--out", out := tmp_path / "out", "--draws", 0, "--no-reports")
    quality, tree = (json.loads((out / p / "result.json").read_bytes()) for p in PARTS[::3])
    reading = " ".join(quality["province"]["reading"])
    for words in ("from 1 to 7", "meh = 2", "Reversed on request: 2、问题2."):
        assert words in reading
    assert (quality["province"]["respondents"], tree["rows"]) == (160, 160)
    report = (out / "report.html").read_text(encoding="utf-8")
    assert "The outcome: In 8、是否满意" in report
    assert "The outcome: 8、是否满意" in report
    assert "may need [quality] reverse" in report


def test_the_provinces_report_shows_the_widest_rules(out):
    rules = json.loads((out / "tree" / "result.json").read_bytes())["rules"]
    report = html.unescape((out / "report.html").read_text(encoding="utf-8"))
    assert f">{max(rules, key=lambda rule: rule['rows'] or 0)['if']}<" in report
    assert not any(f">{rule['if']}<" in report for rule in rules if not rule["rows"])


def test_a_jobs_advice_names_the_studys_settings(numbered, tmp_path, run):
    folder = numbered("[quality]\ntarget = '8'", lambda value: {"2": "meh"}.get(value, value))
    run("province", folder, "--out", tmp_path / "out", "--draws", 0, "--no-reports", status=3)
    reason = json.loads((tmp_path / "out" / "result.json").read_bytes())["set_aside"]["quality"]
    assert '[quality] label = ["meh=N"]' in reason
    assert "--" not in reason


def test_a_university_under_its_code_and_its_name_is_one(example, run, tmp_path):
    study = shutil.copytree(example, tmp_path / "study")
    for unused in ("ratings", "students", "courses"):
        (study / f"{unused}.csv").unlink()
    name = read_rows(study / "indicators.csv")[0]["name"]
    rows = read_rows(study / "survey.csv")
    own = [row for row in rows if row["institution"] == "SYN001"]
    for row in own[:30]:
        row["institution"] = name
    write_rows(study / "survey.csv", rows)
    choice = {"student": own[0]["student"], "choice": "deleted", "institution": "SYN001"}
    write_rows(tmp_path / "choices.csv", [choice])
    options = ["--no-reports", "--draws", 0, "--choices", tmp_path / "choices.csv"]
    run("province", study, "--out", tmp_path / "out", *options)
    kept = read_rows(tmp_path / "out" / "quality" / "respondents.csv")
    found = {row["student"] for row in kept if row["institution"] in ("SYN001", name)}
    assert found == {row["student"] for row in own[1:]}
    assert name not in {row["institution"] for row in kept}
