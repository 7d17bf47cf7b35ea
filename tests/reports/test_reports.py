import re
import shutil
import zipfile

import docx
import openpyxl
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

import entreval
from entreval.scoring.profile_building import profiles
from entreval_jobs.kinds.evaluate import EvaluateParams
from entreval_jobs.local import run_job
from entreval_jobs.unit import file_stem
from tests.studies import read_rows, write_study

HOSTILE = ["=1+1", "<b>x</b>", "../x", "{=A1}", "http://x.example/&'"]


@pytest.fixture(scope="module", params=["en", "zh"])
def result(request, example, tmp_path_factory):
    out = tmp_path_factory.mktemp("reports")
    run_job(
        "evaluate",
        EvaluateParams(study=example, reports=True, draws=500, language=request.param),
        out,
    )
    return out, request.param


def docx_text(path):
    with zipfile.ZipFile(path) as archive:
        return " ".join(re.findall("<w:t[ >][^<]*", archive.read("word/document.xml").decode()))


def test_each_university_gets_its_own_figures_and_no_others_name(result):
    out, language = result
    rows = read_rows(out / "scores.csv")
    heading = {"en": "Strengths and weaknesses", "zh": "优势与短板"}[language]
    for row in rows:
        stem = out / "reports" / row["institution"]
        for text in (
            stem.with_suffix(".html").read_text(encoding="utf-8"),
            docx_text(stem.with_suffix(".docx")),
        ):
            assert all(part in text for part in (row["name"], row["score"], heading))
            others = [other for other in rows if other is not row]
            assert not [o for o in others if o["name"] in text or o["institution"] in text]
        assert len(docx.Document(stem.with_suffix(".docx")).inline_shapes) == 2


def test_the_workbook_and_the_summary_hold_the_published_scores(result):
    out, language = result
    rows = read_rows(out / "scores.csv")
    sheet = openpyxl.load_workbook(out / "scores.xlsx").worksheets[0]
    assert sheet["D4"].value == {"en": "Score", "zh": "得分"}[language]
    assert [cell.value for cell in sheet["D"][4:]] == [float(row["score"]) for row in rows]
    assert all(row["score"] in docx_text(out / "summary.docx") for row in rows)


@pytest.mark.browser
def test_reports_load_nothing_fit_the_page_and_are_accessible(result, missing):
    out, _language = result
    browser_path = shutil.which("chromium") or missing("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser_path).new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        files = [(out / name).as_uri() for name in ("report.html", "reports/SYN001.html")]
        for file in files:
            page.emulate_media(media="screen")
            page.set_viewport_size({"width": 360, "height": 800})
            page.goto(file)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            assert (requests, errors) == (files[: len(requests)], [])
            violations = Axe().run(page, options={"preload": False}).response["violations"]
            assert [v["id"] for v in violations if v["impact"] in ("serious", "critical")] == []
            page.emulate_media(media="print")
            page.set_viewport_size({"width": 688, "height": 800})  # A4, less its margins
            assert page.evaluate("document.documentElement.scrollWidth") <= 688


def test_hostile_names_stay_text_and_stay_in_the_folder(tmp_path, run):
    rows = "".join(
        f"\n{name},{name},{name},{year},{10 * n},{n}"
        for n, name in enumerate(HOSTILE)
        for year in (2024, 2025)
    )
    scheme = "code,name,worst,best\na,<script>,0,100\nb,=2+2,0,10\nc,</svg><b>,0,10"
    indicators = "institution,name,group,year,a,b,c" + rows.replace("\n", ",1\n")[2:] + ",1"
    study = write_study(tmp_path / "study", "title = '<i>'", scheme=scheme, indicators=indicators)
    run("evaluate", study, "--out", tmp_path / "out", "--reports", "--draws", 10)
    run("forms", study, "--out", tmp_path / "forms")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["forms", "out", "study"]
    assert len(list((tmp_path / "out" / "reports").iterdir())) == 2 * len(HOSTILE)
    for page in (tmp_path / "out").rglob("*.html"):
        assert not re.search("<(b|i|script)>", page.read_text(encoding="utf-8"))
    for name in HOSTILE:
        assert (
            docx.Document(tmp_path / "out" / "reports" / f"{file_stem(name)}.docx")
            .paragraphs[0]
            .text
            == name
        )
    for path in tmp_path.rglob("*.xlsx"):
        cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row]
        assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    assert "'=1+1" in {row["name"] for row in read_rows(tmp_path / "out" / "scores.csv")}


@pytest.mark.parametrize(("count", "shown"), [(5, False), (6, True)])
def test_a_peer_median_is_shown_only_where_it_gives_no_rival_away(tmp_path, count, shown):
    rows = "".join(f"\nU{n},{10.3 * n},1" for n in range(count))
    first = next(
        profiles(entreval.evaluate(write_study(tmp_path, indicators=f"institution,a,b{rows}"), 0))
    )
    assert (first.lines[0].median == 26) is shown
    assert ('"median":null' in first.model_dump_json()) is not shown


def test_a_university_can_work_out_each_score_from_its_report(tmp_path, run):
    scheme, figures = "code,worst,best,per\na,0,0.5,students", "institution,students,a\nU1,200,50"
    run(
        "evaluate",
        write_study(tmp_path / "s", scheme=scheme, indicators=figures),
        "--out",
        tmp_path / "out",
        "--reports",
    )
    report = (tmp_path / "out" / "reports" / "U1.html").read_text(encoding="utf-8")
    assert "50 ÷ 200 = 0.25" in report
    assert "0 → 0.5 (÷ Students enrolled)" in report


def test_a_mean_answer_is_rounded_as_its_score_is(tmp_path):
    # One very good among 32 answers: 100 / 32 = 3.125.
    survey = "institution,s\nU1,5\n" + "U1,1\n" * 31
    study = write_study(
        tmp_path,
        "survey_points = 5",
        scheme="code,worst,best\na,0,10\ns,,",
        indicators="institution,a\nU1,5",
        survey=survey,
    )
    (profile,) = profiles(entreval.evaluate(study, draws=0))
    assert [(line.figure, line.score) for line in profile.lines if line.code == "s"] == [
        (3.13, 3.13)
    ]
