"""Text in cells and headers: decoding it, tidying it and comparing it."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

import chardet
import pyarrow as pa
import pyarrow.compute as pc

from entreval.errors import InputError, Place, Problem
from entreval.language import _

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp1252")
_FOREIGN_WORD = re.compile(rb"[\x80-\xff][0-9\x40-\xff]*")
_WORDS_JUDGED = 5000
_UNSEEN = "\x1b\\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u00ad\u200b\u200e\u200f\u2060\ufeff]"
# `="007"` and `'=1+1` are the ways to make a spreadsheet keep text as text.
_GUARDED = r"""^(?:="(.*)"|'([=+\-@].*))$"""
_UNTIDY = f"^[=']|[\r\u00a0\u0300-\u036f\u1100-\u11ff\u3099\u309a]|{_UNSEEN}"


def encoding_of(data: bytes) -> str:
    """Judged by the distinct words that are not ASCII. NUL bytes mean UTF-16, judged as it is.

    Given a whole table, chardet takes a column of one repeated Chinese word for Western text.
    """
    if b"\0" not in data[:_WORDS_JUDGED]:
        # Often a byte-order mark is all that is not ASCII, and the rest need not be searched.
        searched = data[:100] if data[3:].isascii() else data
        words = islice(_FOREIGN_WORD.finditer(searched), _WORDS_JUDGED)
        data = b" ".join(dict.fromkeys(word[0] for word in words))
    return chardet.detect(data, include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def undecodable(place: Place) -> InputError:
    message = _("This is not text in a known encoding. Save it as CSV UTF-8, or as XLSX.")
    return InputError(Problem(message, place))


def decode(data: bytes, place: Place) -> str:
    try:
        return data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        raise undecodable(place) from error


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


@lru_cache(maxsize=2**15)
def key(name: str) -> str:
    """What is left of a header or a label without its case, width, spacing or full stop."""
    folded = unicodedata.normalize("NFKC", tidy_cell(name)).casefold()
    return re.sub(r"[\s_]+|(?<=\w)[.。]$", "", folded)


def unbracketed(name: str) -> str:
    """The key of a header without the unit or remark that ends it, as in `weight (%)`."""
    return re.sub(r"(?<=.)[(\[【][^(\[【]*[)\]】]$", "", key(name))


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of `known`, or nothing if none is near."""
    by_key = {key(candidate): candidate for candidate in known}
    near = difflib.get_close_matches(key(name), by_key, n=1, cutoff=0.5)
    near = near or [known for known in by_key if key(name) and key(name) in known]
    return " " + _("Did you mean “{name}”?", name=by_key[near[0]]) if near else ""


def column_letter(index: int) -> str:
    """A spreadsheet's name for the column at `index`, counted from 0."""
    return (column_letter(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)


def listed(names: Sequence[str], most: int = 8) -> str:
    """The first few names, for a message."""
    return ", ".join(names[:most]) + (", …" if len(names) > most else "")
