"""Joining the indicators table and the filled returns into each year's roster and figures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from entreval.errors import Place, Problems
from entreval.language import _
from entreval.study import limits
from entreval.study.indicators import Sheet
from entreval.study.model import Figures, Roster, Year
from entreval.study.years import UNDATED
from entreval.tables.text import key, listed, suggestion


def join_sheets(
    sheets: Sequence[Sheet], names: Sequence[str], problems: Problems
) -> dict[int, Year]:
    """The years, earliest first. A later sheet's record replaces an earlier one's, whole.

    The first sheet says who takes part, and in which group: a return changes neither.
    """
    labels = {year: label for sheet in reversed(sheets) for year, label in sheet.years.items()}
    records = pd.concat([sheet.records for sheet in sheets], keys=range(len(sheets)))
    records = records.rename_axis(["sheet", "record"]).reset_index()
    records["year"] = records["year"].replace(UNDATED, max(labels, default=UNDATED))
    origin = sheets[0].origin
    limits.check(records["institution"].nunique(), limits.INSTITUTIONS, _("institutions"), origin)
    limits.check(len(labels), limits.YEARS, _("years"), origin)
    limits.check(len(records) * len(names), limits.FIGURES, _("figures"), origin)
    _refuse_strangers(records, problems)
    _refuse_twins(records[records["sheet"] == 0].drop_duplicates("institution"), problems)
    records = _with_names_and_groups(records, problems)
    _note_replaced(records, sheets[0], problems)
    records = records.drop_duplicates(["institution", "year"], keep="last")
    records = records.sort_values(["year", "institution"]).reset_index(drop=True)

    values = np.full((len(records), len(names)), np.nan)
    not_applicable, percent = np.zeros((2, *values.shape), bool)
    cells = np.full((*values.shape, 2), -1)
    columns: list[Place] = []
    for number, kept in records.groupby("sheet"):
        sheet = sheets[number]
        targets = np.full(len(sheet.records), -1)
        targets[kept["record"]] = kept.index
        for at, name in enumerate(names):
            if column := sheet.columns.get(name):
                used = targets[column.records] >= 0
                rows, numbers = targets[column.records[used]], column.numbers
                values[rows, at] = numbers.values[used]
                not_applicable[rows, at] = numbers.not_applicable[used]
                percent[rows, at] = numbers.percent[used]
                cells[rows, at, 0], cells[rows, at, 1] = len(columns), column.rows[used]
                columns.append(column.place)

    years = {}
    for year, those in records.groupby("year"):
        span = slice(those.index[0], those.index[-1] + 1)
        roster = Roster(*(those[part].tolist() for part in ("institution", "name", "group")))
        figures = Figures(
            names, values[span], not_applicable[span], percent[span], cells[span], columns
        )
        years[int(year)] = Year(labels.get(year, ""), roster, figures)
    return years


def _note_replaced(records: pd.DataFrame, first: Sheet, problems: Problems) -> None:
    """A figure corrected in the table would otherwise seem to be ignored for no reason."""
    replaced = records[
        records.duplicated(["institution", "year"], keep="last") & (records["sheet"] == 0)
    ]
    filled = (c.records[~np.isnan(c.numbers.values)] for c in first.columns.values())
    if len(replaced) and (
        names := replaced["institution"][
            replaced["record"].isin(np.concatenate([[], *filled]))
        ].tolist()
    ):
        message = _(
            "Returns replace the figures that this table has for {names}.", names=listed(names)
        )
        problems.notice(message, first.origin)


def _refuse_twins(firsts: pd.DataFrame, problems: Problems) -> None:
    """`U5` and `u5` are most likely one institution, and would share a file on Windows."""
    seen: dict[str, str] = {}
    for code, place in zip(firsts["institution"].tolist(), firsts["place"].tolist(), strict=True):
        if (other := seen.setdefault(code.casefold(), code)) != code:
            message = _("“{one}” and “{other}” differ only in letter case. Give each its own code.")
            problems.add(message.format(one=other, other=code), place)


def _refuse_strangers(records: pd.DataFrame, problems: Problems) -> None:
    known = set(records["institution"][records["sheet"] == 0].tolist())
    for sent in records[records["sheet"] > 0].itertuples():
        if sent.institution not in known:
            problems.add(unknown_institution(sent.institution, sorted(known)), sent.place)


def unknown_institution(institution: str, known: Sequence[str]) -> str:
    message = _("{institution} is not in the table indicators.", institution=institution)
    return message + suggestion(institution, known)


def _with_names_and_groups(records: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    """Each record with its name and group from the first sheet: that year's, else the nearest's."""
    records = records.sort_values(["institution", "year", "sheet"])
    given = records[["name", "group"]].where(records["sheet"] == 0)
    given = given.mask(given == "")
    if given.isna().any(axis=None):
        by = records["institution"]
        given = given.groupby(by).ffill().groupby(by).bfill()
    # `Applied` and `applied` are one group, under the spelling that most rows have.
    votes = sorted(given["group"].value_counts().items(), key=lambda vote: (vote[1], vote[0]))
    usual = {key(group): group for group, _count in votes}
    spelled = {group: usual[key(group)] for group, _count in votes}
    records = records.assign(name=given["name"].fillna(""), group=given["group"].map(spelled))
    ungrouped = records[records["group"].isna()].drop_duplicates("institution")
    for record in ungrouped.itertuples() if votes else []:
        if record.sheet == 0:
            message = _(
                "{institution} has no group, though others have. Give it one of: {groups}.",
                institution=record.institution,
                groups=", ".join(sorted(usual.values())[:12]),
            )
            problems.add(message, record.place)
    return records.assign(group=records["group"].astype("str").fillna(""))
