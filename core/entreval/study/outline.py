"""A scheme drawn as an outline, with a column for each level."""

import re
from dataclasses import replace

import numpy as np

from entreval.errors import Problems
from entreval.language import _
from entreval.study.scheme import Node
from entreval.tables.headers import spellings
from entreval.tables.table import Table
from entreval.tables.text import key

_ORDINALS = ("一|1|first", "二|2|second", "三|3|third", "四|4|fourth", "五|5|fifth", "六|6|sixth")
_LEVEL = r"第?(?:{0})[级层](?:指标)?(?:名称)?|level-?(?:{0})|(?:{0})-?level(?:indicators?|index)?"
LEVEL_HEADERS = ("一级指标", "二级指标", "三级指标", "level 1", "level 2", "level 3")


def level_columns(table: Table) -> list[str]:
    """The outline's columns, top level first; none if the table is no outline."""
    return [
        column
        for ordinal in _ORDINALS
        for column in table.columns
        if re.fullmatch(_LEVEL.format(ordinal), key(column))
    ]


def weight_columns(table: Table, levels: list[str]) -> list[str | None]:
    """Each level's own column of weights, if several levels have one beside them."""
    beside: dict[str, str] = {}
    level = None
    for column in table.columns:
        header = key(table.headers.get(column, column))
        if column in levels:
            level = column
        elif level and any(word in header for word in spellings("weight")):
            beside.setdefault(level, column)
    return [beside.get(level) if len(beside) > 1 else None for level in levels]


def outline_nodes(table: Table, rows: list[Node], problems: Problems) -> list[Node]:
    """The tree. `rows` holds what each row says of the last name on it.

    A name that is blank, merged or repeated stands for the one above it.
    """
    levels = level_columns(table)
    names = zip(*(table.texts(level).tolist() for level in levels), strict=True)
    own = [
        table.numbers(column, problems, fractions=True).values if column else None
        for column in weight_columns(table, levels)
    ]
    nodes: list[Node] = []
    path: list[tuple[str, Node]] = []
    for at, (row, cells) in enumerate(zip(rows, names, strict=True)):
        # A name merged across, or given again as its own only child, is one node.
        named = [(n, cell) for n, cell in enumerate(cells) if cell and cell not in cells[:n]]
        if not named:
            problems.add(_("This row names no indicator."), table.place(at))
        for level, name in named:
            last = level == named[-1][0]
            if not last and level < len(path) and path[level][0] == name:
                continue
            del path[level:]
            base = row if last else Node("", place=row.place)
            weights = own[level]
            node = replace(
                base,
                code=base.code or name,
                parent=path[-1][1].code if path else "",
                words={"name": name} | base.words,
                weight=base.weight if weights is None else weights[at],
            )
            nodes.append(node)
            path += [(name, node)] * (level + 1 - len(path))
    return _with_branch_weights(nodes)


def _with_branch_weights(nodes: list[Node]) -> list[Node]:
    """If the leaves alone have weights, and they total 1 or 100, each branch weighs their sum."""
    parents = {node.parent for node in nodes}
    totals = dict.fromkeys(parents, 0.0)
    for node in reversed(nodes):
        totals[node.parent] += totals.get(node.code, node.weight)
    unweighted = all(np.isnan(node.weight) for node in nodes if node.code in parents)
    if unweighted and np.isclose(totals.get("", 0), [1, 100], rtol=0.011).any():
        return [replace(node, weight=totals.get(node.code, node.weight)) for node in nodes]
    return nodes
