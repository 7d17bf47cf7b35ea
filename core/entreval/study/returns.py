"""Filled forms in a study's `returns/` folder. The newest from each sender counts."""

from dataclasses import dataclass

from entreval.errors import InputError, Problem, Problems
from entreval.language import _
from entreval.study.experts import EXPERT_HEADERS, Judgment, read_judgments
from entreval.study.indicators import INDICATOR_HEADERS, Sheet, read_sheet
from entreval.study.scheme import Scheme
from entreval.study.settings import Settings
from entreval.study.source import Entry, Source
from entreval.study.years import year_of
from entreval.tables.reading import SUFFIXES
from entreval.tables.table import Table

FORM_HEADERS = (*INDICATOR_HEADERS, *EXPERT_HEADERS)
FORM_SUFFIXES = SUFFIXES - {".txt"}


@dataclass(frozen=True)
class Sender:
    """An institution for one year, or an expert."""

    institution: str | None = None
    year: int | None = None
    expert: str | None = None


def _read_return(table: Table, scheme: Scheme, settings: Settings) -> Sheet | list[Judgment]:
    """A university's figures, or an expert's judgments. Forms always have the usual headers."""
    problems = Problems()
    plain = settings.model_copy(update={"columns": {}})
    content: Sheet | list[Judgment]
    if table.find("expert"):
        content = read_judgments(table, scheme, plain, problems)
        empty = not content
    else:
        content = read_sheet(table, scheme, plain, problems, is_return=True)
        empty = not any(column.filled for column in content.columns.values())
        if len(content.records) > 1:
            message = _("A return is for one institution and one year, but this row names another.")
            problems.add(message, content.records["place"].iat[1])
    problems.raise_any()
    if empty:
        raise InputError(Problem(_("Nothing is filled in on this form."), table.origin))
    return content


def read_returns(
    source: Source, scheme: Scheme, problems: Problems
) -> tuple[list[Sheet], list[Judgment]]:
    """The figures and the judgments that count. A replaced return's faults no longer matter."""
    newest: dict[Sender, tuple[Entry, Table]] = {}
    for entry in source.returns():
        if entry.path != source.named and entry.path.suffix.lower() not in FORM_SUFFIXES:
            message = _("This is no workbook or CSV file, and was not read. Unpack any form in it.")
            problems.notice(message, entry.place)
            continue
        with problems.gathering():
            table = source.read(entry, FORM_HEADERS)
            sender = senders_of(table)[0]
            if sender in newest:
                message = _("A newer return, {name}, replaces this one.", name=entry.name)
                problems.notice(message, newest.pop(sender)[0].place)
            newest[sender] = entry, table
    sheets: list[Sheet] = []
    judgments: list[Judgment] = []
    for _entry, table in newest.values():
        with problems.gathering():
            content = _read_return(table, scheme, source.settings)
            if isinstance(content, Sheet):
                sheets.append(content)
            else:
                judgments += content
    return sheets, judgments


def senders_of(table: Table) -> list[Sender]:
    """Everyone whom the form names, in order. A sound form names one."""
    if not len(table):
        raise InputError(Problem(_("Nothing is filled in on this form."), table.origin))
    if expert := table.find("expert"):
        return [Sender(expert=name) for name in table.identifiers(expert, Problems()).unique()]
    institutions = table.identifiers(table.need("institution"), Problems())
    column = table.find("year")
    years = map(year_of, table.texts(column)) if column else [None] * len(table)
    return list(dict.fromkeys(map(Sender, institutions, years)))
