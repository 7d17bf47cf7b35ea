import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from entreval import InputError, read_table
from entreval.tables import limits

# Synthetic figures, saved as XLS by LibreOffice. Its `label` column has the format 0"%".
XLS = Path(__file__).with_name("percent.xls")
ODS = (
    '<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" '
    'xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0" '
    'xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"><office:body><office:spreadsheet>'
    '<table:table table:name="S">{}</table:table></office:spreadsheet></office:body>'
    "</office:document-content>"
)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def ods(path, *rows):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", ODS.format("".join(rows)))
    return path


def text(words, attributes=""):
    cell = f'<table:table-cell office:value-type="string" {attributes}>'
    return f"{cell}<text:p>{words}</text:p></table:table-cell>"


def row(*cells, attributes=""):
    return f"<table:table-row {attributes}>{''.join(cells)}</table:table-row>"


def test_a_code_typed_as_a_number_has_no_decimal_point(tmp_path):
    workbook(tmp_path / "t.xlsx", S=[["institution", "x"], [4132010284, 0.1 + 0.2], ["007", 1.234]])
    assert read_table(tmp_path / "t.xlsx").to_dict("list") == {
        "institution": ["4132010284", "007"],
        "x": [pytest.approx(0.3), 1.234],
    }


def test_a_code_too_long_for_a_spreadsheet_is_refused(tmp_path):
    workbook(tmp_path / "t.xlsx", S=[["student", "x"], [320102199901011234, 1]])
    with pytest.raises(InputError, match=r"A2.*rounded"):
        read_table(tmp_path / "t.xlsx")


def test_percentages_and_merged_cells_read_as_they_show(tmp_path):
    book = workbook(
        tmp_path / "t.xlsx",
        S=[["Title"], [], ["parent", "x", "y"], ["T", 0.35, 35], [None, 0.07, 7]],
    )
    sheet = book["S"]
    sheet.merge_cells("A1:C1")
    sheet.merge_cells("A4:A5")
    sheet["B4"].number_format, sheet["B5"].number_format = "0%", "0.000%"
    sheet["C4"].number_format = '0"%"'
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx").to_dict("list") == {
        "parent": ["T", "T"],
        "x": [35, 7],
        "y": [35, 7],
    }


def test_an_ods_file_reads_as_it_shows(tmp_path):
    share = '<table:table-cell office:value-type="percentage" office:value="0.35"/>'
    path = ods(
        tmp_path / "t.ods",
        row(text("parent"), text("x")),
        row(text("T", 'table:number-rows-spanned="2"'), share),
        row("<table:covered-table-cell/>", share),
    )
    assert read_table(path).to_dict("list") == {"parent": ["T", "T"], "x": [35, 35]}


def test_a_formula_gives_its_value_or_an_error_and_never_a_blank(tmp_path):
    for name, value in (("good", 2), ("bad", "#DIV/0!")):
        with xlsxwriter.Workbook(tmp_path / f"{name}.xlsx") as book:
            sheet = book.add_worksheet("S")
            sheet.write_row(0, 0, ["k", "x"])
            sheet.write(1, 0, "A")
            sheet.write_formula(1, 1, "=1+1", None, value)
    assert read_table(tmp_path / "good.xlsx")["x"].tolist() == [2]
    with pytest.raises(InputError, match=r"sheet S, row 2, column x \(B2\).*#DIV/0!"):
        read_table(tmp_path / "bad.xlsx")
    workbook(tmp_path / "new.xlsx", S=[["k", "x"], ["A", "=1+1"]])
    with pytest.raises(InputError, match=r"B2.*recalculate"):
        read_table(tmp_path / "new.xlsx")


def test_notes_are_passed_over_but_two_tables_need_a_choice(tmp_path):
    table = [["k", "x"], ["A", 1]]
    workbook(tmp_path / "t.xlsx", Notes=[["Read me"], ["first"]], Data=table, Empty=[])
    assert read_table(tmp_path / "t.xlsx").columns.tolist() == ["k", "x"]
    workbook(tmp_path / "t.xlsx", One=table, Two=[["k", "x"], ["B", 2]])
    with pytest.raises(InputError, match="One, Two"):
        read_table(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", "two")["x"].tolist() == [2]


def test_text_saved_under_a_workbooks_name_is_read(tmp_path):
    (tmp_path / "t.xls").write_text("k\tx\nA\t1\n")
    assert read_table(tmp_path / "t.xls")["x"].tolist() == [1]


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.sav", "t.arff"])
def test_a_damaged_file_is_refused_by_name(tmp_path, name):
    workbook(tmp_path / "whole.xlsx", S=[["k", "x"], ["A", 1]])
    (tmp_path / name).write_bytes((tmp_path / "whole.xlsx").read_bytes()[:900])
    with pytest.raises(InputError, match=f"^{name}: "):
        read_table(tmp_path / name)


def test_a_stray_cell_in_the_far_corner_is_refused_before_the_sheet_is_laid_out(tmp_path):
    book = workbook(tmp_path / "t.xlsx", S=[["k", "x"], ["A", 1]])
    book["S"]["XFD1048576"] = 1
    book.save(tmp_path / "t.xlsx")
    repeated = row(
        text("x", 'table:number-columns-repeated="9999"'),
        attributes='table:number-rows-repeated="999999"',
    )
    for path in (tmp_path / "t.xlsx", ods(tmp_path / "t.ods", repeated)):
        with pytest.raises(InputError, match="stray cell"):
            read_table(path)


def test_a_workbook_that_expands_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", limits.MEGABYTE)
    workbook(tmp_path / "t.xlsx", S=[["k", "x"], ["A", 1]])
    with zipfile.ZipFile(tmp_path / "t.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 2 * limits.MEGABYTE)
    with pytest.raises(InputError, match="limit is 1 MB"):
        read_table(tmp_path / "t.xlsx")


def test_typed_formats_keep_their_types(tmp_path):
    frame = pd.DataFrame({"k": ["007", "NA"], "x": [1.5, np.nan]})
    frame.to_parquet(tmp_path / "t.parquet")
    pyreadstat.write_sav(frame, tmp_path / "t.sav")
    for name in ("t.parquet", "t.sav"):
        pd.testing.assert_frame_equal(read_table(tmp_path / name), frame)
    (tmp_path / "t.arff").write_text(
        "% note\n@RELATION r\n@attribute 'a b' {z, 'y y', x}\n@attribute n real\n@data\nx,1\n?,?\n"
    )
    table = read_table(tmp_path / "t.arff")
    assert table["a b"].cat.categories.tolist() == ["z", "y y", "x"]
    assert table.isna().to_numpy().tolist() == [[False, False], [True, True]]


def test_a_percentage_in_an_xls_file_is_read_as_it_is_shown():
    assert read_table(XLS).to_dict("list") == {
        "k": ["A", "B"],
        "built in": [35, 120],
        "custom": [12.5, 0.4],
        "label": [35, 7],
        "plain": [0.35, 0.5],
    }


def test_true_is_not_taken_for_the_one_beside_it(tmp_path):
    workbook(tmp_path / "t.xlsx", S=[["k", "x"], ["A", 1.0], ["B", True], ["C", "word"]])
    assert read_table(tmp_path / "t.xlsx")["x"].tolist() == ["1", "TRUE", "word"]
