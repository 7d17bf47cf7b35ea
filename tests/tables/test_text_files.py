import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from entreval import InputError, read_table
from entreval.tables import limits
from entreval.tables.reading import open_table
from entreval.tables.writing import write_csv


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "table.csv"

    def save(text, encoding="utf-8"):
        path.write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize(
    ("separator", "encoding"),
    [(",", "gbk"), (",", "utf-8-sig"), ("\t", "utf-16"), ("\t", "utf-16-le"), (";", "utf-8")],
)
def test_a_chinese_table_reads_alike_in_any_encoding(saved, separator, encoding):
    table = read_table(saved("学校,得分\r\n甲大学,80\r\n".replace(",", separator), encoding))
    assert table.to_dict("list") == {"学校": ["甲大学"], "得分": [80]}


@pytest.mark.parametrize(
    ("word", "encoding"), [("良好", "gbk"), ("创业管理与工程", "gbk"), ("Liège", "cp1252")]
)
def test_one_word_repeated_far_down_a_file_decides_its_encoding(saved, word, encoding):
    table = read_table(saved("a,b\n" + "1,plain\n" * 30_000 + f"2,{word}\n" * 50, encoding))
    assert table["b"].iloc[-1] == word


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y\nA,1,2.5\nB,3,4\n",
        "Returns for 2025\n\nname,x,y\nA,1,2.5\nB,3,4\n\n\n,,\n",
        "Exported by,the office\nDate,2025-01-02\n\nname,x,y\nA,1,2.5\nB,3,4",
        "sep=;\nname;x;y\nA;1;2,5\nB;3;4\n",
        "name,x,y\rA,1,2.5\r\r   \rB,3,4\r",
        "name,x,y,\nA,1,2.5,\nB,3,4,\n",
        ",,,\n,name,x,y\n,A,1,2.5\n,B,3,4\n",
        '"name", "x", "y"\n"A", "1", "2.5" \n"B", "3", "4"\n',
        "name , x ,y\n A\u00a0,１,2.5\nB\u200b, 3.0 ,+4\n",
        "name,x,y\n,(count),%\nA,1,2.5\nB,3,4\n",
        "name,x,y\nA,1,2.5\nname,x,y\nB,3,4\nTotal,4,6.5\n",
        "name,x,y\nA,1,2.5\nB,3,4\n合计,4,6.5\n注：单位为万元\n",
        "```csv\nname,x,y\nA,1,2.5\nB,3,4\n```\n",
    ],
)
def test_what_surrounds_a_table_changes_nothing(saved, text):
    assert read_table(saved(text)).to_dict("list") == {
        "name": ["A", "B"],
        "x": [1, 3],
        "y": [2.5, 4],
    }


@pytest.mark.parametrize(
    ("separator", "cells", "values"),
    [
        (";", ["12,5", "1.234,5", "1.234", "1,234"], [12.5, 1234.5, 1234, 1.234]),
        (",", ["1,234", "1,234,567.5", "1.234"], [1234, 1234567.5, 1.234]),
        (",", ["1,234", "12"], [1234, 12]),
        (",", ["12,5", "3"], [12.5, 3]),
        (";", ["1\u00a0234,5", "1'234", "0,125"], [1234.5, 1234, 0.125]),
        (",", ["35%", "40", "１２．５％"], [35, 40, 12.5]),
        (",", ["¥1,200", "$3", "(4)", "−5", "1e3", "12,34,567"], [1200, 3, -4, -5, 1000, 1234567]),
        (",", ["1", "-", "n/a", "NaN", "2"], [1, np.nan, np.nan, np.nan, 2]),
    ],
)
def test_numbers_are_read_as_they_were_meant(saved, separator, cells, values):
    text = f"k{separator}x\n" + "".join(f'r{separator}"{cell}"\n' for cell in cells)
    np.testing.assert_array_equal(read_table(saved(text))["x"], values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k;x\nA;1,234\nB;5\n", r"row 2, column x \(B2\).*may mean 1234 or 1.234"),
        ('k,x\nA,"12,5"\nB,1.234\n', "row 3.*may mean"),
        ("k,x\nA,35%\nB,0.4\n", "row 3.*0.4% or 40%"),
        ("k,x\nA,1\nB,#DIV/0!\n", "row 3.*#DIV/0!"),
        ('k,x\nA,1\n"B,2\nC,3\n', "row 3.*quote"),
        ("k,x\nA,1\nB,1,234\nC,3\nD,4\n", "row 3.*more cells than the header"),
        ("institution,x\n4.13201E+09,1\n", "row 2.*rounded"),
        ("", "empty"),
        ("<html><table></table></html>", "web page"),
    ],
)
def test_doubtful_files_are_refused_with_the_place(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(text))


def test_a_word_among_numbers_is_an_error_for_a_job_and_text_for_a_caller(saved):
    path = saved("k,x\n" + "A,1\n" * 9 + "B,about 30\n")
    assert read_table(path)["x"].iloc[-1] == "about 30"
    with pytest.raises(InputError, match=r"B11.*about 30"):
        open_table(path).frame(strict=True)


def test_identifiers_stay_text(saved):
    text = 'institution,a,b,c\n12.0,00123,NA,123456789012345678\n="007",7,None,1\n'
    assert read_table(saved(text)).to_dict("list") == {
        "institution": ["12", "007"],
        "a": ["00123", "7"],
        "b": ["NA", "None"],
        "c": ["123456789012345678", "1"],
    }


def test_rows_keep_their_numbers_past_line_breaks_and_short_rows(saved):
    table = open_table(saved('Title\n\nk,x,y\n"A\nB",1,2\nC,3\n\nD,5,6\n'))
    assert table.cells.index.tolist() == [4, 5, 7]
    assert table.cells["y"].tolist() == ["2", "", "6"]


def test_a_repeated_header_is_an_error_only_when_asked_for(saved):
    table = open_table(saved("k,x,X ,x\nA,1,2,3\n"))
    assert table.columns == ["k", "x", "X", "x (2)"]
    assert table.need("K") == "k"
    with pytest.raises(InputError, match="3 columns are headed"):
        table.need("x")


def test_formulas_are_written_inert_and_read_back_whole(tmp_path):
    frame = pd.DataFrame({"=name": ["=1+1", "@x", "-2+3", "+a", "plain"], "n": [-1, 2, 3, 4, 5]})
    write_csv(frame, tmp_path / "out.csv")
    raw = (tmp_path / "out.csv").read_bytes()
    assert raw.startswith(b"\xef\xbb\xbf'=name,n\r\n'=1+1,-1\r\n'@x,2\r\n'-2+3,3\r\n'+a,4\r\n")
    pd.testing.assert_frame_equal(read_table(tmp_path / "out.csv"), frame)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit is 2,048 MB"):
        read_table(tmp_path / "huge.csv")


cell = st.text('ab ,;"\n甲é', max_size=8).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(cell, cell, cell), min_size=1, max_size=8), st.sampled_from(",;\t"))
def test_what_pythons_csv_writes_is_read_back(saved, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("p", "q", "r"), *rows])
    assert list(read_table(saved(text.getvalue())).itertuples(index=False, name=None)) == rows


@given(st.one_of(st.binary(max_size=200), st.text('a1,;."\n\r\t %-(e', max_size=60)))
def test_any_bytes_give_a_table_or_a_message(saved, content):
    try:
        outcome = read_table(saved(content))
    except InputError as error:
        outcome = str(error)
    assert isinstance(outcome, pd.DataFrame) or outcome.startswith("table.csv")


def test_a_currency_sign_in_a_row_of_units_is_no_figure(tmp_path):
    (tmp_path / "t.csv").write_text("k,fee,share\n,$,%\nA,12,30\n")
    assert read_table(tmp_path / "t.csv").to_dict("list") == {
        "k": ["A"],
        "fee": [12],
        "share": [30],
    }


@given(
    st.sampled_from(["12345", "ABCDE"]).flatmap(
        lambda scale: st.tuples(
            st.lists(st.lists(st.sampled_from(scale), min_size=3, max_size=3), min_size=1),
            st.sets(st.sampled_from(scale), min_size=2),
        )
    ),
    st.sampled_from(["", "A title\n", "A title\n\n"]),
    st.sampled_from(["no.,1. Why,2. How,3. When", ",x,y,z", "institution,1,2,3", "school,A,B,C"]),
)
def test_expected_names_among_the_data_never_move_the_header(saved, answers, title, header):
    rows, expected = answers
    body = "".join(f"{at},{','.join(row)}\n" for at, row in enumerate(rows, 1))
    table = open_table(saved(f"{title}{header}\n{body}"), expect=["institution", *expected])
    assert table.columns[1:] == header.split(",")[1:]
    assert table.cells.iloc[:, 1:].to_numpy().tolist() == rows


def test_expected_words_that_recur_are_data(saved):
    path = saved("who,first,second\nA,art,law\nB,law,law\n")
    assert open_table(path, expect=["art", "law"]).columns == ["who", "first", "second"]


@pytest.mark.parametrize(
    ("above", "header"),
    [("X1,X2,X3", "id,age,fee"), ("id,Input,Output", "id,a,b"), ("id,Input,", "id,1,2")],
)
def test_expected_names_still_find_the_header_below_a_wide_row(saved, above, header):
    path = saved(f"{above}\n{header}\nU1,1,2\nU2,30,40\n")
    assert open_table(path, expect=header.split(",")).columns == header.split(",")
