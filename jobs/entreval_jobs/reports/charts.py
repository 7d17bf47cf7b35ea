"""Charts in the reports' visual language, as Vega-Lite specifications."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from entreval_jobs.reports.document import Chart
from entreval_jobs.reports.palette import INK, MUTED, RULE
from entreval_jobs.results import plain

SERIES = ["#1f5c99", "#c2571a", "#2a7f62", "#7a4fa3", "#8a6d00", "#566372", "#b03060", "#0f7f96"]
# Series differ by dash as well as by colour, so that they survive a monochrome printer.
DASHES = [[1, 0], [6, 3], [2, 2], [8, 3, 2, 3], [12, 4], [4, 4], [1, 4], [10, 2]]
FONT = "Arial, Liberation Sans, Microsoft YaHei, PingFang SC, Noto Sans CJK SC, sans-serif"
WIDTH = 560

_LABELS = {"labelColor": INK, "labelFontSize": 12, "titleColor": MUTED, "titleFontSize": 12}
_THEME = {
    "font": FONT,
    "background": "white",
    "view": {"stroke": None},
    "range": {"category": SERIES},
    "mark": {"color": SERIES[0]},
    "axis": {
        **_LABELS,
        "titleFontWeight": "normal",
        "gridColor": RULE,
        "domainColor": MUTED,
        "tickColor": MUTED,
        "labelLimit": 280,
    },
    "legend": {**_LABELS, "orient": "top", "title": None, "labelLimit": 280},
}


def draw(spec: Mapping[str, Any], grammar: str) -> str:
    """The chart as SVG. Vega escapes its text, and is allowed to fetch nothing."""
    import vl_convert

    themed = json.dumps(plain({**spec, "config": _THEME}))
    convert = vl_convert.vegalite_to_svg if grammar == "vega-lite" else vl_convert.vega_to_svg
    return convert(themed, allowed_base_urls=[])


def _rows(**columns: Sequence[Any]) -> dict[str, Any]:
    rows = zip(*columns.values(), strict=True)
    return {"values": [dict(zip(columns, row, strict=True)) for row in rows]}


def _quantity(field: str, title: str, domain: Sequence[float] | None) -> dict[str, Any]:
    scale = {"domain": list(domain)} if domain else {"zero": False}
    return {"field": field, "type": "quantitative", "title": title, "scale": scale}


_LABEL_AXIS = {"field": "label", "type": "nominal", "sort": None, "title": None}


def bars(
    labels: Sequence[str], values: Sequence[float], *, axis: str, caption: str, decimals: int = 2
) -> Chart:
    """Horizontal bars, in the order given, each with its value. Labels must differ."""
    from_zero = {"scale": {}, "axis": {"labels": False, "ticks": False, "grid": False}}
    figures = {"text": {"field": "value", "format": f",.{decimals}f"}}
    spec = {
        "data": _rows(label=labels, value=values),
        "width": WIDTH - 140,
        "height": {"step": 24},
        "encoding": {"y": _LABEL_AXIS, "x": _quantity("value", axis, None) | from_zero},
        "layer": [
            {"mark": {"type": "bar", "height": 15}},
            {"mark": {"type": "text", "align": "left", "dx": 4, "color": INK}, "encoding": figures},
        ],
    }
    return Chart(spec, caption)


def intervals(
    labels: Sequence[str],
    values: Sequence[float],
    low: Sequence[float],
    high: Sequence[float],
    *,
    axis: str,
    caption: str,
    domain: Sequence[float] | None = None,
) -> Chart:
    """A point with its interval for each label, in the order given."""
    spec = {
        "data": _rows(label=labels, value=values, low=low, high=high),
        "width": WIDTH - 140,
        "height": {"step": 20},
        "encoding": {"y": _LABEL_AXIS},
        "layer": [
            {
                "mark": {"type": "rule", "strokeWidth": 4, "opacity": 0.4},
                "encoding": {"x": _quantity("low", axis, domain), "x2": {"field": "high"}},
            },
            {
                "mark": {"type": "circle", "size": 60, "opacity": 1},
                "encoding": {"x": _quantity("value", axis, domain)},
            },
        ],
    }
    return Chart(spec, caption)


def series_encoding(names: Sequence[str]) -> dict[str, Any]:
    """Colour and dash for a `series` field, with a legend if there is more than one."""
    shared = {"field": "series", "type": "nominal"}
    legend = {"legend": {"symbolType": "stroke", "columns": 3} if len(names) > 1 else None}
    return {
        "color": shared | legend | {"scale": {"domain": list(names), "range": SERIES}},
        "strokeDash": shared | legend | {"scale": {"domain": list(names), "range": DASHES}},
    }


def lines(
    series: Mapping[str, tuple[Sequence[Any], Sequence[float]]],
    *,
    x_axis: str,
    y_axis: str,
    caption: str,
    domain: Sequence[float] | None = None,
    points: bool = True,
) -> Chart:
    """A line for each named pair of x and y values. Text for x makes evenly spaced steps."""
    values = [
        {"series": name, "x": x, "y": y, "order": order}
        for name, (xs, ys) in series.items()
        for order, (x, y) in enumerate(zip(xs, ys, strict=True))
    ]
    x_encoding = _quantity("x", x_axis, None)
    if any(isinstance(row["x"], str) for row in values):
        x_encoding = {"field": "x", "type": "ordinal", "title": x_axis, "axis": {"labelAngle": 0}}
    styles = series_encoding(list(series))
    dots = {"mark": {"type": "circle", "opacity": 1}, "encoding": {"color": styles["color"]}}
    spec = {
        "data": {"values": values},
        "width": WIDTH,
        "height": 240,
        "encoding": {"x": x_encoding, "y": _quantity("y", y_axis, domain)},
        "layer": [
            {"mark": "line", "encoding": styles | {"order": {"field": "order"}}},
            *([dots] if points else []),
        ],
    }
    return Chart(spec, caption)
