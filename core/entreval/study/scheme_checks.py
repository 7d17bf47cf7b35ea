"""What makes a scheme sound: one tree, with weights and goalposts that make sense."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np

from entreval.errors import Problem, Problems
from entreval.language import _
from entreval.study import limits
from entreval.study.scheme import Node, Scheme, families
from entreval.tables.text import key, suggestion

_RESERVED = re.compile("institution|name|group|year|score|grade|rank(low|high)?")


def linked(nodes: list[Node], problems: Problems) -> list[Node]:
    """The nodes, with each parent given by its exact code."""
    by_key: dict[str, Node] = {}
    for node in filter(lambda node: node.code, nodes):
        first = by_key.setdefault(key(node.code), node)
        if first is not node:
            message = _(
                "The code {code} is also on row {row}.", code=node.code, row=first.place.row
            )
            problems.add(message, node.place)
        if _RESERVED.fullmatch(key(node.code)):
            message = _("{code} heads a column of its own. Choose another code.", code=node.code)
            problems.add(message, node.place)
    names = Counter(key(name) for node in nodes for name in set(node.names))
    known = {key(n): node for node in nodes for n in node.names if names[key(n)] == 1} | by_key
    found = []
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
        found.append(replace(node, parent=parent.code if parent else node.parent))
    _check_descent(found, problems)
    return found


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


def check_values(nodes: list[Node], problems: Problems) -> None:
    _check_weights(nodes, problems)
    parents = {node.parent for node in nodes}
    for node in nodes:
        if fault := _goalpost_fault(node, node.code in parents):
            problems.add(fault, node.place)
        if limits.out_of_range(node.numbers).any():
            problems.add(limits.range_fault(), node.place)


def _check_weights(nodes: list[Node], problems: Problems) -> None:
    for siblings in families(nodes).values():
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
