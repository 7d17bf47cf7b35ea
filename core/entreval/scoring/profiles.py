"""All that one university may be told of its result: no other's name, and no other's figure."""

from typing import Annotated

import numpy as np
from pydantic import BaseModel, BeforeValidator

Number = Annotated[float, BeforeValidator(lambda value: np.nan if value is None else value)]
"""NaN, which JSON stores as null, where there is none."""


class Scale(BaseModel):
    """A measured indicator's fixed goalposts. `per` names what its figure is divided by."""

    direction: str
    worst: float
    best: float
    best_to: float
    in_percent: bool
    per: str


class Line(BaseModel):
    """A branch or an indicator. `median` is the peer group's, in whole points."""

    code: str
    label: str
    name: str
    depth: int
    is_leaf: bool
    score: Number
    median: Number
    weight: float
    points: float
    figure: Number = np.nan
    unit: str = ""
    source: str = ""
    divisor: Number = np.nan
    value: Number = np.nan
    goalposts: Scale | None = None


class Step(BaseModel):
    """Bring the leaf's figure from `now` (NaN if blank) to `target`, and gain so many points.

    Figures are as a return gives them; for a judged or surveyed leaf, the mean answer out of 100.
    """

    code: str
    now: Number
    target: float
    points: float


class Profile(BaseModel):
    """`grade` is a place in `GRADES`; a provisional run has none, and no `cutoffs`."""

    institution: str
    name: str
    group: str
    peers: int
    title: str
    year: str
    synthetic: bool
    score: float
    grade: int | None
    cutoffs: list[float] | None
    rank: int
    rank_range: tuple[int, int] | None
    grade_shares: list[float] | None
    sensitivity: bool
    lines: list[Line]
    route: list[Step]
    trend: dict[str, Number]
    trend_note: str
    flags: list[tuple[str, str]]
