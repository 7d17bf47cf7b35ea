import openpyxl
import pytest

import entreval
from tests.studies import column, refusal, scores, write_study

FIGURES = """
    institution,Courses,Staff,Firms
    U1,80,40,10
"""
TREE = """
    code,parent,weight,worst,best
    Teaching,,3
    Courses,Teaching,1,0,100
    Staff,Teaching,3,0,100
    Results,,1
    Firms,Results,1,0,100
"""


@pytest.mark.parametrize(
    "scheme",
    [
        TREE,
        TREE.replace("code,parent,weight,worst,best", "指标代码,上级指标,权重,最差值,最优值"),
        TREE.replace("Courses,Teaching,1", "Courses,teaching ,25%").replace(
            "Teaching,3,", "Teaching,75%,"
        ),
        """
        一级指标,权重,二级指标,权重,最差值,最优值
        Teaching,3,Courses,1,0,100
        ,,Staff,3,0,100
        Results,1,Firms,1,0,100
        """,
        """
        Level 1,Level 2,weight,worst,best
        Teaching,,3
        ,Courses,1,0,100
        ,Staff,3,0,100
        Results,,1
        ,Firms,1,0,100
        """,
        """
        一级指标,二级指标,三级指标,权重,最差值,最优值
        Teaching,Courses,,18.75,0,100
        Teaching,Staff,Staff,56.25,0,100
        Results,,Firms,25,0,100
        """,
    ],
)
def test_every_way_of_writing_a_tree_gives_the_same_one(tmp_path, scheme):
    result = entreval.evaluate(write_study(tmp_path, scheme=scheme, indicators=FIGURES), draws=0)
    assert result.scores.loc[0, ["score", "Teaching", "Results"]].tolist() == [40, 50, 10]


def test_a_parent_merged_over_two_rows_is_both_rows_parent(tmp_path):
    book = openpyxl.Workbook()
    for line in TREE.split():
        book.active.append([cell or None for cell in line.split(",")])
    book.active.merge_cells("B3:B4")
    book.save(write_study(tmp_path, scheme=None, indicators=FIGURES) / "scheme.xlsx")
    assert scores(tmp_path) == {"U1": 40}


def test_a_scheme_may_be_deep_and_uneven(tmp_path):
    chain = "".join(f"n{n},n{n - 1}\n" for n in range(1, 12))
    scheme = f"code,parent,worst,best\nn0,\n{chain}a,n11,0,100\nb,,0,10"
    assert scores(write_study(tmp_path, scheme=scheme)) == {"U1": 50, "U2": 50, "U3": 100}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,b\nb,a", "a is its own ancestor: a → b → a"),
        ("a,Teachng\nb,\nTeaching,", "a has the parent Teachng.*Did you mean “Teaching”"),
        ("a,\nb,\nA,", "row 4: The code A is also on row 2"),
        ("a,,-1\nb,,2", "a has a negative weight"),
        ("a,,1\nb,,", "b has no weight, though its sibling a has"),
        ("a,,0\nb,,0", "all weigh 0"),
        ("a,,,5,5\nb,", "a has the same worst and best"),
        ("a,,,0,9,cost\nb,", "a is a cost, but its worst is 0 and its best 9"),
        ("a,,,0,1..2\nb,", "a has a range for best"),
        ("a,,,5,,target\nb,", "a is a target, so best"),
        ("a,,,0,9,upward\nb,", "“upward” is not one of: benefit, cost, target"),
        ("a,\nscore,", "score heads a column of its own"),
        ("".join(f"n{n + 1},n{n}\n" for n in range(40)) + "n0,", "Too many levels"),
        ("".join(f"n{n},\n" for n in range(2001)), "Too many rows: 2,001"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unsound_scheme_is_refused_by_its_code(tmp_path, rows, message):
    study = write_study(tmp_path, scheme=f"code,parent,weight,worst,best,direction\n{rows}")
    with pytest.raises(entreval.InputError, match=message):
        entreval.evaluate(study)


def test_an_indicator_with_no_column_gets_the_nearest_header(tmp_path):
    study = write_study(tmp_path, scheme=TREE, indicators=FIGURES.replace("Staff", "Staf"))
    assert "in the scheme's source column. Did you mean “Staf”?" in refusal(study)


def test_siblings_without_weights_are_equal_and_the_result_says_so(tmp_path):
    result = entreval.evaluate(write_study(tmp_path, scheme="code,worst,best\na,0,100\nb,0,10"), 0)
    assert column(result)["U2"] == 50
    assert any("they are equal" in note for note in result.notes)
