import numpy as np
import pandas as pd
import pytest

from entreval import InputError, Recommender
from entreval.recommend.ratings import RatingColumns, read_ratings
from entreval.tables.reading import open_table
from tests.recommend.campus import campus, table


@pytest.fixture
def read(tmp_path):
    def read(text, **columns):
        (tmp_path / "r.csv").write_text(text, encoding="utf-8")
        return read_ratings(open_table(tmp_path / "r.csv"), RatingColumns(**columns))

    return read


def test_a_repeat_keeps_the_last_rating_and_is_counted(read):
    ratings = read("student,course,rating\nu1,c1,2\nu1,c2,3\nu1,c1,5\nu1,c1,\n")
    assert ratings.matrix.toarray().tolist() == [[5, 3]]
    assert ratings.repeats == 2
    assert "2 rows repeat" in str(ratings.notices[0])


def test_ids_stay_text(read):
    ratings = read("学号,课程,评分\n007,NA,1\n7,NA,2\n7.0,None,3\n123456789012345678,NA,4\n")
    assert ratings.students.tolist() == ["007", "123456789012345678", "7"]
    assert ratings.courses.tolist() == ["NA", "None"]


@pytest.mark.parametrize(
    "cells", [("1", "0"), ("like", "Dislike"), ("喜欢", "不喜欢"), ("TRUE", "no")]
)
def test_a_dislike_is_kept_apart_from_no_rating(read, cells):
    ratings = read("student,course,rating\nu1,c1,{}\nu1,c2,{}\nu2,c1,\n".format(*cells))
    assert ratings.feedback == "likes"
    assert ratings.matrix.data.tolist() == [1, 0]
    assert ratings.taken.nnz == 3


def test_rows_without_a_rating_column_are_enrolments_with_a_hint(read):
    ratings = read("student,course,year\nu1,c1,4\nu2,c1,2\n")
    assert ratings.feedback == "enrolments"
    assert "--rating-column" in str(ratings.notices[0])
    assert read("student,course,y\nu1,c1,4\nu2,c1,2\n", rating="y").scale == (2, 4)


def test_every_bad_cell_is_named(read):
    with pytest.raises(InputError) as error:
        read("student,course,rating\nu1,c1,good\n,c1,3\nu2,c2,good\n,c2,1e30\nu3,c1,yes\n")
    places = {(p.place.row, p.place.column) for p in error.value.problems}
    assert places == {(3, "student"), (5, "student"), *((row, "rating") for row in (2, 4, 5, 6))}


def test_unknown_headers_are_refused_with_the_options_to_use(read):
    with pytest.raises(InputError, match="--student-column"):
        read("s,d,y\n1,2,3\n")


def test_the_public_sets_are_read_unedited(shared):
    topics = read_ratings(open_table(shared / "data/itm-rec/ratings.csv"))
    assert (topics.matrix.shape, topics.repeats) == ((454, 70), 432)
    path = shared / "data/insteval/InstEval.csv"
    lectures = read_ratings(open_table(path), RatingColumns("s", "d", "y"))
    assert (lectures.matrix.shape, lectures.matrix.nnz) == ((2972, 1128), 73421)
    assert lectures.matrix.data.mean() == pytest.approx(3.206, abs=5e-4)


def test_the_order_of_rows_changes_nothing():
    tables = campus(60)
    shuffled = [rows.sample(frac=1, random_state=1) for rows in tables]
    one, other = (Recommender().fit(*given).recommend() for given in (tables, shuffled))
    pd.testing.assert_frame_equal(one, other)


def test_one_id_at_two_universities_is_not_taken_for_one_student():
    with pytest.raises(InputError, match="--by institution"):
        Recommender().fit(table("institution,student,course,rating A,1,c1,5 B,1,c2,1"))


def test_a_course_list_with_other_codes_or_two_descriptions_is_refused():
    ratings = table("student,course,rating u1,c1,5 u1,c2,3")
    with pytest.raises(InputError, match="None of its courses"):
        Recommender().fit(ratings, courses=table("course,name x1,One"))
    with pytest.raises(InputError, match=r"row 2.*Row 1 describes"):
        Recommender().fit(ratings, courses=table("course,withdrawn c1,no c1,yes"))
    with pytest.raises(InputError, match="“maybe” is neither"):
        Recommender().fit(ratings, courses=table("course,withdrawn c1,maybe"))


def test_a_scale_of_decimals_keeps_its_ends():
    model = Recommender().fit(table("student,course,rating a,x,0.1 a,y,4.7 b,x,0.1 b,y,4.7"))
    assert model.scale_ == (0.1, 4.7)
    assert np.isfinite(model.predict(table("student,course a,x nobody,nothing"))).all()


def marks(*values):
    return "student,course,rating\n" + "".join(f"s{n},c,{v}\n" for n, v in enumerate(values))


@pytest.mark.parametrize("slip", [55, 99, -99])
def test_a_slip_far_off_the_scale_is_refused_and_does_not_stretch_it(read, slip):
    with pytest.raises(InputError, match=rf"C42\): {slip} is far from .* run from 1 to 5"):
        read(marks(*[1, 2, 3, 4, 5] * 8, slip))


@pytest.mark.parametrize("values", [[0, *range(60, 101)], [*range(1, 11)] * 9 + [14, 80]])
def test_marks_and_counts_with_a_long_tail_keep_their_scale(read, values):
    assert read(marks(*values)).scale == (min(values), max(values))


def test_a_blank_institution_is_not_a_second_university(read):
    rows = "institution,student,course\n10,s,a\n,s,b\n10.0,s,c\n"
    assert read(rows).taken.nnz == 3
    with pytest.raises(InputError, match="more than one university"):
        read(rows + "11,s,d\n")


def roll_of(tmp_path, **columns):
    ratings, students, _courses = campus(30)
    students.assign(**columns).to_csv(tmp_path / "s.csv", index=False)
    return Recommender("most-popular").fit(ratings, open_table(tmp_path / "s.csv"))


def test_a_word_among_many_numbers_is_refused_and_among_few_is_a_category(tmp_path):
    with pytest.raises(InputError, match=r"row 31, column age.*“about 30”"):
        roll_of(tmp_path, age=[*np.arange(29) / 2 + 18, "about 30"])
    model = roll_of(tmp_path, year=[1, 2, 3, 1, 2, "postgraduate"] * 5).model_
    assert model.encoder.attributes[-1].values == ["1", "2", "3", "postgraduate"]


def test_phone_numbers_are_left_out_however_they_are_written(tmp_path):
    model = roll_of(tmp_path, phone=[*range(13800000000, 13800000029), "138-0000-0029"])
    assert model.notices_ == ["s.csv, column phone: This column names a person, and was left out."]
