"""What the console says before a slip becomes an edition, or a token that opens nothing."""

import re
from io import BytesIO

import openpyxl

from entreval_jobs.service.collections import list_collections
from entreval_jobs.service.datasets import DatasetFilter, list_datasets
from entreval_jobs.service.editions import NewEdition, publish
from entreval_jobs.service.student_choices import Whose, delete_student
from tests.console.sites import INDICATORS, SCHEME, STUDY, filled_form, words

INCOMPLETE = "This run does not have every figure"


def with_indicators(text):
    return STUDY | {"indicators.csv": text}


def collecting(site, analyst):
    """A study, and the page of its collection for 2026."""
    study = site.study(analyst.caller, STUDY, "Province")
    analyst.send("/returns", study=study, year="2026")
    return study, f"/returns/{list_collections(site.service, analyst.caller).items[0].id}"


def send_return(analyst, page, institution, **figures):
    form = filled_form(analyst.read(f"{page}/form", institution=institution).data, figures)
    assert analyst.send(page, file=(BytesIO(form), "form.xlsx")).status_code == 303


def test_publishing_names_who_would_score_nothing(site):
    analyst = site.visitor()
    study = site.study(analyst.caller, with_indicators(INDICATORS.replace("6,3,10", ",,")))
    job = site.run(analyst.caller, "evaluate", study=study, draws=0)
    page = words(analyst.read(f"/jobs/{job}/publish"))
    assert "graded with 0 for them: U2." in page
    assert "no grade and no report" not in page


def test_publishing_names_who_is_left_out_and_whose_return_came_after_the_run(site):
    analyst = site.visitor()
    study, returns = collecting(site, analyst)
    send_return(analyst, returns, "U1", T1=9, T2=9, R1=2)
    send_return(analyst, returns, "U2", T1=6, T2=3)
    job = site.run(analyst.caller, "evaluate", study=study, year="2026", draws=0)
    page = words(analyst.read(f"/jobs/{job}/publish"))
    assert "no grade and no report: 007/西, U3." in page
    assert "have changed since" not in page
    send_return(analyst, returns, "U2", T1=7)
    assert "have changed since this run: U2." in words(analyst.read(f"/jobs/{job}/publish"))


def test_publishing_says_when_the_study_has_changed_since_the_run(site):
    analyst = site.visitor()
    study = site.study(analyst.caller, STUDY, "Province")
    form = f"/jobs/{site.run(analyst.caller, 'evaluate', study=study, draws=0)}/publish"
    assert INCOMPLETE not in words(analyst.read(form))
    site.study(analyst.caller, with_indicators(INDICATORS.replace("6,3,", "6,7,")), "Province")
    assert "The study has a newer version" in words(analyst.read(form))


def test_publishing_asks_about_a_university_that_nobody_reviewed(site):
    analyst = site.visitor()
    reviews = "institution,code,reviewer,grade\nU1,R2,A,good\nU3,R2,A,good\n007/西,R2,A,poor\n"
    tables = STUDY | {"scheme.csv": SCHEME + "R2,R,Fame,1,,\n", "reviews.csv": reviews}
    job = site.run(analyst.caller, "evaluate", study=site.study(analyst.caller, tables), draws=0)
    assert "graded with 0 for them: U2." in words(analyst.read(f"/jobs/{job}/publish"))
    assert boxes(analyst, f"/jobs/{job}/publish") == ["accept_missing"]


def boxes(visitor, form):
    """The names of the form's boxes, none of which is ticked."""
    tags = re.findall(r'<input type="checkbox"[^>]*>', visitor.read(form).text)
    assert not any("checked" in tag for tag in tags)
    return [re.search(r'name="(\w+)"', tag)[1] for tag in tags]


def test_an_incomplete_run_is_published_only_once_each_omission_is_accepted(site):
    analyst = site.visitor()
    study, returns = collecting(site, analyst)
    send_return(analyst, returns, "U1", T1=9, T2=9, R1=2)
    job = site.run(analyst.caller, "evaluate", study=study, year="2026", draws=0)
    form = f"/jobs/{job}/publish"
    assert boxes(analyst, form) == ["accept_missing"]
    assert "Nothing was published" in words(analyst.send(form))
    send_return(analyst, returns, "U2", T1=7)
    assert boxes(analyst, form) == ["accept_missing", "accept_outdated"]
    assert "Nothing was published" in words(analyst.send(form, accept_missing="on"))
    published = analyst.send(form, accept_missing="on", accept_outdated="on")
    assert published.location.startswith("/editions/")
    assert "accept_missing accept_outdated" in words(site.visitor("admin").read("/audit"))


def test_a_job_like_this_reads_the_corrected_study_and_not_a_universitys_namesake(site):
    analyst = site.visitor()
    job = site.submit(analyst.caller, "evaluate", study=site.study(analyst.caller, STUDY, "P"))
    corrected = site.study(analyst.caller, with_indicators(INDICATORS.replace("6,3,", "6,7,")), "P")
    site.study(site.visitor("university", "U1").caller, STUDY, "P")
    assert re.findall(r"like=\w+&amp;study=(\w+)", analyst.read(f"/jobs/{job}").text) == [corrected]


def test_publishing_repeats_the_runs_notes(site):
    analyst = site.visitor()
    rows = "institution,T1,T2,R1\nU1,1,2,\nU2,3,4,\n"
    study = site.study(analyst.caller, with_indicators(rows))
    job = site.run(analyst.caller, "evaluate", study=study, draws=0)
    assert "a figure or an answer for R1" in words(analyst.read(f"/jobs/{job}/publish"))


def test_a_published_run_is_not_its_own_correction_and_says_when_it_is_replaced(site):
    analyst = site.visitor()
    study = site.study(analyst.caller, STUDY)
    first, second = (
        site.run(analyst.caller, "evaluate", study=study, draws=0, seed=seed) for seed in (1, 2)
    )
    edition = publish(site.service, analyst.caller, NewEdition(job=first)).id
    assert analyst.get(f"/jobs/{first}/publish").location == f"/editions/{edition}"
    assert "has replaced" not in words(analyst.read(f"/jobs/{first}"))
    publish(site.service, analyst.caller, NewEdition(job=second, replaces=edition))
    assert "A correction has replaced" in words(analyst.read(f"/jobs/{first}"))


def test_a_code_that_the_study_lacks_is_pointed_out(site):
    admin = site.visitor("admin")

    def give(codes):
        return words(admin.send("/access", role="university", days="1", institution=codes))

    assert "Check these codes" not in give("U1")
    site.study(admin.caller, STUDY)
    assert "Check these codes" not in give("U1\n007/西")
    assert "no institution with these codes: u2, U9." in give("U1\nu2\nU9")


def test_the_copy_of_the_returns_is_not_offered_as_a_survey(site):
    analyst = site.visitor()
    study, returns = collecting(site, analyst)
    send_return(analyst, returns, "U1", T1=9)
    site.submit(analyst.caller, "evaluate", study=study)
    [copy] = list_datasets(site.service, analyst.caller, DatasetFilter(holds="table")).items
    table = site.table(analyst.caller)
    offered = analyst.read("/jobs/new/quality").text
    assert table in offered
    assert copy.id not in offered
    assert "Quality survey" not in words(analyst.read(f"/data/{copy.id}"))


def test_a_form_that_is_uploaded_as_data_is_not_taken_for_a_return(site):
    analyst, university = site.visitor(), site.visitor("university", "U1")
    returns = collecting(site, analyst)[1]
    warning = "Storing it here sends no return"
    for language in ("zh", "en"):
        university.get(f"/language/{language}")
        form = filled_form(university.read(f"{returns}/form").data, {"T1": 9})
        university.get("/language/en")
        stored = university.send("/data", file=(BytesIO(form), "form.xlsx"))
        page = words(university.read(stored.location))
        assert warning in page
        assert "passed its check" not in page
    assert warning not in words(university.read(f"/data/{site.table(university.caller)}"))


def test_a_senders_older_return_is_marked_as_replaced(site):
    analyst = site.visitor()
    returns = collecting(site, analyst)[1]
    for institution, figure in (("U1", 1), ("U2", 2), ("U1", 3)):
        send_return(analyst, returns, institution, T1=figure)
    states = re.findall(r"form.xlsx (U\d) . (In force|Replaced)", words(analyst.read(returns)))
    assert states == [("U1", "In force"), ("U2", "In force"), ("U1", "Replaced")]
    own = re.search(rf'href="({returns}\?institution=U2)#', analyst.read(returns).text)[1]
    assert re.findall(r"form.xlsx (U\d)", words(analyst.read(own))) == ["U2"]


def test_an_expert_whom_the_study_does_not_list_can_be_given_a_form(site):
    analyst = site.visitor()
    scheme = "code,parent,name,worst,best\nT1,,Staff,0,10\nT2,,Courses,0,10\nR1,,Ventures,0,10\n"
    study = site.study(analyst.caller, STUDY | {"scheme.csv": scheme})
    page = analyst.send("/returns", study=study).location.partition("?")[0]
    assert 'name="expert"' in analyst.read(page).text
    for ratings, header in (("", "Value"), ("1", "Importance")):
        form = analyst.read(f"{page}/form", expert="甲", ratings=ratings).data
        rows = openpyxl.load_workbook(BytesIO(form)).worksheets[0].values
        assert any(header in row for row in rows)


def test_a_closed_collection_does_not_ask_for_the_form_again(site):
    analyst, university = site.visitor(), site.visitor("university", "U1")
    returns = collecting(site, analyst)[1]
    send_return(analyst, returns, "U1", T1=9)
    assert "send the form again" in words(university.read(returns))
    analyst.send(f"{returns}/close")
    assert "tell the province" in words(university.read(returns))


def test_deleting_a_collection_names_the_drafts_that_go_with_it(site):
    analyst = site.visitor()
    study, returns = collecting(site, analyst)
    send_return(analyst, returns, "U1", T1=9)
    analyst.send(f"{returns}/close")
    assert "delete_jobs" not in analyst.read(returns).text
    job = site.run(analyst.caller, "evaluate", study=study, year="2026", draws=0)
    assert "Province (returns) Returns" in words(analyst.read("/data"))
    assert analyst.send(f"{returns}/delete").status_code == 409
    page = analyst.read(returns).text
    assert f'href="/jobs/{job}"' in page
    assert analyst.send(re.search(r'action="(\S+delete_jobs\S+)"', page)[1]).status_code == 303
    assert analyst.get(f"/jobs/{job}").status_code == 404


def test_a_withheld_file_is_no_link_and_the_copy_of_the_choices_starts_no_job(site):
    analyst = site.visitor()
    rows = "".join(f"s{at},{at % 2 * 9 + at / 99}\n" for at in range(20))
    table = site.table(analyst.caller, f"student,mark\n{rows}")
    files = f"/jobs/{site.run(analyst.caller, 'cluster', table=table)}/files"
    assert f"{files}/clusters.csv" in analyst.read(files).text
    delete_student(site.service, analyst.caller, "s1", Whose())
    assert f"{files}/clusters.csv" not in analyst.read(files).text
    assert "clusters.csv ! Withheld Each student" in words(analyst.read(files))
    site.submit(analyst.caller, "cluster", table=table)
    copy = list_datasets(site.service, analyst.caller, DatasetFilter()).items[0]
    page = words(analyst.read(f"/data/{copy.id}"))
    assert "The service writes this table" in page
    assert "Upload a new version" not in page
    assert "What to do with it" not in page
