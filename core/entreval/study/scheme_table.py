"""Reading a scheme from its table, and refusing one that is no sound tree."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from entreval.errors import InputError, Problem, Problems
from entreval.language import _
from entreval.study import limits
from entreval.study.outline import LEVEL_HEADERS, level_columns, outline_nodes, weight_columns
from entreval.study.scheme import WORDED, Direction, Node, Origin, Scheme
from entreval.tables.table import Table, number_text
from entreval.tables.text import key, suggestion

Choice = TypeVar("Choice")

_WORDS = [name for what in WORDED for name in (what, f"{what}_zh")]
SCHEME_HEADERS = ("code", "parent", "name", "weight", "worst", "best", *LEVEL_HEADERS)
_READ = ("code", "parent", "direction", "worst", "best", "per", "allow_na", "source", *_WORDS)
_RESERVED = {
    "institution",
    "name",
    "group",
    "year",
    "score",
    "grade",
    "rank",
    "ranklow",
    "rankhigh",
}
_DIRECTIONS: dict[Direction, str] = {
    "benefit": "+ positive higher max 正向 正 效益型 极大型 正向指标",
    "cost": "negative lower min 负向 逆向 负 成本型 极小型 负向指标 逆向指标",
    "target": "range 适度 适中 区间型 中间型 目标 适度指标",
}
_SOURCES: dict[Origin, str] = {
    "measured": "定量 测量 填报",
    "judged": "定性 评审",
    "surveyed": "问卷 调查",
}
_YES_NO = {True: "yes y 1 x 是 √", False: "no n 0 否"}
_RANGE = r"(?<=[\d%])\s*(?:\.{2,3}|…|~|～|–|—|至|to|-)\s*(?=[-+]?[\d.])"


def read_scheme(table: Table, faults: Problems | None = None) -> Scheme:
    """The scheme in `table`, given as `code, parent` rows or as an outline.

    Faults that leave the tree whole go to `faults`, if given, so that other tables get checked too.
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
    nodes = _linked(nodes, structure)
    _check_weights(nodes, problems)
    parents = {node.parent for node in nodes}
    for node in nodes:
        if fault := _goalpost_fault(node, node.code in parents):
            problems.add(fault, node.place)
    if structure.errors or faults is None or not nodes:
        problems.errors += structure.errors
        problems.raise_any()
    else:
        faults.errors += problems.errors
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
    code = table.find("code") if outline else table.need("code", "name")
    columns = zip(
        codes(code, required=not outline),
        codes(table.find("parent")),
        texts("per"),
        _choices(table, "allow_na", _YES_NO, problems),
        _choices(table, "source", _SOURCES, problems, lenient=True),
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
            bool(allow_na),
            source,
            table.place(at),
        )
        for at, (code, parent, per, allow_na, source) in enumerate(columns)
    ]


def _choices(
    table: Table,
    name: str,
    options: Mapping[Choice, str],
    problems: Problems,
    *,
    lenient: bool = False,
) -> list[Choice | None]:
    """The column's cells as options, each of which has some other spellings."""
    if not (column := table.find(name)):
        return [None] * len(table)
    known = {
        key(w): option for option, words in options.items() for w in f"{option} {words}".split()
    }
    cells = table.texts(column).tolist()
    for row, cell in enumerate(cells):
        if cell and key(cell) not in known and not lenient:
            choices = ", ".join({True: "yes", False: "no"}.get(o, o) for o in options)  # type: ignore[call-overload]
            message = _("“{value}” is not one of: {choices}.", value=cell, choices=choices)
            problems.add(message, table.place(row, column))
    return [known.get(key(cell)) for cell in cells]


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


def _linked(nodes: list[Node], problems: Problems) -> list[Node]:
    """The nodes, with each parent given by its exact code."""
    by_key: dict[str, Node] = {}
    for node in filter(lambda node: node.code, nodes):
        first = by_key.setdefault(key(node.code), node)
        if first is not node:
            message = _(
                "The code {code} is also on row {row}.", code=node.code, row=first.place.row
            )
            problems.add(message, node.place)
        if key(node.code) in _RESERVED:
            message = _("{code} heads a column of its own. Choose another code.", code=node.code)
            problems.add(message, node.place)
    names = Counter(key(name) for node in nodes for name in set(node.names))
    known = {key(n): node for node in nodes for n in node.names if names[key(n)] == 1} | by_key
    linked = []
    for node in by_key.values():
        parent = known.get(key(node.parent))
        if node.parent and not parent:
            message = _(
                "{code} has the parent {parent}, which is not in the scheme.",
                code=node.code,
                parent=node.parent,
            )
            others = (other.code for other in nodes if other is not node)
            problems.add(message + suggestion(node.parent, others), node.place)
        linked.append(replace(node, parent=parent.code if parent else node.parent))
    _check_descent(linked, problems)
    return linked


def _check_descent(nodes: list[Node], problems: Problems) -> None:
    parents = {node.code: node.parent for node in nodes}
    for node in nodes:
        line = [node.code]
        while (
            (parent := parents.get(line[-1])) and parent not in line and len(line) <= limits.DEPTH
        ):
            line.append(parent)
        if parent == node.code == min(line):
            chain = " → ".join([*line, parent])
            message = _("{code} is its own ancestor: {chain}.", code=node.code, chain=chain)
            problems.add(message, node.place)
        with problems.gathering():
            limits.check(len(line), limits.DEPTH, _("levels"), replace(node.place, row=None))


def _check_weights(nodes: list[Node], problems: Problems) -> None:
    families: dict[str, list[Node]] = {}
    for node in nodes:
        families.setdefault(node.parent, []).append(node)
    for siblings in families.values():
        given = [node for node in siblings if not np.isnan(node.weight)]
        for node in siblings if given else []:
            if np.isnan(node.weight):
                message = _(
                    "{code} has no weight, though its sibling {other} has. Give all one, or none.",
                    code=node.code,
                    other=given[0].code,
                )
                problems.add(message, node.place)
            elif node.weight < 0:
                message = _("{code} has a negative weight. Use the direction cost.", code=node.code)
                problems.add(message, node.place)
        if given and not any(node.weight for node in siblings):
            message = _("{code} and its siblings all weigh 0.", code=siblings[0].code)
            problems.add(message, siblings[0].place)


def _goalpost_fault(node: Node, is_branch: bool) -> str | None:
    code = node.code
    if is_branch:
        if node.per or node.direction != "benefit":
            return _("{code} is a branch: direction and per belong on its indicators.", code=code)
    elif node.direction == "target":
        if not node.best <= node.best_to:
            return _(
                "{code} is a target, so best must be a value or a range, as 18..22.", code=code
            )
        if node.worst <= 0:
            return _("{code} is a target, so worst is a distance from best, above 0.", code=code)
    elif node.best_to > node.best or node.best_to < node.best:
        return _("{code} has a range for best, so its direction must be target.", code=code)
    elif node.worst == node.best:
        return _("{code} has the same worst and best. They must differ.", code=code)
    elif node.has_goalposts and (node.worst > node.best) != (node.direction == "cost"):
        return _(
            "{code} is a {direction}, but its worst is {worst:g} and its best {best:g}. "
            "Swap them, or change the direction.",
            code=code,
            direction=node.direction,
            worst=node.worst,
            best=node.best,
        )
    return None


def stray_leaves(scheme: Scheme) -> list[Problem]:
    """Top-level indicators right below another's child: how merged parents come out in CSV."""
    rows = sorted(scheme.nodes[1:], key=lambda node: node.place.row or 0)
    return [
        Problem(
            _(
                "{code} has no parent, so it counts as a whole dimension. If it belongs to "
                "{parent}, as the row above does, write that in.",
                code=node.code,
                parent=above.parent,
            ),
            node.place,
        )
        for above, node in pairwise(rows)
        if above.parent and not node.parent and node.code in scheme.leaf_index
    ]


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
