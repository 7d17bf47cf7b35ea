import datetime

import openpyxl
import pytest

import entreval
from tests.studies import refusal, write_study

SCHEME = "code,worst,best\nA,0,100\nB,0,100\nC,0,100"
FIGURES = "institution,A,B,C\nU1,100,0,0\nU2,0,100,0\nU3,0,0,100"


def panel(folder, rows, toml=None, header="expert,a,b,value"):
    return write_study(folder, toml, scheme=SCHEME, indicators=FIGURES, experts=f"{header}\n{rows}")


def weights(study):
    return entreval.evaluate(study, draws=0).weights["global"].tolist()


@pytest.mark.parametrize(
    "rows",
    [
        "E,A,B,3\nE,A,C,6\nE,B,C,2",
        "E,B,A,1/3\nE,C,A,1/6\nE,C,B,0.5",
        "E,B,A,0.33\ne,C,A,0.167\nE,b,c,2:1 A matters more",
        "E,A,A,1\nE,A,B,3\nE,B,A,1/3\nE,B,C,2\nE,A,C,",
        "E,A,B,9\nE,B,C,1\nE,A,C,9\nF,A,B,1\nF,B,C,4\nF,A,C,4",
        "E,A,B,3\nF,B,C,2",
    ],
)
def test_judgments_give_the_weights_that_they_imply(tmp_path, rows):
    assert weights(panel(tmp_path, rows)) == pytest.approx([6 / 9, 2 / 9, 1 / 9])


def test_ratings_weigh_by_their_means_and_claim_no_consistency(tmp_path, run):
    rows = "E,A,5\nE,B,3\nE,C,1\nF,A,5\nF,B,3\nF,C,3"
    study = panel(tmp_path / "s", rows, header="expert,code,importance")
    assert weights(study) == pytest.approx([0.5, 0.3, 0.2])
    run("evaluate", study, "--out", tmp_path / "out")
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "Kendall" in report
    assert "Panel&#39;s CR" not in report


INCONSISTENT = "E,A,B,3\nE,A,C,6\nE,B,C,2\nF,A,B,2\nF,B,C,2\nF,C,A,9"


def test_an_inconsistent_expert_stops_the_run_and_is_told_what_would_mend_it(tmp_path):
    message = refusal(panel(tmp_path, INCONSISTENT))
    assert "row 7" in message
    assert "Expert F is inconsistent" in message
    assert "C:A = 9 breaks it most: 1/4 would bring CR to 0.000" in message
    assert "Expert E" not in message


def test_the_study_may_exclude_or_accept_that_expert(tmp_path):
    assert weights(panel(tmp_path, INCONSISTENT, "exclude_experts = ['F']"))[0] == pytest.approx(
        6 / 9
    )
    accepted = entreval.evaluate(panel(tmp_path, INCONSISTENT, "accept_experts = ['F']"), draws=0)
    assert accepted.weights["global"][0] < 0.5
    assert any("accepts expert F" in note for note in accepted.notes)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("E,A,B,3\nE,B,A,3\nE,B,C,1", "Expert E gives B:A = 3 here, but A:B = 3 on row 2"),
        ("E,A,B,3", "links A to C"),
        ("E,A,B,3-Jan\nE,B,C,1", "(D2): “3-Jan” is a date"),
        ("E,A,B,1月3日\nE,B,C,1", "is a date"),
        ("E,A,B,45660\nE,B,C,1", "is a date"),
        ("E,A,B,0\nE,B,C,1", "from 1/9 to 9"),
        ("E,A,A,2\nE,A,B,1\nE,B,C,1", "cannot be compared"),
    ],
)
def test_unsound_judgments_are_refused(tmp_path, rows, message):
    assert message in refusal(panel(tmp_path, rows))


def test_a_fraction_that_a_spreadsheet_made_a_date_is_refused_by_its_cell(tmp_path):
    book = openpyxl.Workbook()
    for row in (["expert", "a", "b", "value"], ["E", "A", "B", datetime.date(2025, 1, 3)]):
        book.active.append(row)
    book.save(write_study(tmp_path, scheme=SCHEME, indicators=FIGURES) / "experts.xlsx")
    assert "(D2): “2025-01-03” is a date" in refusal(tmp_path)


def test_weights_from_both_the_scheme_and_the_panel_are_refused(tmp_path):
    study = write_study(tmp_path, experts="expert,a,b,value\nE,a,b,3")
    assert "a, b have weights in the scheme, and the experts weigh them too" in refusal(study)


def test_leaving_out_an_expert_is_what_excluding_that_expert_gives(tmp_path):
    rows = "E,A,B,9\nE,A,C,9\nF,B,A,2\nF,B,C,4\nG,B,A,2\nG,B,C,2"
    result = entreval.evaluate(panel(tmp_path, rows), draws=0)
    for expert in "EFG":
        without = entreval.evaluate(panel(tmp_path, rows, f"exclude_experts = ['{expert}']"), 0)
        assert result.absences[expert].tolist() == without.card.published.tolist()
    moved = result.influence.set_index("expert")["ranks_moved"]
    assert moved.to_dict() == {"E": 2, "F": 0, "G": 0}
