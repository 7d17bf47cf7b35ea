"""What survey platforms add to the answers: header rows, timings, and personal columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from entreval.arrays import Floats, Mask
from entreval.errors import InputError, Problem
from entreval.language import N_, _
from entreval.privacy import PERSONAL_VALUE, QUESTION_NUMBER, asked, is_personal
from entreval.tables.headers import spellings
from entreval.tables.reading import open_table
from entreval.tables.table import Table
from entreval.tables.text import key

_LOGIN = r"[A-Za-z][a-z]+[._][A-Za-z][a-z]+\d+"
_NETWORK = re.compile(r"(来自)?ip.*|location.*|地理位置.*|来源详情")
_DURATIONS = ("所用时间", "答题时长", "Duration (in seconds)", "duration", "seconds")
_TIMES = (("StartDate", "EndDate"), ("开始答题时间", "结束答题时间"))
_BOOKKEEPING = re.compile(
    r"(response|respondent)?(id|set)|no\.?|row|status|progress|finished|timestamp|userlanguage"
    r"|(start|end|recorded)date|distributionchannel|duration.*|seconds"
    r"|[序编]号|.*时间|答题时长|来源|总分"
)
# Qualtrics' own columns, with the codes and the words that mark a row as no finished response.
_TRIALS = N_("Previews, tests and spam were left out: {count:,}.")
_NOT_SUBMITTED = (
    ("Status", r"(1|2|8|9|12|17|40)(\.0)?|.*(preview|test|spam|预览|测试|垃圾).*", _TRIALS),
    ("DistributionChannel", "preview|test", _TRIALS),
    ("Finished", r"0(\.0)?|false|假|否", N_("Unfinished responses were left out: {count:,}.")),
)
_UNIVERSITY = re.compile(
    r"(所在|就读|来自)?的?(哪所|哪个)?(学校|院校|高校|大学)(名称)?(是)?"
    r"|(which|what)?(university|institution|college|school)(name|doyouattend)?"
)


@dataclass(frozen=True, eq=False)
class Export:
    """A survey's responses. `table` has no personal column, and no row but responses."""

    table: Table
    wording: dict[str, str]
    """The question under each column, where the file gives it apart from the header."""
    personal: Table
    """The columns left out, which may match people to each other but go into no result."""
    left_out: tuple[Problem, ...] = ()
    """How many rows were no student's finished response."""

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for column in self.table.columns:
            header = unicodedata.normalize("NFKC", column)
            names = [self.wording.get(column, "")]
            if number := QUESTION_NUMBER.match(header):
                header, short = header[number.end() :], "_".join(filter(None, number.groups()))
                names += [short, f"Q{short}", header]
            # A row of a grid is `question [row]` or `question—row`.
            for text in (header, *re.findall(r"(?:\[|—)([^\[\]—]+)\]?$", header)):
                names += [text, *re.findall(r"^\[?([A-Za-z]+\*?\d+)(?![A-Za-z0-9_]|\.\d)", text)]
                names += re.findall(r"^\[(\w+)\]", text)
            for name in {key(name).rstrip(":?.。") for name in names if name}:
                found.setdefault(name, []).append(column)
        return found

    @property
    def questions(self) -> list[str]:
        """The columns that respondents filled in, as opposed to the platform."""
        return [c for c in self.table.columns if not _BOOKKEEPING.fullmatch(key(c))]

    @property
    def contacts(self) -> list[str]:
        """The personal columns that tell people apart, as a shared network or place does not."""
        return [c for c in self.personal.columns if not _NETWORK.fullmatch(asked(c))]

    def find(self, name: str) -> str | None:
        """The column that `name` heads, or whose question has that number, code or wording."""
        if column := self.table.find(name):
            return column
        found = self._by_name.get(key(name).rstrip(":?.。"), [])
        if len(found) > 1:
            message = _(
                "“{name}” may mean any of these columns: {columns}. Give the whole header.",
                name=name,
                columns=", ".join(found[:5]),
            )
            raise InputError(Problem(message, self.table.origin))
        return found[0] if found else None

    def need(self, name: str) -> str:
        if column := self.find(name):
            return column
        if column := self.personal.find(name):
            message = _("This column holds personal data, which goes into no result.")
            raise InputError(Problem(message, self.personal.place(column=column)))
        return self.table.need(name)

    def institution(self) -> str | None:
        """The column that names each respondent's university, if there is one."""
        asking = (
            column
            for column in self.table.columns
            if _UNIVERSITY.fullmatch(subject := asked(self.wording.get(column, column)))
            or subject in spellings("institution")
        )
        return self.find("institution") or next(asking, None)

    def student(self) -> str | None:
        """The column of student numbers, if there is one."""
        asking = (c for c in self.table.columns if asked(c) in spellings("student"))
        return self.table.find("student") or next(asking, None)

    def student_like(self, name: str) -> str:
        """The student column of a file whose twin had one called `name`; "" if there is none."""
        if name and (self.personal.find(name) or self.find(name)):
            return name
        return self.student() or ""

    def take(self, rows: Mask) -> "Export":
        return replace(self, table=self.table.take(rows), personal=self.personal.take(rows))

    def response(self) -> str | None:
        """The column of the platform's own response numbers, if there is one."""
        return self.table.find("response id", "respondent id", "respondent", "id", "序号", "编号")

    def seconds(self) -> Floats | None:
        """How long each response took, if the platform says; NaN where it does not."""
        table = self.table
        if column := table.find(*_DURATIONS):
            index, distinct = pd.factorize(table.texts(column))
            return np.asarray(np.take([_seconds(text) for text in distinct], index), float)
        for names in _TIMES:
            if all(columns := [table.find(name) for name in names]):
                start, end = (
                    pd.to_datetime(table.texts(c or ""), errors="coerce", format="mixed", utc=True)
                    for c in columns
                )
                return np.array((end - start).dt.total_seconds(), float)
        return None


def without_skips(identifiers: pd.Series) -> pd.Series:
    """The identifiers, blank where a platform marked the question as skipped."""
    return identifiers.mask(identifiers.isin(["(空)", "(跳过)", "-2", "-3", "-99"]), "")


def _seconds(text: str) -> float:
    if re.fullmatch(r"\d+(:\d\d){1,2}", text):
        return sum(float(part) * 60.0**at for at, part in enumerate(text.split(":")[::-1]))
    parts = re.findall(r"(\d+(?:\.\d+)?) ?([时小分hm]?)", text)
    units = {"时": 3600, "小": 3600, "h": 3600, "分": 60, "m": 60, "": 1}
    return sum(float(count) * units[unit] for count, unit in parts) if parts else np.nan


def looks_personal(cells: pd.Series) -> pd.Series:
    """Which cells are an IP address, an e-mail address, a phone number or an identity number."""
    return cells.str.fullmatch(PERSONAL_VALUE)


def quotable(cell: str) -> str:
    """A cell as a message may quote it: why a university was set aside goes into the result."""
    return re.sub(PERSONAL_VALUE, "•••", cell[:200])[:80]


def publishable(identifiers: pd.Series) -> pd.Series:
    """The identifiers that are codes. One that may be a name or a way to reach someone is blank."""
    code = identifiers.str.fullmatch(r"[!-~]*[0-9][!-~]*|R_[A-Za-z0-9]+")
    personal = looks_personal(identifiers) | identifiers.str.fullmatch(_LOGIN)
    return identifiers.where(code & ~personal, "")


def export_of(table: Table, *, every_row: bool = False) -> Export:
    """The responses in a table from Wenjuanxing, Tencent, Qualtrics, Google Forms or SPSS.

    Any other table passes through, less its personal columns. Rows keep their places in the file.
    Qualtrics' previews, tests, spam and unfinished responses stay only with `every_row`.
    """
    wording = {c: text for c, text in table.cells.attrs.get("labels", {}).items() if text}
    if extra := _extra_header_rows(table):
        wording = {column: str(text) for column, text in table.cells.iloc[0].items()}
        table = table.take(np.arange(extra, len(table)))
        # The oldest layout numbers its own columns, and names them in the second row.
        names = {c: wording[c] for c in table.columns if re.fullmatch(r"V\d+", c) and wording[c]}
        uses = Counter([*table.columns, *names.values()])
        names = {old: new for old, new in names.items() if uses[new] == 1}
        table = replace(
            table,
            cells=table.cells.rename(columns=names),
            headers={names.get(c, c): names.get(c, h) for c, h in table.headers.items()},
            positions={names.get(c, c): at for c, at in table.positions.items()},
        )
    personal = [
        column
        for column in table.columns
        if any(
            is_personal(text)
            for text in (table.headers.get(column, column), wording.get(column, ""))
        )
    ]
    public = replace(table, cells=table.cells.drop(columns=personal))
    export = Export(public, wording, replace(table, cells=table.cells[personal]))
    qualtrics = extra or ("Finished" in table.columns and "responseid" in map(key, table.columns))
    return _submitted(export) if qualtrics and not every_row else export


def _submitted(export: Export) -> Export:
    for column, marks, message in _NOT_SUBMITTED:
        table = export.table
        if column in table.columns:
            marked = table.texts(column).str.fullmatch(marks, case=False).to_numpy()
            if marked.any():
                note = Problem(_(message, count=marked.sum()), table.place(marked.argmax(), column))
                export = replace(export.take(~marked), left_out=(*export.left_out, note))
    return export


def _extra_header_rows(table: Table) -> int:
    """Qualtrics puts the questions' wording, and then their import ids, below the header."""
    top = [[str(cell) for cell in row] for row in table.cells.head(2).to_numpy().tolist()]
    for at, row in enumerate(top):
        if any(re.match(r"\{\s*['\"]ImportId", cell) for cell in row):
            return at + 1
    if not top:
        return 0
    own = {"startdate", "enddate", "responseid", "v1", "duration(inseconds)"}
    cells = [cell for c, cell in zip(table.columns, top[0], strict=True) if key(c) in own]
    titles = own | {"开始日期", "结束日期"}
    return int(any(key(cell) in titles for cell in cells))


def open_export(path: Path, expect: Collection[str] = (), *, every_row: bool = False) -> Export:
    return export_of(open_table(path, expect=expect), every_row=every_row)
