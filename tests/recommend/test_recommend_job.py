import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from entreval import Recommender, read_table
from entreval_services.cli import cli
from tests.recommend.campus import campus, province, written


def run(*arguments, status=0):
    outcome = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome.output


def recommend(folder, tables, *options, status=0):
    paths = written(folder, tables)
    lists = [part for name in list(paths)[1:] for part in (f"--{name}", paths[name])]
    out = folder / "out"
    said = run("recommend", paths["ratings"], *lists, "--out", out, *options, status=status)
    return out, said


def result(out):
    return json.loads((out / "result.json").read_bytes())


def predicted(out, text, status=0):
    (out.parent / "ask.csv").write_text(text, encoding="utf-8")
    said = run("predict", out, out.parent / "ask.csv", "--out", out.parent / "p.csv", status=status)
    return said if status else read_table(out.parent / "p.csv")


def test_the_job_lists_courses_for_everyone_and_saves_a_model_to_apply(tmp_path):
    ratings, students, courses = campus()
    students.loc[len(students)] = ["today", "Art", 40]
    out, _said = recommend(tmp_path, (ratings, students, courses), "--top", 3)
    lists = read_table(out / "recommendations.csv")
    assert list(lists)[:5] == ["student", "course", "rank", "score", "reason"]
    assert lists.student.value_counts().to_dict() == dict.fromkeys(students.student, 3)
    assert lists.course[lists.student == "today"].str.startswith("Art").all()
    pd.testing.assert_frame_equal(lists, Recommender.load(out / "model.json").recommend(top=3))

    pairs = predicted(out, "student,course\ns0,Law11\ns1,Law11\n")
    assert pairs.rating[0] > pairs.rating[1]
    unnamed = predicted(out, "major,shoe\nScience,40\nLaw,41\n")
    assert unnamed.groupby("student").course.first().str[:3].to_dict() == {
        "row 2": "Sci",
        "row 3": "Law",
    }
    assert "No column" in predicted(out, "colour,size\nred,1\n", status=2)


def test_the_public_files_work_unedited_and_the_comparison_is_reported(shared, tmp_path):
    data, out = shared / "data/itm-rec", tmp_path / "out"
    lists = "--students", data / "users.csv", "--courses", data / "items.csv"
    said = run(
        "recommend", data / "ratings.csv", *lists, "--compare", "--language", "zh", "--out", out
    )
    assert "432" in said
    assert (result(out)["students_listed"], result(out)["repeats"]) == (476, 432)
    assert len(read_table(out / "comparison.csv")) == 4 * 6 + 4 + 3
    report = (out / "report.html").read_text(encoding="utf-8")
    assert "GA-K-means 协同过滤" in report
    assert report.count("<figcaption") == 3
    assert "<caption>" in report


def test_a_university_gets_a_model_of_its_own_students_alone(tmp_path):
    tables = province()
    out, _said = recommend(tmp_path, tables, "--by", "institution", "--compare")
    lists = read_table(out / "recommendations.csv")
    assert lists.groupby("institution").student.nunique().to_dict() == {"A": 90, "B": 60}
    assert (lists.course.str[0] == lists.institution).all()
    assert not any(b"A-Law" in path.read_bytes() for path in (out / "universities/B").iterdir())
    assert {row["tested"] for row in result(out)["comparison"] if row["students"] == "new"} == {45}
    pairs = predicted(out, "institution,student,course\nB,s0,B-Law0\nA,s0,A-Art0\nB,s0,B-Art0\n")
    assert pairs.course.tolist() == ["B-Law0", "A-Art0", "B-Art0"]
    assert "row 2" in predicted(out, "institution,student\nC,s0\n", status=2)

    (alone := tmp_path / "alone").mkdir()
    other, _said = recommend(
        alone, [t[t.institution == "B"] for t in tables], "--by", "institution"
    )
    own = "universities/B/recommendations.csv"
    assert (other / own).read_bytes() == (out / own).read_bytes()


def test_a_university_with_a_bad_cell_or_no_ratings_is_set_aside(tmp_path):
    ratings, students, _courses = province()
    ratings = ratings.astype(str)
    ratings.loc[600, "rating"] = "good"
    students.loc[len(students)] = ["s0", "Law", 40, "C"]
    out, _said = recommend(tmp_path, (ratings, students), "--by", "institution", status=3)
    asides = result(out)["set_aside"]
    assert "ratings.csv, row 602, column rating (C602)" in asides["B"]
    assert "no ratings" in asides["C"]
    assert set(read_table(out / "recommendations.csv").institution) == {"A"}


def test_the_job_fails_when_no_university_is_left(tmp_path):
    ratings = province()[0].assign(rating="good")
    _out, said = recommend(tmp_path, [ratings], "--by", "institution", status=2)
    assert "“good” is not a number" in said


def test_a_student_list_that_names_no_university_is_matched_by_id(tmp_path):
    ratings, students, _courses = campus(180)
    ratings["class"] = ratings.student.str[1:].astype(int) // 90
    out, said = recommend(tmp_path, (ratings, students), "--by", "class")
    assert "matched by id" in said
    found = result(out)["universities"]
    assert [(own["students"], own["attributes"]) for own in found.values()] == [(90, ["major"])] * 2


@pytest.mark.parametrize("by", [("--by", "institution"), ()])
def test_a_choice_is_about_one_universitys_student(tmp_path, by):
    ratings = province()[0]
    if not by:
        ratings = ratings[(ratings.institution == "B") == ratings.student.isin(["s1", "s2"])]
    (choices := tmp_path / "choices.csv").write_text(
        "institution,student,choice\nA,s1,deleted\nB,s2,deleted\n,s3,opted-out\n"
    )
    out, _said = recommend(tmp_path, [ratings], "--choices", choices, *by)
    roll = pd.read_parquet(out / "students.parquet").groupby("student").institution.agg(list)
    assert roll["s1"] == ["B"]
    assert roll.get("s2") == (["A"] if by else None)
    lists = read_table(out / "recommendations.csv")
    assert set(lists.student[lists.reason.str.contains("opted out")]) == {"s3"}


def test_a_report_keeps_text_as_text_and_hides_small_counts(tmp_path):
    ratings, students, courses = campus()
    courses["name"] = "<script>{top}" + courses.name
    ratings["student"] = ratings.student.replace("s0", "=1+1")
    students["opt_out"] = students.student == "s5"
    out, _said = recommend(tmp_path, (ratings, students, courses))
    report = (out / "report.html").read_text(encoding="utf-8")
    assert "<script>" not in report
    assert "opted out: &lt; 10" in report
    assert result(out)["opted_out"] is None
    assert "\n'=1+1," in (out / "recommendations.csv").read_text(encoding="utf-8")


def test_clustering_on_the_streaming_engine_gives_the_same_lists(tmp_path):
    options = "--method", "ga-kmeans-cf", "--clusters", 3, "--engine"
    lists = [
        (
            recommend(tmp_path, campus()[:1], *options, engine)[0] / "recommendations.csv"
        ).read_bytes()
        for engine in ("memory", "local")
    ]
    assert lists[0] == lists[1]


def test_a_withheld_count_cannot_be_found_by_subtraction(tmp_path):
    ratings, students, courses = campus()
    students["opt_out"] = np.where(students.index < 3, "yes", "no")
    new = pd.DataFrame({"student": [f"new{n}" for n in range(12)], "major": "Art"})
    out, _said = recommend(tmp_path, (ratings, pd.concat([students, new]), courses), "--top", 1)
    true = read_table(out / "recommendations.csv").basis.value_counts()
    assert true["fallback"] == 3
    most = {true.idxmax(): true.max()}
    assert result(out)["basis"] == dict.fromkeys(("history", "attributes", "fallback")) | most
    assert (out / "report.html").read_text(encoding="utf-8").count("Withheld") == 2


def test_a_student_list_may_call_the_degree_a_course(tmp_path):
    ratings, students, _courses = campus(60)
    out, _said = recommend(tmp_path, (ratings, students.rename(columns={"major": "course"})))
    assert predicted(out, "student,course\nnew,Art\n").course[0].startswith("Art")
    assert list(predicted(out, "student,course\ns1,Art0\n")) == ["student", "course", "rating"]


def test_choices_hold_when_the_job_is_split_by_another_column(tmp_path):
    ratings = campus(60)[0].assign(institution="A")
    ratings.loc[ratings.student == "s4", "institution"] = "B"
    ratings["hall"] = ratings.student.str[1:].astype(int) % 2
    (choices := tmp_path / "choices.csv").write_text(
        "institution,student,choice\nA,s1,deleted\nB,s2,deleted\nA,s3,opted-out\n"
    )
    out, _said = recommend(tmp_path, [ratings], "--choices", choices, "--by", "hall")
    lists = read_table(out / "recommendations.csv")
    assert set(ratings.student) - set(lists.student) == {"s1"}
    assert set(lists.student[lists.reason.str.contains("opted out")]) == {"s3"}


def test_a_course_that_names_no_university_is_offered_by_all(tmp_path):
    ratings, students, courses = province()
    courses.loc[len(courses)] = ["Shared", "Open to all", "Art", ""]
    out, _said = recommend(
        tmp_path, (ratings, students, courses), "--by", "institution", "--top", 40
    )
    lists = read_table(out / "recommendations.csv")
    assert lists[lists.course == "Shared"].institution.value_counts().to_dict() == {
        "A": 90,
        "B": 60,
    }


@pytest.mark.parametrize("by", [("--by", "institution"), ()])
def test_a_row_left_out_of_the_student_or_course_list_is_noted(tmp_path, by):
    paths = written(tmp_path, province((("A", 30),)))
    for name in ("students", "courses"):
        paths[name].write_text(paths[name].read_text() + "Note: from the registry\n")
    lists = "--students", paths["students"], "--courses", paths["courses"]
    run("recommend", paths["ratings"], *lists, *by, "--out", tmp_path / "out")
    places = {note.split(":")[0] for note in result(tmp_path / "out")["notes"]}
    assert {"students.csv, row 32", "courses.csv, row 38"} <= places
