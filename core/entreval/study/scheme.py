"""A scheme: the tree of indicators that a study grades on."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import isnan
from typing import Literal

import numpy as np

from entreval.arrays import Floats
from entreval.errors import Place
from entreval.language import _, current_language
from entreval.scoring.hierarchy import Hierarchy
from entreval.tables.text import key

Direction = Literal["benefit", "cost", "target"]
Origin = Literal["measured", "judged", "surveyed"]
WORDED = ("name", "unit", "definition")


@dataclass(frozen=True)
class Node:
    """A branch or an indicator. A number that the scheme leaves out is NaN.

    A target's best values run from `best` to `best_to`, and `worst` is a distance from them.
    `words` holds the `name`, `unit` and `definition`, and each in Chinese as `name_zh` and so on.
    """

    code: str
    parent: str = ""
    words: dict[str, str] = field(default_factory=dict)
    weight: float = np.nan
    direction: Direction = "benefit"
    worst: float = np.nan
    best: float = np.nan
    best_to: float = np.nan
    in_percent: bool = False
    per: str = ""
    allow_na: bool = False
    source: Origin | None = None
    place: Place = field(default_factory=Place)

    def worded(self, what: str) -> str:
        return self.words.get(f"{what}_{current_language()}") or self.words.get(what, "")

    @property
    def name(self) -> str:
        return (self.worded("name") or self.code) if self.code else _("Overall")

    @property
    def label(self) -> str:
        """The code and the name, or one of them if the name says both."""
        if not self.code or self.name.startswith(f"{self.code} ") or self.name == self.code:
            return self.name
        return f"{self.code} {self.name}"

    @property
    def names(self) -> list[str]:
        """The names that a table may call it by, in place of its code."""
        return [self.words[name] for name in ("name", "name_zh") if self.words.get(name)]

    @property
    def has_goalposts(self) -> bool:
        return not (isnan(self.worst) or isnan(self.best))

    @property
    def is_percentage(self) -> bool:
        """Whether its goalposts or its unit say `%`."""
        return self.in_percent or self.words.get("unit") == "%"

    @property
    def is_plain_percentage(self) -> bool:
        """Whether its figure is a percentage large enough that a bare 0.35 may stand for 35%."""
        return self.is_percentage and self.reach >= 10 and not self.per

    @property
    def numbers(self) -> Floats:
        return np.array([self.weight, self.worst, self.best, self.best_to])

    @property
    def reach(self) -> float:
        """The size of its largest goalpost; NaN if it has none."""
        return float(np.fmax.reduce(np.abs([self.worst, self.best, self.best_to])))


def natural(text: str) -> tuple[list[str], str]:
    """Sorts `C2` before `C10`."""
    return [part.zfill(24) if part.isdigit() else part for part in re.split(r"(\d+)", text)], text


class Scheme:
    """Nodes in an order that their codes alone decide, so that no result depends on row order.

    `nodes[0]` stands for the whole. `written` gives the order in which to show the others.
    """

    def __init__(self, nodes: Sequence[Node]) -> None:
        """`nodes` must form a tree: see `scheme_table.read_scheme`."""
        self.nodes = (Node(""), *_preorder(sorted(nodes, key=lambda node: natural(node.code))))
        self.index = {node.code: at for at, node in enumerate(self.nodes)}
        self.written = [self.index[node.code] for node in _preorder(nodes)]
        self.tree = Hierarchy((-1, *(self.index[node.parent] for node in self.nodes[1:])))
        self.leaves = [self.nodes[at] for at in self.tree.leaves]
        self.leaf_index = {leaf.code: at for at, leaf in enumerate(self.leaves)}

    @property
    def weights(self) -> Floats:
        """The scheme's own weights, as written."""
        return np.array([node.weight for node in self.nodes])

    @property
    def branches(self) -> list[int]:
        return list(self.tree.children)[1:]

    @property
    def written_leaves(self) -> list[int]:
        """Positions in `leaves`, in the order written."""
        codes = (self.nodes[at].code for at in self.written)
        return [self.leaf_index[code] for code in codes if code in self.leaf_index]

    @cached_property
    def divisors(self) -> dict[str, str]:
        """For each leaf that has a `per`, the name of that quantity, spelled one way."""
        known = {key(leaf.code): leaf.code for leaf in self.leaves}
        return {n.code: known.setdefault(key(n.per), n.per) for n in self.leaves if n.per}

    @cached_property
    def quantities(self) -> dict[str, Node]:
        """Everything that a return may hold a figure for: the leaves, and what `per` names."""
        students = {"name": "Students enrolled", "name_zh": "在校生数"}
        return {leaf.code: leaf for leaf in self.leaves} | {
            name: Node(name, words=students if key(name) == "students" else {})
            for name in self.divisors.values()
            if name not in self.leaf_index
        }

    @cached_property
    def _known_as(self) -> dict[str, int | None]:
        known: dict[str, int | None] = {}
        for at, node in enumerate(self.nodes[1:], 1):
            for name in (*node.names, *(f"{node.code} {name}" for name in node.names)):
                known[key(name)] = at if known.get(key(name), at) == at else None
        return known | {key(node.code): at for at, node in enumerate(self.nodes[1:], 1)}

    def find(self, text: str) -> int | None:
        """The node with this code; else the only one with this name."""
        return self._known_as.get(key(text))


def families(nodes: Iterable[Node]) -> dict[str, list[Node]]:
    """The siblings under each parent's code."""
    children: dict[str, list[Node]] = {}
    for node in nodes:
        children.setdefault(node.parent, []).append(node)
    return children


def _preorder(nodes: Sequence[Node]) -> Iterator[Node]:
    children = families(nodes)
    waiting = children.get("", [])[::-1]
    while waiting:
        yield (node := waiting.pop())
        waiting += children.get(node.code, [])[::-1]
