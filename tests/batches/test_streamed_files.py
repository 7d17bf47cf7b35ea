"""A file read in batches gives what `read_table` gives, and the same errors."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from entreval import InputError, read_table
from entreval.batches import chunks, files
from entreval.batches.engine import LocalEngine
from entreval.batches.files import first_rows, open_large
from entreval.tables.reading import open_table

ROWS = 3000


@pytest.fixture(autouse=True, scope="module")
def _small_chunks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "CHUNK_CHARACTERS", 12_000)
        patch.setattr(files, "CHUNK_CHARACTERS", 12_000)
        patch.setattr(chunks, "_SAMPLE_BYTES", 8_000)
        yield


def streamed(path, **options):
    table = open_large(path, path.with_suffix(".converted"), **options)
    batches = table.source(LocalEngine(), rows=700).map(lambda batch: batch.rows.cells)
    return table, pd.concat(batches)


def lines(changes=(), separator=",", header=("student", "score", "hours", "major")):
    rows = [[f"{at:05}", str(at % 97), str(at % 7), "abc"[at % 3]] for at in range(ROWS)]
    for row, column, cell in changes:
        rows[row][column] = cell
    return "".join(separator.join(row) + "\n" for row in [header, *rows])


def assert_reads_alike(path):
    try:
        expected = read_table(path)
    except InputError as error:
        with pytest.raises(InputError) as caught:
            streamed(path)
        assert set(caught.value.problems) == set(error.problems)  # noqa: PT017
        return
    table, cells = streamed(path)
    whole = open_table(path)
    pd.testing.assert_frame_equal(cells.reset_index(drop=True), expected)
    assert cells.index.tolist() == whole.cells.index.tolist()
    assert table.layout.notices == whole.notices
    assert table.layout.place(column="score") == whole.place(column="score")


LATE_CHINESE = lines([(at, 3, "创业管理与工程") for at in range(2900, 2950)])
FILES = {
    "plain": lines().encode(),
    "windows": lines().replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lines().replace("\n", "\r").encode(),
    "no last line break": lines()[:-1].encode(),
    "utf-8 far down": LATE_CHINESE.encode(),
    "utf-16 with tabs": LATE_CHINESE.replace(",", "\t").encode("utf-16"),
    "title and footnotes": f"Scores\n\n{lines()}Total,12,3,\n\nNote: synthetic\n\n".encode(),
    "joined files": (lines() + "\n" + lines()).encode(),
    "rows that look like totals": lines([(at, 0, "# 1") for at in range(ROWS - 1)]).encode(),
    "line breaks in cells": lines([(at, 3, '"a,\n""b"""') for at in range(0, ROWS, 2)]).encode(),
    "a stray quote": lines([(1500, 3, '5" disk')]).encode(),
    "an open quote": lines([(1500, 3, '"oops')]).encode(),
    "a late decimal comma": lines([(3, 1, "1,234"), (2990, 1, "2,5")], ";").encode(),
    "a mark from another column": lines([(3, 1, "1.234"), (2990, 2, "2,5")], ";").encode(),
    "an unsettled mark": lines([(1700, 1, "1,234")], ";").encode(),
    "a late percent": lines([(3, 1, "0.5"), (2990, 1, "35%")]).encode(),
    "a late word": lines([(2990, 1, "absent")]).encode(),
    "a late code": lines([(2990, 1, "007")]).encode(),
    "a run of n/a": lines([(at, 1, "n/a") for at in range(2000)]).encode(),
    "spreadsheet errors": lines([(10, 3, "#REF!"), (2500, 3, "#DIV/0!")]).encode(),
    "a rounded identifier": lines([(2500, 0, "4.1E+17")]).encode(),
    "a spilled row": lines([(2500, 3, "a,b")]).encode(),
    "an unnamed column, filled late": lines(
        [(at, 2, "") for at in range(2500)], header=("student", "score", "", "major")
    ).encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_a_streamed_file_reads_as_a_whole_one(tmp_path, name):
    path = tmp_path / "scores.csv"
    path.write_bytes(FILES[name])
    assert_reads_alike(path)


CELLS = ["", "-", "n/a", "1.5", "2,5", "1,234", "1.234", "35%", "１２", "x", "01", "1-2", " 7 "]


@given(
    st.lists(st.tuples(st.integers(0, ROWS - 1), st.integers(1, 2), st.sampled_from(CELLS))),
    st.sampled_from(";\t"),
)
def test_any_cells_anywhere_read_alike(tmp_path_factory, changes, separator):
    path = tmp_path_factory.mktemp("cells") / "scores.csv"
    path.write_text(lines(changes, separator), encoding="utf-8")
    assert_reads_alike(path)


SCRAPS = [
    '"',
    '""',
    ' "',
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    "\r\n",
    "\0",
    "\ufeff",
    " ",
    "创",
    "Total",
    "-",
]


@given(
    st.lists(
        st.tuples(st.integers(0, len(lines())), st.lists(st.sampled_from(SCRAPS), max_size=4)),
        max_size=4,
    ),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_damage_gives_the_whole_files_table_or_a_refusal(tmp_path_factory, scraps, line_break):
    path, text = tmp_path_factory.mktemp("damage") / "scores.csv", lines().replace("\n", line_break)
    for at, scrap in scraps:
        text = text[:at] + "".join(scrap) + text[at:]
    path.write_bytes(text.encode())
    try:
        read_table(path)
    except InputError:
        with pytest.raises(InputError):
            streamed(path)
    else:
        assert_reads_alike(path)


def test_a_row_longer_than_a_chunk_is_refused_and_never_cut_in_two(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text(lines([(1000, 3, "x" * 30_000)]))
    with pytest.raises(InputError, match="too long"):
        streamed(path)


def test_strict_reading_names_the_word_among_numbers(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text(lines([(2990, 1, "about 30")]))
    with pytest.raises(InputError, match=r"scores.csv, row 2992, column score \(B2992\).*about 30"):
        streamed(path, strict=True)
    _table, cells = streamed(path, strict=True, columns=["Hours"], text=["hours"])
    assert cells.to_dict("list") == {"hours": [str(at % 7) for at in range(ROWS)]}


def test_the_encoding_is_judged_by_text_however_far_down(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_bytes(LATE_CHINESE.encode("gbk"))
    assert streamed(path)[1]["major"].iloc[2900] == "创业管理与工程"


def test_bytes_in_no_one_encoding_are_refused(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_bytes(lines([(at, 3, "创业") for at in range(ROWS)]).encode() + b"1,2,3,\xff\n")
    with pytest.raises(InputError, match="known encoding"):
        streamed(path)


@pytest.mark.parametrize("group", [50, 1000, 10_000])
def test_parquet_is_read_in_place_whatever_its_row_groups(tmp_path, group):
    frame = pd.DataFrame({"score": np.arange(ROWS) / 2, "major": ["a", None] * (ROWS // 2)})
    path = tmp_path / "scores.parquet"
    frame.set_axis(pd.Index(np.arange(ROWS) ** 2, name="id")).to_parquet(path, row_group_size=group)
    table, cells = streamed(path)
    assert (table.path, len(table)) == (path, ROWS)
    pd.testing.assert_frame_equal(cells.reset_index(drop=True), read_table(path))
    assert first_rows(path).columns == ["id", "score", "major"]


def test_a_workbook_is_converted_with_its_places(tmp_path):
    path = tmp_path / "scores.xlsx"
    pd.DataFrame({"score": [1, 2], "major": ["a", "b"]}).to_excel(path, index=False, startrow=2)
    assert_reads_alike(path)


def test_a_table_with_no_rows_has_one_empty_batch(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("score,major\n")
    assert streamed(path)[1].shape == (0, 2)


def test_a_cut_parquet_file_is_refused(tmp_path):
    path = tmp_path / "scores.parquet"
    pd.DataFrame({"score": range(100)}).to_parquet(path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"scores\.parquet: It cannot be read"):
        streamed(path)
