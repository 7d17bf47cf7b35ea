"""Reading a table of measured figures: a column for each indicator, or a row for each figure."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice

import numpy as np
import pandas as pd

from entreval.arrays import Integers
from entreval.errors import Place, Problems
from entreval.language import _
from entreval.study import limits
from entreval.study.scheme import Node, Scheme
from entreval.study.settings import Settings
from entreval.study.years import read_years
from entreval.tables.layout import SUMMARY
from entreval.tables.numbers import Numbers
from entreval.tables.table import Table
from entreval.tables.text import key, unbracketed

INDICATOR_HEADERS = ("institution", "name", "group", "year", "code", "value")
_NAMED = ("学校", "院校", "高校", "university")
_JOIN = " / "


@dataclass(frozen=True)
class Column:
    """One quantity's figures. `records` says whose each is; `rows`, where it stands in the file."""

    records: Integers
    rows: Integers
    numbers: Numbers
    place: Place

    @property
    def filled(self) -> bool:
        return bool((~np.isnan(self.numbers.values) | self.numbers.not_applicable).any())


@dataclass(frozen=True)
class Sheet:
    """What one table gives.

    `records` has a row for each institution and year: `institution, year, name, group, place`.
    `offered` lists the headers or codes in the table, for suggestions.
    """

    records: pd.DataFrame
    columns: dict[str, Column]
    years: dict[int, str]
    offered: Sequence[str]
    origin: Place


def match_headers(
    headers: Sequence[str], wanted: Mapping[str, Node], settings: Settings
) -> dict[str, str]:
    """For each code, the header that stands for it: as mapped, its code, its name, or `C11 …`."""
    by_key = {key(header): header for header in reversed(headers)}
    found: dict[str, str] = {}
    mapped = {code: [_JOIN.join(settings.headers(code))] for code in wanted}
    names = {code: node.names for code, node in wanted.items()}
    for spellings in (mapped, {code: [code] for code in wanted}, names):
        taken = set(found.values())
        claims: dict[str, list[str]] = {}
        for code in wanted.keys() - found.keys():
            if header := next(filter(None, (by_key.get(key(s)) for s in spellings[code])), None):
                claims.setdefault(header, []).append(code)
        for header, codes in claims.items():
            if spellings is mapped or (len(codes) == 1 and header not in taken):
                found |= dict.fromkeys(codes, header)
    loosely: dict[str, list[str]] = {}
    keys = set(map(key, wanted))
    for header in set(headers) - set(found.values()):
        lead = re.match(r"(.+?)(?:[\s:：(（\[、]|(?<=[0-9])(?=[\u4e00-\u9fff]))", header)
        loosely.setdefault(unbracketed(header), []).append(header)
        if lead and key(lead[1]) != unbracketed(header) and key(lead[1]) in keys:
            loosely.setdefault(key(lead[1]), []).append(header)
    stems = {code: {key(code), *map(unbracketed, wanted[code].names)} for code in wanted}
    uses = Counter(stem for each in stems.values() for stem in each)
    for code in wanted.keys() - found.keys():
        near = {header for stem in stems[code] for header in loosely.get(stem, [])}
        if len(near) == 1 and all(uses[stem] == 1 for stem in stems[code]):
            found[code] = near.pop()
    return {code: found[code] for code in wanted if code in found}


def read_sheet(
    table: Table, scheme: Scheme, settings: Settings, problems: Problems, *, is_return: bool = False
) -> Sheet:
    """A return has no other figures to show what a bare `0.4` means for a percentage."""
    table = _without_totals(table, settings, problems)
    who = _who(table, settings, problems)
    years, labels = read_years(table, settings.find(table, "year"), problems)
    who["year"] = years
    records = who.groupby(["institution", "year"], sort=False).ngroup().to_numpy()
    wanted = scheme.quantities
    code_columns = [table.find(header) for header in settings.headers("code") or ["code"]]
    value = settings.find(table, "value")
    headed = match_headers(list(table.headers.values()), wanted, settings)
    if value and all(code_columns) and not set(headed.values()) - {value}:
        parts = [table.texts(str(column)) for column in code_columns]
        codes = parts[0].str.cat(parts[1:], sep=_JOIN) if parts[1:] else parts[0]
        offered = codes.unique().tolist()
        found = {code: (rows, value) for code, rows in _rows_of(codes, wanted, settings)}
        checked = [rows for rows, _column in found.values()]
    else:
        offered, everyone = table.columns, np.arange(len(table))
        found = {code: (everyone, table.need(header)) for code, header in headed.items()}
        checked = [everyone]
        roles = [settings.find(table, role) for role in INDICATOR_HEADERS[:4]]
        table.note_unused(
            {*roles, table.find(*_NAMED), *(c for _rows, c in found.values())}, problems
        )
    limits.check(
        (records.max(initial=0) + 1) * len(found), limits.FIGURES, _("figures"), table.origin
    )
    for rows in checked:
        _refuse_repeats(table, who["institution"], records, rows, problems)
    # A long table's column is read whole, so that all its cells say which the decimal mark is.
    parsed = lru_cache(1)(partial(table.parse, one_unit=False))
    file_rows, columns = table.cells.index.to_numpy(), {}
    for code, (rows, column) in found.items():
        numbers = parsed(column).take(rows)
        if numbers.percent.any() or (is_return and wanted[code].is_plain_percentage):
            numbers = numbers.as_percentages()
        extreme = np.flatnonzero(limits.out_of_range(numbers.values)).tolist()
        faults = numbers.faults | dict.fromkeys(extreme, limits.range_fault())
        for at, fault in islice(faults.items(), 1000):
            problems.add(fault, table.place(rows[at], column))
        columns[code] = Column(records[rows], file_rows[rows], numbers, table.place(None, column))
    firsts = np.unique(records, return_index=True)[1]
    # Blank names and groups give way to any that another of the record's rows has.
    given = who.mask(who == "").groupby(records).first().fillna("")
    origin = table.origin
    given["place"] = [Place(origin.file, origin.sheet, row) for row in file_rows[firsts].tolist()]
    return Sheet(given, columns, labels, offered, origin)


def _without_totals(table: Table, settings: Settings, problems: Problems) -> Table:
    """A subtotal or a provincial mean must not be ranked, wherever in the table it stands."""
    totals = np.zeros(len(table), bool)
    for column in filter(None, (settings.find(table, role) for role in ("institution", "name"))):
        cells = table.texts(column)
        totals |= cells.isin(
            [cell for cell in cells.unique() if SUMMARY.fullmatch(cell)]
        ).to_numpy()
    for row in np.flatnonzero(totals)[:200].tolist():
        problems.notice(_("This row sums up the others, and was left out."), table.place(row))
    return table.take(~totals) if totals.any() else table


def _who(table: Table, settings: Settings, problems: Problems) -> pd.DataFrame:
    """Each row's institution, name and group. Without codes, names stand in for them."""
    for role in ("institution", "name", "group", "year"):
        if settings.headers(role):
            settings.need(table, role)
    name = settings.find(table, "name")
    institution = settings.find(table, "institution") or name or table.need("institution")
    name = name or table.find(*_NAMED)
    group = settings.find(table, "group")
    who = {
        "institution": table.identifiers(institution, problems),
        "name": table.texts(name).str.replace(r"\s+", " ", regex=True) if name else "",
        "group": table.identifiers(group, problems, required=False) if group else "",
    }
    return pd.DataFrame(who).reset_index(drop=True)


def _rows_of(
    codes: pd.Series, wanted: Mapping[str, Node], settings: Settings
) -> Iterator[tuple[str, Integers]]:
    """Each quantity's rows in a long table."""
    labels, distinct = pd.factorize(codes)
    keys = np.array([key(label) for label in distinct], dtype=object)
    for code, label in match_headers(distinct.tolist(), wanted, settings).items():
        yield code, np.flatnonzero((keys == key(label))[labels])


def repeats(keys: Integers) -> list[tuple[int, int]]:
    """The first positions whose key stands earlier too, each with that earlier position."""
    _distinct, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    again = np.flatnonzero(firsts[which] != np.arange(len(keys)))[:1000]
    return [(at, int(firsts[which[at]])) for at in again.tolist()]


def _refuse_repeats(
    table: Table, institutions: pd.Series, records: Integers, rows: Integers, problems: Problems
) -> None:
    for at, first in repeats(records[rows]):
        if institution := institutions.iat[rows[at]]:
            message = _(
                "{institution} is also on row {row}, for the same year. Keep one of the two.",
                institution=institution,
                row=table.place(rows[first]).row,
            )
            problems.add(message, table.place(rows[at]))
