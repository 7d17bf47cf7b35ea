"""Whatever is wrong with a file's bytes, the reader gives a table or names the file."""

import errno
import zipfile
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from entreval import InputError, read_table
from entreval.errors import Place
from entreval.tables.damage import refusing_damage
from tests.tables.test_workbooks import ODS, XLS, ods, row, text


def test_a_workbook_with_any_one_byte_changed_is_read_or_refused(tmp_path):
    whole = ods(tmp_path / "t.ods", row(text("a"), text("b")), row(text("c"), text("d")))
    content, refused = whole.read_bytes(), 0
    for at in range(4, len(content)):
        whole.write_bytes(content[:at] + bytes([content[at] ^ 0xF1]) + content[at + 1 :])
        try:
            read_table(whole)
        except InputError:
            refused += 1
    assert refused > len(content) / 2


@pytest.mark.parametrize(
    "content",
    [
        ODS.format(row(text("a"), attributes='table:number-rows-repeated="many"')),
        ODS.format(row(text("a", 'table:number-columns-repeated=""'))),
        '<?xml version="1.0" encoding="UTF-9"?>' + ODS.format(""),
    ],
    ids=["rows", "columns", "encoding"],
)
def test_a_workbook_with_unsound_xml_is_refused(tmp_path, content):
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("content.xml", content)
    with pytest.raises(InputError, match=r"t\.ods: The workbook is damaged"):
        read_table(tmp_path / "t.ods")


def test_a_full_disk_is_not_blamed_on_the_file():
    with pytest.raises(OSError, match="full"), refusing_damage(str, Place("t.zip")):
        raise OSError(errno.ENOSPC, "full")


def test_a_very_long_cell_does_not_hide_the_separator(tmp_path):
    (tmp_path / "t.csv").write_text("a;b\n1;x\n2;" + "y" * 200_000 + "\n")
    assert read_table(tmp_path / "t.csv")["b"].str.len().tolist() == [1, 200_000]


@pytest.mark.parametrize(("start", "length"), [("3,4,", 200_000), ("3,", 34_000_000)])
def test_a_row_too_long_to_read_is_refused(tmp_path, start, length):
    (tmp_path / "t.csv").write_text(f"a,b\n1,2\n{start}{'x' * length}\n")
    with pytest.raises(InputError, match=r"t\.csv: A row is too long"):
        read_table(tmp_path / "t.csv")


def test_a_sheet_under_another_namespace_does_not_slip_past_the_limits(tmp_path):
    path = ods(tmp_path / "t.ods", row(text("a"), text("b")), row(text("c"), text("d")))
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content.replace(b"xmlns:office:1.0", b"xmlns:other"))
    with pytest.raises(InputError, match=r"t\.ods: The workbook is damaged"):
        read_table(path)


@settings(max_examples=200)
@example(at=3489, byte=b"\xe5")
@example(at=3664, byte=b"\xf1")
@given(at=st.integers(8, XLS.stat().st_size - 1), byte=st.binary(min_size=1, max_size=1))
def test_an_xls_file_with_a_byte_changed_is_read_or_refused(tmp_path_factory, at, byte):
    path, content = tmp_path_factory.getbasetemp() / "changed.xls", XLS.read_bytes()
    path.write_bytes(content[:at] + byte + content[at + 1 :])
    with suppress(InputError):
        assert len(read_table(path).columns)
