"""What the pages show and do, on a study whose scores can be worked out by hand."""

import re
import zipfile
from io import BytesIO

import pytest

from entreval_jobs.service.collections import list_collections
from entreval_jobs.service.jobs import JobFilter, get_job, list_jobs
from entreval_jobs.service.parameters import describe_kinds
from entreval_services.console.fields import inputs_of
from tests.console.sites import INDICATORS, SCHEME, STUDY, filled_form, site_in, words

CHROMIUM = {"Accept": "text/html,application/xml;q=0.9,application/signed-exchange;v=b3;q=0.7"}


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory):
    """An analyst, and a job that scores North 80, South 62.5, East 30 and West 90."""
    with site_in(tmp_path_factory.mktemp("pages") / "data") as site:
        analyst = site.visitor()
        study = site.study(analyst.caller, STUDY)
        yield analyst, f"/jobs/{site.run(analyst.caller, 'evaluate', study=study, draws=100)}"


def ask(visitor, path, **query):
    bearer = {"Authorization": f"Bearer {visitor.token}"}
    return visitor.get(f"/api/v1{path}", query_string=query, headers=bearer)


def files(tables):
    return [(BytesIO(text.encode()), name) for name, text in tables.items()]


@pytest.mark.parametrize(
    ("query", "order"),
    [
        ({}, "West North South East"),
        ({"reverse": 1}, "East South North West"),
        ({"sort": "name"}, "East North South West"),
        ({"dimension": "R"}, "South West North East"),
        ({"group": "Research", "sort": "rank"}, "North South"),
        ({"search": "TH"}, "North South"),
        ({"search": "西"}, "West"),
        ({"search": "(", "group": "Applied"}, ""),
        ({"offset": 3}, "East"),
    ],
)
def test_the_ranking_sorts_and_filters(evaluated, query, order):
    analyst, job = evaluated
    names = "North|South|East|West"
    assert re.findall(names, words(analyst.read(f"{job}/ranking", **query))) == order.split()
    listed = ask(analyst, f"{job}/ranking", **query).json["items"]
    assert [re.search(names, row["name"])[0] for row in listed] == order.split()


def test_a_score_opens_down_to_its_cell(evaluated):
    analyst, job = evaluated

    def opened(code):
        return ask(analyst, f"{job}/points", institution="U2", code=code).json

    def parts(code):
        return [(p["code"], p["score"], p["median"], p["points"]) for p in opened(code)["parts"]]

    assert parts("") == [("T", 50, 75, 37.5), ("R", 100, 60, 25)]
    assert parts("T") == [("T1", 60, 80, 30), ("T2", 30, 65, 7.5)]
    assert opened("T2")["above"] == {"T": "Teaching"}
    page = words(analyst.read(f"{job}/ranking/points", institution="U2", code="T2"))
    assert "Weight 25.00% Points 7.50 Figure 3 Source indicators.csv F3" in page
    assert "Scores 0 at 0 Scores 100 at 10" in page


def test_a_blank_figure_is_shown_as_blank_with_its_flag(evaluated):
    analyst, job = evaluated
    page = words(analyst.read(f"{job}/ranking/points", institution="U3", code="R1"))
    assert "Figure None given" in page
    assert "It is blank" in page
    assert "It is blank" not in words(
        analyst.read(f"{job}/ranking/points", institution="U3", code="T")
    )


def test_names_stay_text_and_every_link_of_a_result_leads_somewhere(evaluated):
    analyst, job = evaluated
    seen, waiting = set(), [job]
    while waiting:
        if (address := waiting.pop()) not in seen:
            seen.add(address)
            answer = analyst.read(address)
            if "/files/" not in address and answer.mimetype == "text/html":
                assert "<b>" not in answer.text
                links = [
                    link.replace("&amp;", "&") for link in re.findall('href="(.+?)"', answer.text)
                ]
                waiting += [link for link in links if link.startswith(job)]
                waiting += [
                    address.partition("?")[0] + link
                    for link in links
                    if "code=" in link and link[0] == "?"
                ]
    assert f"{job}/ranking/points?institution=007%2F%E8%A5%BF&code=T1" in seen


@pytest.mark.parametrize(
    ("tail", "status"),
    [
        ("/ranking?sort=nonsense", 422),
        ("/ranking?offset=-1", 422),
        ("/ranking?dimension=T1", 422),
        ("/ranking/points", 422),
        ("/ranking/points?institution=U9", 404),
        ("/ranking/points?institution=U1&code=Z", 404),
        ("/files?offset=x", 422),
        ("/files/scratch/findings.json", 404),
        ("/tree", 404),
        ("/surveys/quality", 404),
        ("/recommendations", 404),
        ("/nowhere", 404),
    ],
)
def test_a_mistyped_address_gets_a_page_that_says_so(evaluated, tail, status):
    analyst, job = evaluated
    answer = analyst.get(job + tail, headers=CHROMIUM)
    assert answer.status_code == status
    assert "Go to the home page" in words(answer)


def test_a_script_that_strays_still_gets_a_problem_document(site):
    visitor = site.visitor(None)
    assert visitor.get("/nowhere").mimetype == "application/problem+json"
    assert visitor.get("/api/v1/nowhere", headers=CHROMIUM).mimetype == "application/problem+json"


def test_a_provisional_run_with_a_flat_scheme_and_no_intervals_has_its_pages(site):
    analyst = site.visitor()
    tables = {
        "scheme.csv": "code,parent,name\nA,,\nB,,\n",
        "indicators.csv": "institution,A,B\nX,1,5\nY,2,9\n",
    }
    study = site.study(analyst.caller, tables)
    job = f"/jobs/{site.run(analyst.caller, 'evaluate', study=study, draws=0)}"
    assert "provisional" in words(analyst.read("/"))
    assert "/publish" not in analyst.read(job).text
    assert "A provisional run cannot be published" in words(analyst.read(job))
    assert analyst.get(f"{job}/publish").location == job
    assert "1 Y 100.00 2 X 0.00" in words(analyst.read(f"{job}/ranking"))
    assert "2 X 0.00" in words(analyst.read(f"{job}/ranking", sort="interval"))
    page = words(analyst.read(f"{job}/ranking/points", institution="X", code="B"))
    assert "Scores 0 at 5 Scores 100 at 9 Goalposts Taken from the peer group's" in page


def test_the_provinces_home_does_not_show_a_universitys_trial_run(site):
    analyst, university = site.visitor(), site.visitor("university", "U1")
    for visitor, title in ((analyst, "Official"), (university, "Trial")):
        study = site.study(visitor.caller, STUDY | {"study.toml": f'title = "{title}"'})
        site.run(visitor.caller, "evaluate", study=study, draws=0)
    assert words(analyst.read("/")).startswith("Official")


def test_a_faulty_study_is_refused_with_each_problem_at_its_cell(site):
    faulty = INDICATORS.replace("6,3,10", "6,three,#DIV/0!")
    answer = site.visitor().send("/data", file=files(STUDY | {"indicators.csv": faulty}), label="A")
    assert answer.status_code == 422
    assert "indicators.csv F3 T2 “three” is not a number" in words(answer)
    assert "indicators.csv G3 R1" in words(answer)
    assert "Nothing is stored yet" in words(answer)


def test_the_blank_study_is_accepted_once_it_is_filled_in(site):
    analyst = site.visitor()
    with zipfile.ZipFile(BytesIO(analyst.read("/data/blank-study.zip").data)) as zipped:
        tables = {name: zipped.read(name).decode() for name in zipped.namelist()}
    figures = ",50" * (tables["indicators.csv"].count(",") - 3)
    tables["indicators.csv"] += f"U1,North,,2025{figures}\r\nU2,South,,2025{figures}\r\n"
    answer = analyst.send("/data", file=files(tables), label="Blank")
    assert answer.status_code == 303, words(answer)


@pytest.mark.parametrize("kind", describe_kinds(), ids=lambda kind: kind.name)
def test_each_kinds_form_has_a_field_for_every_option(site, kind):
    analyst, inputs = site.visitor(), inputs_of(kind.params)
    stored = {"study": site.study(analyst.caller, STUDY), "table": site.table(analyst.caller)}
    chosen = {name: stored[one["x-dataset"]] for name, one in inputs.items()}
    options = set(kind.params["properties"]) - set(inputs)
    timing = {"name", "on_days", "at_time", "timezone", "cron"}
    assert not options & (timing | {"csrf", "once"})
    for purpose, extra in (("jobs", set()), ("schedules", timing)):
        form = analyst.read(f"/{purpose}/new/{kind.name}", **chosen).text
        named = re.findall(r'<(?:input|select|textarea)[^>]* name="(\w+)"', form)
        assert set(named) - {"csrf", "once"} == options | extra


def test_a_form_becomes_the_jobs_parameters_and_a_second_click_starts_nothing(site):
    analyst = site.visitor()
    form = "/jobs/new/tree?table=" + site.table(analyst.caller, "a,b,合格\n1,2,y\n")
    assert '<option value="合格"' in analyst.read(form).text
    sent = {"target": "合格", "ignore": ["a", "b"], "max_depth": "3", "min_leaf": "", "prune": "on"}
    first, second = (analyst.send(form, once="1", **sent).location for _click in range(2))
    params = get_job(site.service, analyst.caller, first.rpartition("/")[2]).params
    expected = {"target": "合格", "ignore": ["a", "b"], "max_depth": 3, "min_leaf": 2}
    assert params.items() >= (expected | {"prune": True, "raising": False}).items()
    assert first == second
    again = re.search('href="([^"]*like=[^"]*)"', analyst.read(first).text)[1].replace("&amp;", "&")
    assert 'value="b" checked' in analyst.read(again).text


def test_a_refused_form_keeps_what_was_typed_and_marks_the_field(site):
    analyst = site.visitor()
    form = f"/jobs/new/evaluate?study={site.study(analyst.caller, STUDY)}"
    answer = analyst.send(form, draws="-5", year="2025")
    assert answer.status_code == 422
    assert re.search(r'name="draws"[^>]*aria-invalid="true"[^>]*value="-5"', answer.text)
    assert 'value="2025"' in answer.text
    assert not list_jobs(site.service, analyst.caller, JobFilter()).items


def test_changing_a_jobs_data_keeps_the_collections_year(site):
    analyst = site.visitor()
    study = site.study(analyst.caller, STUDY)
    page = analyst.read("/jobs/new/evaluate", study=study, year="2026", change=1)
    assert 'name="year" value="2026"' in page.text


def test_a_failed_job_says_why_in_the_forms_own_words(site):
    analyst = site.visitor()
    job = site.submit(analyst.caller, "quality", survey=site.table(analyst.caller), target="mark")
    site.work()
    for path in (f"/jobs/{job}", "/operations"):
        assert "“Topics”" in words(analyst.read(path))


def test_a_schedule_is_set_in_words_and_shows_its_next_runs(site):
    analyst = site.visitor()
    form = f"/schedules/new/evaluate?study={site.study(analyst.caller, STUDY)}"
    timing = {"on_days": "1 1 *", "at_time": "07:05", "timezone": "Asia/Shanghai"}
    assert analyst.send(form, cron="soon", **timing).status_code == 422
    analyst.send(form, **timing)
    page = words(analyst.read("/schedules"))
    assert "The first day of each year, at 07:05 Asia/Shanghai" in page
    assert len(re.findall(r"20\d\d-01-01 07:05", page)) == 3


def test_one_faulty_form_among_several_does_not_hold_the_others_back(site):
    analyst = site.visitor()
    analyst.send("/returns", study=site.study(analyst.caller, STUDY), year="2026")
    page = f"/returns/{list_collections(site.service, analyst.caller).items[0].id}"
    forms = [
        (
            BytesIO(filled_form(analyst.read(f"{page}/form", institution=who).data, {"T1": value})),
            f"{who}.xlsx",
        )
        for who, value in (("U1", "many"), ("U2", 7))
    ]
    answer = words(analyst.send(page, file=forms))
    assert re.search(r"U1\.xlsx › \w+ [A-Z]\d+ \w+ “many” is not a number", answer)
    assert "Answered 1 Not answered 3" in answer
    assert "Forms accepted: 1." in answer


def test_a_correction_replaces_the_edition_in_force(site):
    analyst, university = site.visitor(), site.visitor("university", "U2")
    editions = []
    for indicators in (INDICATORS, INDICATORS.replace("6,3,10", "6,7,10")):
        study = site.study(analyst.caller, {"scheme.csv": SCHEME, "indicators.csv": indicators})
        form = f"/jobs/{site.run(analyst.caller, 'evaluate', study=study, draws=0)}/publish"
        hidden = dict(re.findall(r'name="(replaces)" value="(\w+)"', analyst.read(form).text))
        editions.append(analyst.send(form, **hidden).location.partition("?")[0])
    first, second = (words(university.read(edition)) for edition in editions)
    assert "A correction has replaced this edition" in first
    assert "Score 62.50" in first
    assert "Score 72.50" in second
    before, after = (edition.rpartition("/")[2] for edition in editions)
    assert "U2 62.50 72.50 +10.00 +10.00" in words(
        analyst.read("/compare", before=before, after=after)
    )


def test_a_run_is_compared_with_the_one_before_it_and_never_with_a_later_one(site):
    analyst = site.visitor()
    study = site.study(analyst.caller, STUDY)
    runs = [site.run(analyst.caller, "evaluate", study=study, draws=0, seed=n) for n in range(3)]
    for query, chosen in (({}, runs[1:]), ({"after": runs[1]}, runs[:2])):
        page = analyst.read("/compare", **query).text
        assert re.findall(r'value="(\w+)" selected', page) == chosen


def test_access_is_a_universitys_unless_a_wider_role_is_chosen(site):
    page = site.visitor("admin").read("/access").text
    assert re.findall(r'value="(\w+)" selected', page) == ["university"]


def test_long_lists_come_a_page_at_a_time(site):
    admin = site.visitor("admin")
    codes = "\r\n".join(f"U{number}" for number in range(60))
    issued = admin.send("/access", role="university", institution=codes)
    assert len(set(re.findall(r"entreval_[\w-]{43}", issued.text))) == 60
    first = admin.read("/access")
    second = admin.read("/access" + re.search(r'href="(\?cursor=\d+)"', first.text)[1])
    holders = re.findall(r"University · (U\d+)", words(first) + words(second))
    assert holders == [f"U{number}" for number in reversed(range(60))]
    assert "entreval_" not in words(first)


def test_operations_shows_waiting_units_and_links_to_flower(tmp_path):
    with site_in(tmp_path, flower_url="http://127.0.0.1:5555") as site:
        analyst = site.visitor()
        site.submit(analyst.caller, "evaluate", study=site.study(analyst.caller, STUDY))
        page = analyst.read("/operations")
    assert "Units waiting 1" in words(page)
    assert "no worker serves it" in words(page)
    assert 'href="http://127.0.0.1:5555"' in page.text
