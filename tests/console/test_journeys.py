"""The admin's, the analyst's and the university's journeys, in Chromium against a real server."""

import os
import re
import shutil
import signal
import zipfile
from datetime import datetime, timedelta
from io import BytesIO

import pytest
from playwright.sync_api import sync_playwright

from tests.console.browsing import Person
from tests.console.sites import INDICATORS, STUDY, filled_form
from tests.service.servers import embedded
from tests.service.trace import Trace

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def browser(missing):
    names = ("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        found = map(shutil.which, (*names, playwright.chromium.executable_path))
        if (program := next(filter(None, found), None)) is None:
            missing("no Chromium was found: install it, or run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def server(browser):
    with embedded(ENTREVAL_LEASE_SECONDS="60") as server:
        yield server


@pytest.fixture
def arrive(browser):
    people = []

    def arrive(server, token, **options):
        people.append(Person(browser, server.url, **options))
        return people[-1].sign_in(token)

    yield arrive
    for person in people:
        person.context.close()


def encoded(tables):
    return {name: text.encode() for name, text in tables.items()}


def own_rows(folder, name):
    header, *rows = (folder / name).read_bytes().splitlines(keepends=True)
    return {name: header + b"".join(row for row in rows if row.startswith(b"SYN001"))}


def test_an_admin_loads_the_example_gives_access_and_takes_it_away(arrive):
    with embedded(ENTREVAL_LEASE_SECONDS="60") as server:
        api = server.client("admin")
        admin = arrive(server, api.token)
        admin.sees("This installation holds no data yet")
        admin.press("Load the example province")
        [training] = api.items("/jobs", kind="province")
        api.post(f"/jobs/{training['id']}/cancel")  # it would only slow the rest down
        admin.sees(re.compile(r"Institutions\s+30"))
        admin.menu("Home")
        admin.sees("Synthetic data")
        admin.menu("Access")
        admin.field("Role").select_option("University")
        admin.field("Institution codes").fill("SYN001\nSYN002")
        admin.press("Create the token")
        admin.sees("It is never shown again")
        university = arrive(server, admin.main.locator("code").first.inner_text())
        university.sees("SYN001")
        admin.menu("Access")
        admin.confirm("Revoke SYN001")
        admin.sees("its sessions have ended")
        university.menu("Data")
        university.sees("Access token")
        admin.menu("Audit trail")
        admin.sees("Revoked access")
        admin.menu("Operations")
        admin.sees("default@")
        admin.follow("中文", admin.page.locator("header"))
        admin.sees("最近的失败")
        admin.press("退出登录", admin.page.locator("header"))
        admin.sees("您已退出登录")


def evaluate(analyst, indicators):
    analyst.upload(encoded(STUDY | {"indicators.csv": indicators}))
    analyst.follow("Evaluation")
    analyst.field("Draws").fill("200")
    analyst.press("Start the job")
    analyst.waits_for("This run is a draft")


def test_an_analyst_evaluates_answers_an_appeal_and_publishes(server, arrive):
    api = server.client()
    analyst = arrive(server, api.token, timezone_id="Asia/Shanghai")
    analyst.menu("Data")
    two = [{"name": name, "mimeType": "text/csv", "buffer": b""} for name in ("a.csv", "b.csv")]
    assert "(optional)" in analyst.main.inner_text()
    analyst.main.locator("input[type=file]").set_input_files(two)
    assert "(optional)" not in analyst.main.inner_text()
    analyst.field("Label").fill("Engineering")
    analyst.upload(encoded(STUDY | {"indicators.csv": INDICATORS.replace("6,3,", "6,three,")}))
    analyst.sees(re.compile(r"indicators.csv\s+F3\s+T2\s+“three” is not a number"), refused=True)
    evaluate(analyst, INDICATORS)
    analyst.sees("Highest scores")
    analyst.follow("The whole ranking")
    analyst.field("Peer group").select_option("Research")
    analyst.press("Filter")
    analyst.follow("Results")
    analyst.sees("Sensitivity range of rank")
    assert analyst.main.locator("tbody a").all_inner_texts() == ["South", "North"]
    analyst.follow("South")
    analyst.follow("Teaching")
    analyst.sees("37.50")
    analyst.follow("Courses")
    analyst.sees("indicators.csv F3")

    analyst.menu("Data")
    analyst.follow("Engineering")
    analyst.follow("Upload a new version")
    evaluate(analyst, INDICATORS.replace("6,3,", "6,7,"))
    analyst.follow("Compare")
    started = datetime.fromisoformat(api.items("/jobs", kind="evaluate")[0]["created_at"])
    offered = analyst.field("The later run").locator(":checked").text_content()
    assert offered == f"{started + timedelta(hours=8):%Y-%m-%d %H:%M:%S} · Engineering · version 2"
    analyst.press("Compare")
    analyst.sees(re.compile(r"U2\s+62.50\s+72.50\s+\+10.00"))
    analyst.menu("Jobs")
    analyst.sees("Engineering · version 2")
    assert analyst.main.locator("time").first.inner_text() == offered[:16]
    analyst.follow("Evaluation")
    analyst.follow("Downloads")
    analyst.sees("scores.xlsx")
    assert "U2,South,Research,72.50" in analyst.download("scores.csv").decode()
    analyst.follow("Summary")
    analyst.follow("Publish")
    analyst.sees("cannot be changed or withdrawn")
    analyst.press("Publish")
    analyst.press("Verify it")
    analyst.sees("all 4 scores replay")
    analyst.follow("Open the report")
    assert "South" in analyst.main.inner_text()
    assert analyst.errors == []


def test_an_analyst_schedules_a_job_and_reads_a_tree(server, arrive, small_province):
    analyst = arrive(server, server.client().token)
    analyst.menu("Data")
    analyst.upload({"survey.csv": (small_province / "survey.csv").read_bytes()})
    analyst.sees("The file passed its check")
    analyst.follow("Decision tree")
    analyst.field("Outcome column").select_option("satisfied")
    analyst.main.get_by_text("More options").click()
    analyst.sees("Columns to leave out")
    analyst.press("Start the job")
    analyst.follow("Tree and rules")
    analyst.sees(re.compile("What predicts satisfied.*no rule applies", re.DOTALL))

    analyst.menu("Schedules")
    analyst.follow("New schedule")
    analyst.sees("Kind of job")
    analyst.follow("Mentality survey")
    analyst.field("Survey").select_option(label="survey.csv")
    analyst.sees("Upload other data")
    analyst.press("Continue")
    analyst.field("Days").select_option(label="The first day of each year")
    analyst.press("Save the schedule")
    analyst.sees("-01-01 06:00")
    analyst.press("Pause")
    analyst.waits_for("Paused")
    analyst.confirm("Delete")
    analyst.sees("Nothing is scheduled")


def test_a_job_is_followed_by_university_and_retried_and_another_cancelled(
    server, arrive, tmp_path
):
    api, trace = server.client(), Trace(tmp_path / "trace")
    trace.set("hold-0", "hold-1")
    analyst = arrive(server, api.token)
    analyst.page.goto(f"/jobs/{api.submit(trace=trace)['id']}")
    # Once a unit has proved quick, the next are claimed together, and U2 would wait behind U1.
    trace.process_of(1)
    trace.clear("hold-0")
    analyst.sees(re.compile(r"U1\s+◐ Running\s+U0\s+✓ Finished\s+U2\s+✓ Finished"))
    trace.set("kill-1")
    os.kill(trace.process_of(1), signal.SIGKILL)
    analyst.sees("A retry runs only the units that they held")
    trace.clear("hold-1", "kill-1")
    analyst.press("Retry")
    analyst.waits_for("Total 5")
    assert trace.attempts()[0] == 1
    trace.set("hold")
    analyst.page.goto(f"/jobs/{api.submit(trace=trace, count=1)['id']}")
    analyst.confirm("Cancel the job")
    analyst.sees("Cancelled")
    trace.clear("hold")
    cancelled = analyst.page.url.rpartition("/")[2]
    analyst.confirm("Delete the job")
    analyst.sees("It has been deleted")
    assert api.get(f"/jobs/{cancelled}").status_code == 404


def test_a_university_sends_its_return_and_reads_its_report_in_chinese(server, arrive):
    api, packed = server.client(), BytesIO()
    with zipfile.ZipFile(packed, "w") as zipped:
        # Codes of their own keep these universities out of the other journeys' editions.
        own = {"study.toml": 'title = "Yearly"', "indicators.csv": INDICATORS.replace("U", "V")}
        for name, text in (STUDY | own).items():
            zipped.writestr(name, text)
    study = api.upload(packed.getvalue(), "yearly.zip")
    analyst = arrive(server, api.token)
    analyst.menu("Returns")
    analyst.field("Year").fill("2026")
    analyst.press("Open the collection")
    analyst.sees(re.compile(r"Not answered\s+4"))

    university = arrive(server, server.client("university", "V2").token, locale="zh-CN")
    university.sees("尚未发布结果")
    university.follow("前往填报")
    form = university.download("下载填报表")
    university.upload({"V2.xlsx": filled_form(form, {"T1": "很多"})})
    university.sees(re.compile(r"V2.xlsx.*\s[A-Z]\d+\s.*“很多”"), refused=True)
    university.upload({"V2.xlsx": filled_form(form, {"T1": 8, "T2": 4, "R1": 10})})
    university.sees("填报表已接受")
    analyst.page.reload()
    analyst.waits_for(re.compile(r"Not answered\s+3"))

    api.result(job := api.submit("evaluate", study=study, year="2026", draws=0))
    university.menu("已发布")
    university.sees("尚未发布结果")
    analyst.page.goto(f"/jobs/{job['id']}/publish")
    analyst.sees("would get no grade and no report")
    analyst.field("Publish without the missing data").check()
    analyst.press("Publish")
    university.menu("首页")
    university.follow("查看本校报告")
    university.sees("75.00")
    assert not re.search("North|East|West", university.page.content())


def test_a_university_runs_its_own_survey_and_recommendations(server, arrive, small_province):
    university = arrive(server, server.client("university", "SYN001").token)
    for name in ("survey.csv", "ratings.csv"):
        university.menu("Data")
        university.upload(own_rows(small_province, name))
    university.follow("Course recommendations")
    university.press("Start the job")
    university.follow("A student's courses")
    university.field("Student's id").fill("SYN-S001")
    university.press("Show their courses")
    university.sees("Courses for SYN-S001")
    assert university.main.locator(".courses li").count() == 10
    university.press("Stop personalising")
    university.waits_for("This student has opted out")
    university.confirm("Delete the student")
    university.press("Undo the deletion")
    university.waits_for("Courses for SYN-S001")
    assert "status of 404" in university.errors.pop()
    university.follow("For a student who is new")
    university.press("Show their courses")
    university.sees("Their courses")

    university.menu("Home")
    university.follow("Mentality survey")
    university.field("Survey").select_option(label="survey.csv")
    university.press("Continue")
    university.press("Start the job")
    university.follow("Profiles")
    university.sees(re.compile(r"Respondents\s+40"))


def test_a_live_page_asks_again_when_an_answer_breaks_off(server, arrive):
    analyst = arrive(server, server.client().token)
    analyst.page.add_init_script(
        "window.reads = 0; Response.prototype.text = async () => { reads++; throw TypeError(); };"
    )
    analyst.menu("Operations")
    assert analyst.page.locator("[data-live]").count() == 1
    while analyst.page.evaluate("reads") < 2 and not analyst.errors:
        analyst.page.wait_for_timeout(100)
    assert analyst.errors == []


def test_the_console_works_with_no_script_and_skips_to_the_content(server, arrive):
    analyst = arrive(server, server.client().token, java_script_enabled=False)
    analyst.menu("Data")
    analyst.upload({"spare.csv": b"a,b\n1,2\n"})
    for key in ("Tab", "Enter", "Tab", "Tab", "Enter", "Tab"):  # skip, the trail, Delete, confirm
        analyst.page.keyboard.press(key)
    with analyst.page.expect_navigation():
        analyst.page.keyboard.press("Enter")
    assert "It has been deleted" in analyst.main.inner_text()
