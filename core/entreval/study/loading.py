"""Loading a study, with every problem in it reported at once."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from entreval.errors import InputError, Place, Problems
from entreval.language import _
from entreval.study.experts import EXPERT_HEADERS, Judgment, read_judgments
from entreval.study.indicators import INDICATOR_HEADERS, Sheet, read_sheet
from entreval.study.model import Study, Year
from entreval.study.opinions import REVIEW_HEADERS, Responses, read_reviews, read_survey
from entreval.study.panel_building import build_panel
from entreval.study.register import join_sheets
from entreval.study.returns import read_returns
from entreval.study.scheme import Node, Origin, Scheme
from entreval.study.scheme_checks import stray_leaves
from entreval.study.scheme_table import SCHEME_HEADERS, read_scheme
from entreval.study.snapshot import is_snapshot, load_snapshot
from entreval.study.source import SETTINGS_FILE, Source, open_source
from entreval.tables.table import Table
from entreval.tables.text import key, listed, suggestion
from entreval.threads import side_by_side
from entreval.weights.panel import Panel

_REQUIRED = ("scheme", "indicators")
_TABLE_OF = {"measured": "indicators", "judged": "reviews", "surveyed": "survey"}


def load_study(
    path: str | os.PathLike[str],
    returns: Path | None = None,
    *,
    year: str | None = None,
    complete: bool = True,
) -> Study:
    """The study in a folder, a zip, a workbook or a snapshot, with any further `returns`.

    `year` is the year to be graded, to which reviews and answers without a year belong.
    One that need not be `complete` may still await its figures and its experts' answers.
    """
    if is_snapshot(Path(path)):
        if returns:
            raise InputError(_("A snapshot is frozen, and takes no returns."))
        return load_snapshot(Path(path))
    with open_source(Path(path), returns) as source:
        return read_study(source, year=year, complete=complete)


def read_study(source: Source, *, year: str | None = None, complete: bool = True) -> Study:
    if year is not None:
        source.settings = source.settings.model_copy(update={"year": year})
    return _Loader(source, complete).load()


class _Loader:
    def __init__(self, source: Source, complete: bool) -> None:
        self.source, self.complete = source, complete
        self.settings = source.settings
        self.problems = Problems()

    def tables(self, wanted: Mapping[str, Collection[str]]) -> list[Table | None]:
        """Each table, found by the headers expected. None if it is absent, empty or unreadable."""
        # A workbook's sheets share one reader, which serves one thread.
        threads = 1 if any(entry.sheet for entry in self.source.entries) else None
        found = list(side_by_side(lambda each: self._table(*each), wanted.items(), threads))
        for _table, problems in found:
            self.problems.errors += problems.errors
            self.problems.notices += problems.notices
        return [table for table, _problems in found]

    def _table(self, name: str, expect: Collection[str]) -> tuple[Table | None, Problems]:
        problems = Problems()
        with problems.gathering():
            if (entry := self.source.entry(name)) is not None:
                mapped = (h for each in self.settings.columns for h in self.settings.headers(each))
                table = self.source.read(entry, (*expect, *mapped))
                problems.notices += table.notices
                if len(table):
                    return table, problems
                if name in _REQUIRED:
                    problems.add(_("It has a header, but no rows."), table.origin)
            elif name in _REQUIRED:
                problems.add(self._lack(name), self.source.place)
        return None, problems

    def _lack(self, name: str) -> str:
        message = _(
            "The study has no table {table}: no file such as {table}.csv, and no such sheet.",
            table=name,
        )
        if len(self.source.entries) < 2:
            message += " " + _(
                "A study is a folder of tables, a .zip of one, or a workbook with a sheet for "
                "each table. Check the file's extension, and unpack any other archive."
            )
        return message + suggestion(name, (entry.title for entry in self.source.entries))

    def load(self) -> Study:
        problems, scheme = self.problems, None
        with problems.gathering():
            self.source.check_strays(problems)
        (table,) = self.tables({"scheme": SCHEME_HEADERS})
        with problems.gathering():
            scheme = None if table is None else read_scheme(table, problems)
        codes = [leaf.code for leaf in scheme.leaves] if scheme else []
        indicators, experts, reviews, survey = self.tables(
            {
                "indicators": (*INDICATOR_HEADERS, *codes),
                "experts": EXPERT_HEADERS,
                "reviews": REVIEW_HEADERS,
                "survey": ("institution", *codes),
            }
        )
        if scheme is None:
            raise InputError(*dict.fromkeys(problems.errors))
        problems.notices += stray_leaves(scheme)
        self._check_mapping(scheme)
        sheets, judgments = read_returns(self.source, scheme, problems)
        panel = self._panel(experts, judgments, scheme)
        years: dict[int, Year] = {}
        responses: list[Responses] = []
        with problems.gathering():
            if indicators is not None:
                sheets = [read_sheet(indicators, scheme, self.settings, problems), *sheets]
                given = {name for sheet in sheets for name in sheet.columns}
                years = join_sheets(sheets, [q for q in scheme.quantities if q in given], problems)
        if not years:
            raise InputError(*dict.fromkeys(problems.errors))
        for table, read in ((reviews, read_reviews), (survey, read_survey)):
            with problems.gathering():
                found = (
                    None if table is None else read(table, scheme, self.settings, years, problems)
                )
                responses += [found] if found else []
        origins = self._origins(scheme, sheets, responses)
        problems.raise_any()
        return Study(
            self.settings,
            scheme,
            panel,
            origins,
            [_with_answers(number, year, responses, origins) for number, year in years.items()],
            problems.notices,
            dict(sorted(self.source.hashes.items())),
        )

    def _check_mapping(self, scheme: Scheme) -> None:
        known = [*INDICATOR_HEADERS, *EXPERT_HEADERS, *REVIEW_HEADERS, *scheme.quantities]
        for name in self.settings.columns:
            if key(name) not in map(key, known):
                message = _(
                    "[columns] maps {name}, which is no column and no indicator.", name=name
                )
                self.problems.add(message + suggestion(name, known), Place(SETTINGS_FILE))

    def _panel(self, table: Table | None, returned: list[Judgment], scheme: Scheme) -> Panel:
        """An expert's filled form replaces that expert's rows in the table."""
        settings, problems = self.settings, self.problems
        with problems.gathering():
            rows = read_judgments(table, scheme, settings, problems) if table else []
            replaced = {key(judgment.expert) for judgment in returned}
            judgments = [j for j in rows if key(j.expert) not in replaced] + returned
            names = table.identifiers(settings.need(table, "expert"), Problems()) if table else []
            doubts = problems if self.complete else Problems()
            return build_panel(judgments, set(names), scheme, settings, doubts)
        return Panel()

    def _origins(
        self,
        scheme: Scheme,
        sheets: Sequence[Sheet],
        responses: Sequence[Responses],
    ) -> list[Origin]:
        """Which table scores each leaf."""
        names = {name for sheet in sheets for name in sheet.columns}
        filled = {name for sheet in sheets for name, c in sheet.columns.items() if c.filled}
        # A leaf that seems to be missing may well be in a table that could not be read.
        readable = all(problem.place.row for problem in self.problems.errors)
        origins: list[Origin] = []
        moved: dict[tuple[Origin, Origin], list[str]] = {}
        for at, leaf in enumerate(scheme.leaves):
            found: list[Origin] = [r.origin for r in responses if at in r.leaves]
            if leaf.code in (filled if found else names):
                found.append("measured")
            if len(found) > 1 and leaf.source not in found:
                message = _(
                    "{code} has figures in both {one} and {other}. Remove one, or say in the "
                    "scheme's source column which counts: measured, judged or surveyed.",
                    code=leaf.code,
                    one=_TABLE_OF[found[0]],
                    other=_TABLE_OF[found[1]],
                )
                self.problems.add(message, leaf.place)
            answered = leaf.source in ("judged", "surveyed")
            blank = leaf.code not in filled and found in ([], ["measured"])
            awaited = blank and (answered or not self.complete)
            origin = leaf.source if leaf.source in found or awaited else next(iter(found), None)
            origins.append(origin or "measured")
            if leaf.source and leaf.source != origins[-1] and found:
                moved.setdefault((leaf.source, origins[-1]), []).append(leaf.code)
            needed = [] if found or awaited else [leaf.code]
            if leaf.per and origin == "measured" and scheme.divisors[leaf.code] not in names:
                needed.append(leaf.per)
            for name in needed if self.complete and readable else []:
                self.problems.add(self._no_column(name, leaf, sheets[0]), leaf.place)
        for (said, used), codes in moved.items():
            message = _(
                "The scheme's source for {codes} is the table {said}, which has nothing on them. "
                "They are scored from {used} instead.",
                codes=listed(codes),
                said=_TABLE_OF[said],
                used=_TABLE_OF[used],
            )
            self.problems.notice(message)
        return origins

    def _no_column(self, name: str, leaf: Node, sheet: Sheet) -> str:
        code = leaf.code
        if name == code:
            message = _(
                "{code} has no column in indicators, no reviews and no question in the survey. "
                "Add its column, or map it under [columns]. If its answers are yet to come, write "
                "judged or surveyed in the scheme's source column.",
                code=code,
            )
        else:
            message = _(
                "{code} is per {name}, but indicators has no such column.", code=code, name=name
            )
        used = {column.place.column for column in sheet.columns.values()}
        wanted = " / ".join(self.settings.headers(name)) or name
        spare = [header for header in sheet.offered if header not in used]
        if len(alike := [h for h in spare if key(h).startswith(key(wanted))]) > 1:
            return (
                message
                + " "
                + _("These begin so: {names}. Map one under [columns].", names=listed(alike))
            )
        hints = (
            suggestion(each, spare) for each in (wanted, *(leaf.names if name == code else []))
        )
        return message + next(filter(None, hints), "")


def _with_answers(
    number: int, year: Year, responses: Sequence[Responses], origins: Sequence[Origin]
) -> Year:
    answers = [
        given.answers(number, len(year.roster), leaves)
        for given in responses
        if (leaves := [leaf for leaf in given.leaves if origins[leaf] == given.origin])
    ]
    return replace(year, answers=answers)
