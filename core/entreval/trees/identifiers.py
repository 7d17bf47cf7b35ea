"""Columns that say which row it is, more than anything about the row. No tree may test them."""

import re

import pandas as pd

from entreval.language import _
from entreval.privacy import is_personal
from entreval.tables.text import key

MOST_CATEGORIES = 10_000
_FEWEST_IDENTIFIERS = 10
_MOST_ANSWERS = 5
_SERIAL = re.compile(
    r"(student|respondent|response|participant|candidate|person|user|record|row|serial)"
    r"-?(id|no|num|number|code|#)?|id(card)?(no|number)?|no|#|unnamed:\d+"
    r"|[序编学]号|学生|(学生|用户|答卷|问卷)(编号|序号|学号|id)|学籍号|考生号|准考证号"
    r"|\(a\)"  # a first column with no header: the row numbers that pandas and R write
)


def is_identifier(categories: int, filled: int) -> bool:
    """Whether a nominal column has too many categories for its `filled` rows."""
    return categories > MOST_CATEGORIES or categories > max(filled / 2, _FEWEST_IDENTIFIERS)


def named_identifiers(cells: pd.DataFrame) -> list[str]:
    """The columns headed as a person or a row. Numbers or repeats hide them from a count."""
    labels = cells.attrs.get("labels", {})  # SPSS keeps the question apart from the header
    return [
        name
        for name in cells.columns
        if _is_headed(str(name)) or is_personal(labels.get(name) or "")
        if not _holds_answers(cells[name])
    ]


def _is_headed(name: str) -> bool:
    return bool(_SERIAL.fullmatch(key(name))) or is_personal(name)


def identifier_note(name: str) -> str:
    if _is_headed(name):
        return _(
            "The column “{name}” is left out as an identifier. To use it, rename it.", name=name
        )
    return _(
        "The column “{name}” is left out as an identifier, for its header or its many different "
        "values.",
        name=name,
    )


def _holds_answers(cells: pd.Series) -> bool:
    """`student` may hold yes or no, and `address` urban or rural."""
    filled = cells[cells.notna() & ~cells.isin([""])]
    return bool(0 < filled.nunique() <= min(_MOST_ANSWERS, len(filled) / 2))
