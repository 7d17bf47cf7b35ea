"""Which items make up which topic: a table with `item, topic`, and maybe `weight` and `reverse`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from entreval.errors import Place, Problems
from entreval.language import _
from entreval.surveys.exports import Export
from entreval.surveys.outcome import TRUTH
from entreval.tables.reading import open_table
from entreval.tables.text import key

MOST_ITEMS = 300
# Results have columns of these names beside a column for each topic.
_TAKEN = re.compile(
    "institution|student|respon(se|dents)|row|(own_)?(tqe|probability)|score|grade|rank|note"
    "|predicted|(very_)?(good|poor)|general|straight-lining|speeding|duplicates|.*_(low|high|rank)"
)
_REVERSED = {**TRUTH, "1": 1, "0": 0, "": 0, "r": 1, "x": 1, "reversed": 1, "反向": 1, "正向": 0}


@dataclass(frozen=True)
class Item:
    """`name` is how the user calls it; `column` is where `locate` found it."""

    name: str
    topic: str
    weight: float = 1.0
    reverse: bool = False
    label: str = ""
    aliases: tuple[str, ...] = ()
    column: str = ""
    place: Place = field(default_factory=Place)


def groups_of(items: Sequence[Item]) -> dict[str, list[int]]:
    """Each topic's items, by position."""
    groups: dict[str, list[int]] = {}
    for at, item in enumerate(items):
        groups.setdefault(item.topic, []).append(at)
    return groups


def read_topics(path: Path) -> list[Item]:
    table, problems = open_table(path, expect=("item", "topic")), Problems()
    item, topic = table.need("item", "factor", "因素"), table.need("topic", "set")
    names, topics = table.identifiers(item, problems).tolist(), table.texts(topic).tolist()
    weights, turns = np.ones(len(table)), [""] * len(table)
    if (weight := table.find("weight")) and (table.texts(weight) != "").any():
        read = table.numbers(weight, problems, fractions=True)
        weights = read.values
        for row in set(np.flatnonzero(~(weights > 0)).tolist()) - set(read.faults):
            problems.add(_("Give every item a weight above 0, or none."), table.place(row, weight))
    if reverse := table.find("reverse", "reversed", "反向", "反向计分", "反向题"):
        turns = table.texts(reverse).tolist()
    if not 0 < len(table) <= MOST_ITEMS:
        problems.add(_("List from 1 to {limit} items.", limit=MOST_ITEMS), table.origin)
    items, spelled = [], dict[str, str]()
    for row, name in enumerate(names[:MOST_ITEMS]):
        if not topics[row]:
            problems.add(_("The cell is empty, but every row needs one."), table.place(row, topic))
        if _TAKEN.fullmatch(topics[row]):
            message = _("Results have a column named “{name}”. Rename the topic.", name=topics[row])
            problems.add(message, table.place(row, topic))
        if (turn := _REVERSED.get(key(turns[row]))) is None:
            message = _("“{value}” should be yes or no.", value=turns[row])
            problems.add(message, table.place(row, reverse or ""))
        known_as = spelled.setdefault(key(topics[row]), topics[row])
        items.append(Item(name, known_as, weights[row], bool(turn), place=table.place(row, item)))
    problems.raise_any()
    return items


def locate(items: Sequence[Item], export: Export) -> list[Item]:
    """The items, each with its column in the survey."""
    problems, found = Problems(), dict[str, Item]()
    for item in items:
        with problems.gathering():
            known = filter(None, map(export.find, (item.name, *item.aliases)))
            column = next(known, None) or export.need(item.name)
            if column in found:
                message = _("The column “{name}” is listed twice. Keep one.", name=column)
                problems.add(message, item.place)
            label = item.label or export.wording.get(column, "")
            found[column] = replace(item, column=column, label=label)
    problems.raise_any()
    return list(found.values())
