"""Years as people write them: `2024`, `2024年`, `2023/24`, `2023-2024学年`."""

import re
import unicodedata

import numpy as np
import pandas as pd

from entreval.arrays import Integers
from entreval.errors import Problems
from entreval.language import _
from entreval.tables.table import Table

UNDATED = 0


def year_of(label: str) -> int | None:
    """The calendar year in which the label's year begins."""
    found = re.search(r"(?<!\d)(?:19|2\d)\d\d(?!\d)", unicodedata.normalize("NFKC", label))
    return int(found[0]) if found else None


def read_years(
    table: Table, column: str | None, problems: Problems
) -> tuple[Integers, dict[int, str]]:
    """Each row's year, and a label for each. A table with no year in it is `UNDATED`."""
    if column is None or not (table.texts(column) != "").any():
        return np.full(len(table), UNDATED), {}
    codes, cells = pd.factorize(table.texts(column))
    years = [year_of(re.sub(r"^(\d)[,. ](\d{3})$", r"\1\2", cell)) or UNDATED for cell in cells]
    rows = np.array(years)[codes]
    for row in np.flatnonzero(rows == UNDATED)[:1000].tolist():
        message = _("“{value}” is not a year, such as 2024 or 2023/24.", value=cells[codes[row]])
        problems.add(message, table.place(row, column))
    labels: dict[int, str] = {}
    for cell, year in sorted(zip(cells, years, strict=True)):
        span = re.search(rf"{year} ?[/\-–—~] ?(?:{year + 1}|{(year + 1) % 100:02})(?![\d/-])", cell)
        if year and (span or year not in labels):
            labels[year] = f"{year}/{(year + 1) % 100:02}" if span else str(year)
    return rows, labels
