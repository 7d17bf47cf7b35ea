"""Text in cells and headers: decoding it, tidying it and comparing it."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

import chardet
import pyarrow as pa
import pyarrow.compute as pc

from entreval.errors import InputError, Place, Problem
from entreval.language import _

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp1252")
_UNSEEN = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u00ad\u200b\u200e\u200f\u2060\ufeff]"
# `="007"` and `'=1+1` are the ways to make a spreadsheet keep text as text.
_GUARDED = r"""^(?:="(.*)"|'([=+\-@].*))$"""
_UNTIDY = f"^[=']|[\r\u00a0\u0300-\u036f\u1100-\u11ff\u3099\u309a]|{_UNSEEN}"


def decode(data: bytes, place: Place) -> str:
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)
    try:
        return data.decode(encoding["encoding"] or "utf-8")
    except UnicodeDecodeError as error:
        message = _("This is not text in a known encoding. Save it as CSV UTF-8, or as XLSX.")
        raise InputError(Problem(message, place)) from error


def tidy(cells: pa.Array) -> pa.Array:
    """The cells without what nobody sees: outer spaces, control characters, split accents."""
    cells = pc.utf8_trim_whitespace(cells.fill_null(""))
    distinct = pc.unique(cells)
    if not pc.any(pc.match_substring_regex(distinct, _UNTIDY)).as_py():
        return cells
    tidied = pa.array([tidy_cell(cell) for cell in distinct.to_pylist()], cells.type)
    return tidied.take(pc.index_in(cells, distinct))


def tidy_cell(cell: str) -> str:
    cell = re.sub(_UNSEEN, "", unicodedata.normalize("NFC", cell)).strip()
    cell = re.sub("\r\n?", "\n", cell).replace("\u00a0", " ")
    return re.sub(_GUARDED, r"\1\2", cell)


def key(name: str) -> str:
    """What is left of a header or a label once letter case, width and spacing are set aside."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", tidy_cell(name)).casefold())


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of `known`, or nothing if none is near."""
    by_key = {key(candidate): candidate for candidate in known}
    near = difflib.get_close_matches(key(name), by_key, n=1, cutoff=0.5)
    return " " + _("Did you mean “{name}”?", name=by_key[near[0]]) if near else ""


def column_letter(index: int) -> str:
    """A spreadsheet's name for the column at `index`, counted from 0."""
    return (column_letter(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)
