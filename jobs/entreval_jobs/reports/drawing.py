"""A decision tree drawn from left to right, as a Vega specification."""

import textwrap
from typing import Any, NamedTuple

import numpy as np

from entreval.language import _
from entreval.trees.model import Model
from entreval_jobs.reports.charts import SERIES
from entreval_jobs.reports.document import Chart, text_width
from entreval_jobs.reports.palette import INK, MUTED, RULE, WASH


class Extent(NamedTuple):
    """How much of a tree to draw, and the width of a node's box."""

    leaves: int
    depth: int
    box: int


IN_REPORT = Extent(leaves=16, depth=4, box=168)
WHOLE_PAGE = Extent(leaves=120, depth=12, box=220)

_ROOT, _GAP, _ROW, _HEIGHT, _BAR = 84, 20, 64, 56, 6
_LETTER = 6.3
_SIGNS = {"=": "=", "<=": "≤", ">": ">"}

Marks = dict[str, list[dict[str, Any]]]


def tree_chart(model: Model, extent: Extent, fewest: int = 0) -> Chart:
    """The tree's heaviest part. A node of fewer than `fewest` rows shows no figures."""
    tree = model.tree
    crown = tree.crown(extent.leaves, extent.depth)
    shown = {node: _heaviest(model, node, extent.leaves) for node in crown}
    heights = _heights(shown)
    colours = _colours(model)
    marks: Marks = {"links": [], "boxes": [], "bars": [], "texts": []}
    for node in heights:
        _draw_node(model, node, heights, extent, marks, colours, fewest)
        if node not in shown:
            _draw_verdict(model, node, marks, extent, fewest)
    legend = {_("Other classes"): RULE} if len(colours) < len(model.classes) else {}
    legend = {model.classes[label]: colour for label, colour in colours.items()} | legend
    spec = {
        "width": max(box["x"] + box["width"] for box in marks["boxes"]),
        "height": max(heights.values()) + _HEIGHT,
        "padding": 6,
        "data": [{"name": name, "values": values} for name, values in marks.items()],
        "scales": [
            {
                "name": "class",
                "type": "ordinal",
                "domain": list(legend),
                "range": [*legend.values()],
            }
        ],
        "legends": [{"fill": "class", "direction": "horizontal", "columns": 4}],
        "marks": [
            _marks("path", "links", ["path"], stroke=MUTED),
            _marks("rect", "boxes", ["x", "y", "width", "height"], fill=WASH, stroke=RULE),
            _marks("rect", "bars", ["x", "y", "width", "fill"], height=_BAR),
            _marks("text", "texts", ["x", "y", "text", "limit", "fill", "fontWeight"], fontSize=12),
        ],
    }
    caption = _(
        "Follow the tests from the left. A bar shows the classes of the rows that get there."
    )
    if len(heights) < np.count_nonzero(tree.weight):
        caption += " " + _("Only the branches with the most rows are drawn.")
    return Chart(spec, caption, "vega")


def _heaviest(model: Model, node: int, most: int) -> list[int]:
    weight = model.tree.weight
    filled = (child for child in model.tree.children(node) if weight[child] > 0)
    return sorted(sorted(filled, key=lambda child: -weight[child])[:most])


def _heights(shown: dict[int, list[int]]) -> dict[int, float]:
    """Each node's distance from the top: the ends one below another, a parent amid its children."""
    heights: dict[int, float] = {}
    ends = 0

    def place(node: int) -> float:
        nonlocal ends
        below = [place(child) for child in shown.get(node, [])]
        heights[node] = (below[0] + below[-1]) / 2 if below else ends * _ROW
        ends += not below
        return heights[node]

    place(0)
    return heights


def _colours(model: Model) -> dict[int, str]:
    """A colour for each of the largest classes."""
    largest = np.argsort(-model.tree.counts[0], kind="stable")[: len(SERIES)]
    return dict(zip(sorted(largest.tolist()), SERIES, strict=False))


def _wrapped(name: str, room: int) -> list[str]:
    """On one line or two. A longer name loses its middle, since names often differ at the end."""
    letters = max(room * len(name) // max(text_width(name), 1), 2)
    lines = textwrap.wrap(name, letters)
    return lines if len(lines) <= 2 else [lines[0], "…" + name[2 - letters :]]


def _text(x: float, y: float, text: str, limit: int, *, bold: bool = False) -> dict[str, Any]:
    style = {"fill": INK, "fontWeight": "bold"} if bold else {"fill": MUTED, "fontWeight": "normal"}
    return {"x": x, "y": y, "text": text, "limit": limit, **style}


def _draw_node(
    model: Model,
    node: int,
    heights: dict[int, float],
    extent: Extent,
    marks: Marks,
    colours: dict[int, str],
    fewest: int,
) -> None:
    tree, y = model.tree, heights[node]
    x, width, lines = 0, _ROOT, (_("All rows"), f"{tree.weight[0]:,.0f}")
    if node:
        condition = model.condition(node)
        x, width = _ROOT + _GAP + (int(tree.depths[node]) - 1) * (extent.box + _GAP), extent.box
        test = f"{_SIGNS[condition.operator]} {model.value_text(condition)}"
        lines = (model.attributes[condition.attribute].name, test)
        start = heights[tree.parent[node]] + _HEIGHT / 2
        path = f"M{x - _GAP},{start}h{_GAP / 2}V{y + _HEIGHT / 2}h{_GAP / 2}"
        marks["links"].append({"path": path})
    marks["boxes"].append({"x": x, "y": y, "width": width, "height": _HEIGHT})
    name = _wrapped(lines[0], int((width - 10) / _LETTER))
    for at, line in enumerate([*name, lines[1]]):
        baseline = y + 29 + 14 * at - 7 * len(name)
        marks["texts"].append(_text(x + 6, baseline, line, width - 8, bold=at == len(name)))
    if tree.weight[node] < fewest:
        return
    lengths = {colour: tree.probabilities[node, label] * width for label, colour in colours.items()}
    lengths[RULE], left = width - sum(lengths.values()), float(x)
    for colour, length in lengths.items():
        if length > 0.1:
            marks["bars"].append(
                {"x": left, "y": y + _HEIGHT - _BAR, "width": length, "fill": colour}
            )
            left += length


def _draw_verdict(model: Model, node: int, marks: Marks, extent: Extent, fewest: int) -> None:
    """Beside the box that was drawn last."""
    tree, box = model.tree, marks["boxes"][-1]
    label, rows = model.classes[tree.probabilities[node].argmax()], tree.weight[node]
    verdict = _("more tests…") if tree.branches[node] else f"→ {label}"
    figures = _("{share:.0%} of {rows:,.0f}", share=tree.probabilities[node].max(), rows=rows)
    if rows < fewest:
        figures = _("fewer than {count} rows", count=fewest)
    elif tree.branches[node]:
        figures = _("rows: {rows:,.0f}", rows=rows)
    x, limit = box["x"] + box["width"] + 8, extent.box
    marks["texts"].append(_text(x, box["y"] + 23, verdict, limit, bold=not tree.branches[node]))
    marks["texts"].append(_text(x, box["y"] + 39, figures, limit))


def _marks(kind: str, data: str, fields: list[str], **values: Any) -> dict[str, Any]:
    encoding = {name: {"field": name} for name in fields}
    encoding |= {name: {"value": value} for name, value in values.items()}
    return {"type": kind, "from": {"data": data}, "encode": {"enter": encoding}}
