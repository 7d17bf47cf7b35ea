import shutil

import pytest

import entreval
from entreval.synthetic.province import write_example
from tests.studies import read_rows, set_figure, write_rows


@pytest.fixture(scope="module")
def province(tmp_path_factory):
    write_example(folder := tmp_path_factory.mktemp("province"), institutions=40, students_each=12)
    return folder


@pytest.fixture
def study(province, tmp_path):
    return shutil.copytree(province, tmp_path / "study")


def doubts(study):
    flags = entreval.evaluate(study, draws=0).flags
    return {(f.institution, f.code): f.kind for f in flags if f.kind not in ("blank", "n/a")}


def test_skewed_but_honest_figures_raise_no_doubt(province):
    assert doubts(province) == {}


@pytest.mark.parametrize(
    ("code", "change", "kind"),
    [
        ("P32", lambda value: value / 100, "share"),
        ("I21", lambda value: value / 10_000, "unit"),
        ("I31", lambda value: value * 1000, "unit"),
        ("I33", lambda value: value * 12, "outlier"),
        ("I11", lambda value: -value, "outlier"),
        ("P*11", lambda value: 0, "jump"),
    ],
)
def test_a_slip_is_flagged_and_left_as_it_is(study, run, code, change, kind):
    value = change(float(read_rows(study / "indicators.csv")[4][code]))
    set_figure(study, "SYN005", code, value)
    assert doubts(study) == {("SYN005", code): kind}
    assert f"row 6, column {code}" in run("check", study).stdout
    points = entreval.evaluate(study, draws=0).points.set_index(["institution", "code"])
    assert points.loc[("SYN005", code), "figure"] == value


def test_two_identical_returns_name_each_other(study):
    rows = read_rows(study / "indicators.csv")
    rows[1] = rows[0] | {"institution": "SYN002", "name": "Copy"}
    write_rows(study / "indicators.csv", rows)
    twins = [flag for flag in entreval.evaluate(study, draws=0).flags if flag.kind == "identical"]
    assert [(flag.institution, flag.message[-7:]) for flag in twins] == [
        ("SYN001", "SYN002."),
        ("SYN002", "SYN001."),
    ]
