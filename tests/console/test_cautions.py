"""What the console says before a slip becomes an edition, or a token that opens nothing."""

from io import BytesIO

from entreval_jobs.service.collections import list_collections
from entreval_jobs.service.datasets import DatasetFilter, list_datasets
from entreval_jobs.service.editions import NewEdition, publish
from tests.console.sites import INDICATORS, STUDY, filled_form, words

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
    assert "graded with 0 for every measured indicator: U2." in page
    assert "no grade and no report" not in page


def test_publishing_names_who_is_left_out_and_whose_return_came_after_the_run(site):
    analyst = site.visitor()
    study, returns = collecting(site, analyst)
    send_return(analyst, returns, "U1", T1=9, T2=9, R1=2)
    send_return(analyst, returns, "U2", T1=6, T2=3)
    job = site.run(analyst.caller, "evaluate", study=study, year="2026", draws=0)
    page = words(analyst.read(f"/jobs/{job}/publish"))
    assert "no grade and no report: 007/西, U3." in page
    assert "newer than this run" not in page
    send_return(analyst, returns, "U2", T1=7)
    assert "newer than this run: U2." in words(analyst.read(f"/jobs/{job}/publish"))


def test_publishing_says_when_the_study_has_changed_since_the_run(site):
    analyst = site.visitor()
    study = site.study(analyst.caller, STUDY, "Province")
    form = f"/jobs/{site.run(analyst.caller, 'evaluate', study=study, draws=0)}/publish"
    assert INCOMPLETE not in words(analyst.read(form))
    site.study(analyst.caller, with_indicators(INDICATORS.replace("6,3,", "6,7,")), "Province")
    assert "The study has a newer version" in words(analyst.read(form))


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


def test_a_closed_collection_does_not_ask_for_the_form_again(site):
    analyst, university = site.visitor(), site.visitor("university", "U1")
    returns = collecting(site, analyst)[1]
    send_return(analyst, returns, "U1", T1=9)
    assert "send the form again" in words(university.read(returns))
    analyst.send(f"{returns}/close")
    assert "tell the province" in words(university.read(returns))
