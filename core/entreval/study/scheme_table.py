"""A scheme as a table: reading it, and writing it back."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from entreval.errors import InputError, Problem, Problems
from entreval.language import _, current_language
from entreval.study import limits
from entreval.study.outline import LEVEL_HEADERS, level_columns, outline_nodes, weight_columns
from entreval.study.scheme import WORDED, Direction, Node, Origin, Scheme
from entreval.study.scheme_checks import check_values, linked
from entreval.tables.headers import header_for
from entreval.tables.table import Table, number_text
from entreval.tables.text import key

Choice = TypeVar("Choice", bound=str)

_WORDS = [name for what in WORDED for name in (what, f"{what}_zh")]
SCHEME_HEADERS = ("code", "parent", "name", "weight", "worst", "best", *LEVEL_HEADERS)
_READ = ("code", "parent", "direction", "worst", "best", "per", "allow_na", "source", *_WORDS)
# Each option's other spellings, of which the first is the one to write in Chinese.
_DIRECTIONS: dict[Direction, str] = {
    "benefit": "正向 + positive higher max 正 效益型 极大型 正向指标",
    "cost": "逆向 negative lower min 负向 负 成本型 极小型 负向指标 逆向指标",
    "target": "适度 range 适中 区间型 中间型 目标 适度指标",
}
_SOURCES: dict[Origin, str] = {
    "measured": "填报 定量 测量 定量指标 学校填报 院校填报 高校填报 数据填报 填报数据 指标数据 "
    "quantitative indicators return returns form",
    "judged": "专家评审 评审 定性 定性指标 专家 专家打分 专家评分 专家评价 专家评议 "
    "qualitative review reviews reviewed",
    "surveyed": "问卷调查 问卷 调查 调查问卷 学生问卷 学生调查 survey questionnaire",
}
_YES_NO = {"yes": "是 true y 1 x √", "no": "否 false n 0"}
_RANGE = r"(?<=[\d%])\s*(?:\.{2,3}|…|~|～|–|—|至|to|-)\s*(?=[-+]?[\d.])"


def read_scheme(table: Table, faults: Problems) -> Scheme:
    """The scheme in `table`, given as `code, parent` rows or as an outline.

    Faults that leave the tree whole go to `faults`, so that other tables get checked too.
    """
    limits.check(len(table), limits.NODES, _("rows"), table.origin)
    problems = Problems()
    outline = bool(level_columns(table)) and not table.find("parent")
    nodes = _rows(table, outline, problems)
    if outline:
        nodes = outline_nodes(table, nodes, problems)
    if not nodes:
        raise InputError(Problem(_("The scheme lists no indicators."), table.origin))
    structure = Problems()
    nodes = linked(nodes, structure)
    check_values(nodes, problems)
    if structure.errors or not nodes:
        raise InputError(*dict.fromkeys(problems.errors + structure.errors))
    faults.errors += problems.errors
    faults.notices += problems.notices
    levels = level_columns(table)
    weights = weight_columns(table, levels)
    weights = weights if any(weights) else [table.find("weight")]
    table.note_unused([*levels, *weights, *map(table.find, _READ)], faults)
    return Scheme(nodes)


def _rows(table: Table, outline: bool, problems: Problems) -> list[Node]:
    blank = [""] * len(table)

    def texts(name: str) -> list[str]:
        return table.texts(column).tolist() if (column := table.find(name)) else blank

    def codes(column: str | None, required: bool = False) -> list[str]:
        return table.identifiers(column, problems, required=required).tolist() if column else blank

    by_level = outline and any(weight_columns(table, level_columns(table)))
    weight = None if by_level else table.find("weight")
    weights = table.numbers(weight, problems, fractions=True).values if weight else None
    worst, best, best_to, in_percent = _goalposts(table, problems)
    directions = _choices(table, "direction", _DIRECTIONS, problems)
    words = {name: texts(name) for name in _WORDS}
    words["unit"] = [unit.replace("％", "%") for unit in words["unit"]]
    code = table.find("code") if outline else table.need("code", "name")
    columns = zip(
        codes(code, required=not outline),
        codes(table.find("parent")),
        texts("per"),
        _choices(table, "allow_na", _YES_NO, problems),
        _choices(table, "source", _SOURCES, problems),
        strict=True,
    )
    return [
        Node(
            code,
            "" if parent in ("-", "—", "/") else parent,
            {name: cells[at] for name, cells in words.items() if cells[at]},
            np.nan if weights is None else float(weights[at]),
            directions[at] or ("cost" if worst[at] > best[at] else "benefit"),
            worst[at],
            best[at],
            best_to[at],
            in_percent[at],
            per,
            allow_na == "yes",
            source,
            table.place(at),
        )
        for at, (code, parent, per, allow_na, source) in enumerate(columns)
    ]


def _choices(
    table: Table, name: str, options: Mapping[Choice, str], problems: Problems
) -> list[Choice | None]:
    """The column's cells as options, each of which has some other spellings."""
    if not (column := table.find(name)):
        return [None] * len(table)
    known = {
        key(w): option for option, words in options.items() for w in f"{option} {words}".split()
    }
    cells = table.texts(column).tolist()
    for row, cell in enumerate(cells):
        if cell and key(cell) not in known:
            choices = ", ".join(_spoken(options).values())
            message = _("“{value}” is not one of: {choices}.", value=cell, choices=choices)
            if name == "source":  # many schemes name an office there, such as 教务处
                remark = _("Such cells are taken as remarks.")
                problems.notice(f"{message} {remark}", table.place(row, column))
                break
            problems.add(message, table.place(row, column))
    return [known.get(key(cell)) for cell in cells]


def _spoken(options: Mapping[Choice, str]) -> dict[Choice, str]:
    """How to write each option in the current language."""
    chinese = current_language() == "zh"
    return {option: words.split()[0] if chinese else option for option, words in options.items()}


def _goalposts(table: Table, problems: Problems) -> list[list[Any]]:
    """Each row's worst value, the two ends of its best, and whether they are percentages."""
    found = np.full((3, len(table)), np.nan)
    percent = np.zeros(len(table), bool)
    for name, ends in (("worst", [0]), ("best", [1, 2])):
        if column := table.find(name):
            parts = [
                re.split(_RANGE, c, maxsplit=1) if name == "best" else [c]
                for c in table.texts(column)
            ]
            for end in ends:
                cells = pd.Series(
                    [p[-1 if end == 2 else 0] for p in parts], table.cells.index, "str"
                )
                one_end = replace(table, cells=table.cells.assign(**{column: cells}))
                # Each row has a unit of its own, so 0.5 among percentages is no slip.
                numbers = one_end.numbers(column, problems, one_unit=False)
                found[end], percent = numbers.values, percent | numbers.percent
    return [*found.tolist(), percent.tolist()]


def scheme_frame(scheme: Scheme) -> pd.DataFrame:
    """The scheme as a table that `read_scheme` reads back. Unused columns are left out."""

    def post(node: Node, value: float) -> str:
        text = number_text(value)
        return text + "%" if text and node.in_percent else text

    rows = [
        {
            "code": node.code,
            "parent": node.parent,
            "name": node.words.get("name", ""),
            "name_zh": node.words.get("name_zh", ""),
            "weight": number_text(node.weight),
            "direction": node.direction if node.code in scheme.leaf_index else "",
            "worst": post(node, node.worst),
            "best": "..".join(dict.fromkeys([post(node, node.best), post(node, node.best_to)])),
            "per": node.per,
            "allow_na": "yes" if node.allow_na else "",
            "source": node.source or "",
            **{n: node.words.get(n, "") for n in _WORDS[2:]},
        }
        for node in (scheme.nodes[at] for at in scheme.written)
    ]
    frame = pd.DataFrame(rows)
    always = ["code", "parent", "name", "weight", "direction", "worst", "best", "per"]
    return frame[[c for c in frame.columns if c in always or (frame[c] != "").any()]]


def spoken_frame(scheme: Scheme) -> pd.DataFrame:
    """As `scheme_frame`. For a Chinese reader, its headers and cells are in Chinese alone."""
    frame = scheme_frame(scheme)
    if current_language() == "zh":
        for what in WORDED:
            if f"{what}_zh" in frame:
                frame[what] = [scheme.nodes[at].worded(what) for at in scheme.written]
                del frame[f"{what}_zh"]
        words = {"direction": _spoken(_DIRECTIONS), "source": _spoken(_SOURCES)}
        frame = frame.replace(words | {"allow_na": _spoken(_YES_NO)})
    return frame.rename(columns=header_for)
