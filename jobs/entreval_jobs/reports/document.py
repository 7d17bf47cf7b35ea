"""What a report is made of. Every string here is plain text; the renderers escape it."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal


@dataclass(frozen=True)
class Heat:
    """A cell shaded by `share`, from 0 to 1."""

    text: str
    share: float

    @property
    def shade(self) -> int:
        return min(9, max(0, int(self.share * 10)))


@dataclass(frozen=True)
class Bar:
    """A cell with a bar `share` long, from 0 to 1."""

    text: str
    share: float


@dataclass(frozen=True)
class Span:
    """A cell that draws an interval with a point on it; all three run from 0 to 1."""

    text: str
    low: float
    point: float
    high: float


@dataclass(frozen=True)
class Badge:
    """A cell that stands out, in a tone from 0 (best) to 4 (worst)."""

    text: str
    tone: int


@dataclass(frozen=True)
class Nested:
    """A cell that names a node `depth` levels down a tree."""

    text: str
    depth: int


Cell = str | Heat | Bar | Span | Badge | Nested


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Note:
    """A paragraph set apart. A warning changes how the figures should be read."""

    text: str
    warning: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Facts:
    """A row of headline figures, each a label and its value."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    """`align` has a letter for each column: `l`, `c` or `r`; its last letter repeats."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    align: str = "lr"
    caption: str = ""
    dense: bool = False

    @property
    def aligns(self) -> str:
        return self.align.ljust(len(self.columns), self.align[-1])


@dataclass(frozen=True)
class Chart:
    """A Vega-Lite or Vega specification, drawn once whatever the formats it goes into.

    The caption also stands in for the chart, for those who cannot see it.
    """

    spec: Mapping[str, Any]
    caption: str
    grammar: Literal["vega-lite", "vega"] = "vega-lite"

    @cached_property
    def svg(self) -> str:
        from entreval_jobs.reports.charts import draw

        return draw(self.spec, self.grammar)


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


Block = Text | Note | Bullets | Facts | Table | Chart | Section


@dataclass(frozen=True)
class Report:
    """`synthetic` puts a banner on the report: its data describes nobody."""

    title: str
    subtitle: str
    blocks: Sequence[Block]
    synthetic: bool = False


def figure(value: float | None, decimals: int = 2) -> str:
    """A number for a reader; a dash where there is none."""
    return "–" if value is None or value != value else f"{value:,.{decimals}f}"


def percent(share: float | None, decimals: int = 0) -> str:
    return "–" if share is None or share != share else f"{share:.{decimals}%}"


def amount(value: float | None) -> str:
    """A figure of any size, in full, without needless decimals."""
    if value is None or value != value:
        return "–"
    return f"{Decimal(f'{value:.6g}' if abs(value) < 1e4 else f'{value:.2f}').normalize():,f}"


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.text


def text_width(text: str) -> int:
    """In letters; a Chinese character takes the room of two."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
