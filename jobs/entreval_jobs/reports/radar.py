"""A radar chart. Vega-Lite has none, so its geometry is worked out here."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from entreval_jobs.reports.charts import SERIES, series_encoding
from entreval_jobs.reports.document import Chart
from entreval_jobs.reports.palette import INK, MUTED, RULE

_SIZE = 300
_RINGS = (25, 50, 75, 100)


def radar(labels: Sequence[str], series: Mapping[str, Sequence[float]], *, caption: str) -> Chart:
    """A closed line for each series of scores from 0 to 100. The first is filled."""
    count = len(labels)

    def point(spoke: int, reach: float) -> dict[str, float]:
        angle = 2 * math.pi * spoke / count
        return {"x": reach * math.sin(angle), "y": reach * math.cos(angle), "order": spoke}

    def layer(rows: list[dict[str, Any]], mark: dict[str, Any], **encoding: Any) -> dict[str, Any]:
        return {"data": {"values": rows}, "mark": mark, "encoding": encoding}

    def outline(name: str, reaches: Sequence[float]) -> list[dict[str, Any]]:
        return [point(at, reach) | {"series": name} for at, reach in enumerate(reaches)]

    def named(at: int) -> dict[str, Any]:
        # A Chinese character is twice as wide as a letter.
        lines = textwrap.wrap(
            labels[at], 22 if labels[at].isascii() else 11, max_lines=2, placeholder="…"
        )
        place = point(at, 108)
        side = "center" if abs(place["x"]) < 10 else "left" if place["x"] > 0 else "right"
        lift = (len(lines) - 1) * 13 * (place["y"] / 108 + 1) / 2
        return place | {"text": lines, "side": side, "shift": -lift - 5 * place["y"] / 108}

    closed, order = {"type": "line", "interpolate": "linear-closed"}, {"field": "order"}
    rings = [row for ring in _RINGS for row in outline(str(ring), [ring] * count)]
    spokes = [point(at, reach) | {"series": at} for at in range(count) for reach in (0, 100)]
    shapes = [outline(name, scores) for name, scores in series.items()]
    grid, by_series = {"color": RULE, "strokeWidth": 1}, {"field": "series", "type": "nominal"}
    words = {"align": {"expr": "datum.side"}, "dy": {"expr": "datum.shift"}, "lineHeight": 13}
    styles = series_encoding(list(series))
    for style in styles.values():
        style["legend"] = style["legend"] and style["legend"] | {"orient": "bottom", "offset": 40}
    scale = {"type": "quantitative", "scale": {"domain": [-100, 100]}, "axis": None}
    spec = {
        "width": _SIZE,
        "height": _SIZE,
        "encoding": {"x": {"field": "x"} | scale, "y": {"field": "y"} | scale},
        "layer": [
            layer(rings, closed | grid, order=order, detail=by_series),
            layer(spokes, {"type": "line"} | grid, detail=by_series),
            layer(shapes[0], closed | {"fill": SERIES[0], "opacity": 0.14}, order=order),
            layer([row for shape in shapes for row in shape], closed, order=order, **styles),
            layer(
                [point(0, ring) | {"text": ring} for ring in _RINGS],
                {"type": "text", "color": MUTED, "fontSize": 10, "align": "left", "dx": 3, "dy": 8},
                text={"field": "text"},
            ),
            layer(
                [named(at) for at in range(count)],
                {"type": "text", "color": INK, "fontSize": 12} | words,
                text={"field": "text"},
            ),
        ],
    }
    return Chart(spec, caption)
