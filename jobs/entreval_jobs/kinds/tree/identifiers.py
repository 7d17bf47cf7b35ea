"""The columns whose headers say that they identify a person or a row."""

import re

import numpy as np

from entreval.surveys.exports import export_of
from entreval.tables.table import Table
from entreval.tables.text import key

_SERIAL = re.compile(
    r"(student|respondent|response|participant|candidate|person|user|record|row|serial)"
    r"-?(id|no|num|number|code|#)?|id(card)?(no|number)?|no|#|unnamed:\d+"
    r"|[序编学]号|学生|(学生|用户|答卷|问卷)(编号|序号|学号|id)|学籍号|考生号|准考证号"
    r"|\(a\)"  # a first column with no header: the row numbers that pandas and R write
)
_MOST_ANSWERS = 5


def named_identifiers(table: Table) -> list[str]:
    """Numbers or repeats would hide these from the test that counts a column's categories."""
    personal = export_of(table.take(np.arange(0))).personal.columns
    headed = [n for n in table.columns if n in personal or _SERIAL.fullmatch(key(n))]
    return [name for name in headed if not _holds_answers(table, name)]


def _holds_answers(table: Table, name: str) -> bool:
    """`student` may hold yes or no, and `address` urban or rural."""
    cells = table.cells[name].dropna()
    filled = cells[~cells.isin([""])]
    return 0 < len(filled.unique()) <= min(_MOST_ANSWERS, len(filled) / 2)
