"""One institution's score, opened a level at a time down to an indicator and its source cell."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from entreval.language import _
from entreval.scoring.grades import two_decimals
from entreval_jobs.results import plain
from entreval_jobs.service.evaluations import Written, evaluation_in
from entreval_jobs.service.pages import Request
from entreval_jobs.service.rankings import Standing
from entreval_jobs.service.refusals import NotFound


class PartWanted(Request):
    institution: str
    code: str = Field(default="", description="A branch or an indicator; the whole, if not given.")


class Part(BaseModel):
    code: str
    name: str
    score: float | None
    median: float | None = Field(description="The peer group's.")
    weight: float
    points: float


class Goalposts(BaseModel):
    fixed: bool
    direction: str
    worst: float | None
    best: float | list[float] | None
    per: str | None


class Evidence(BaseModel):
    """What an indicator's score rests on."""

    definition: str
    figure: float | None
    unit: str
    value: float | None = Field(description="The figure, after any division by `per`.")
    source: str
    goalposts: Goalposts | None = Field(description="Null for one that is judged or surveyed.")


class Opened(BaseModel):
    standing: Standing
    above: dict[str, str] = Field(description="The names of the branches over it, from the top.")
    part: Part
    parts: list[Part] = Field(description="Those under it. Their points add up to its own.")
    evidence: Evidence | None
    flags: list[tuple[str, str]] = Field(description="Each a code, and what is doubtful there.")


def drill_down(files: Mapping[str, Path], wanted: PartWanted) -> Opened:
    written, code = evaluation_in(files), wanted.code
    rows = written.standings
    found = rows.index[rows["institution"] == wanted.institution]
    if found.empty:
        raise NotFound(_("This evaluation has no such institution."))
    if code not in written.children:
        raise NotFound(_("The scheme has nothing with this code."))
    at = int(found[0])
    peers = rows["group"] == rows["group"][at]
    return Opened(
        standing=Standing(**written.result["scores"][at], peers=peers.sum()),
        above={over: written.name_of(over) for over in reversed(list(_above(written, code)))},
        part=_part(written, at, peers, code),
        parts=[_part(written, at, peers, child) for child in written.children[code]],
        evidence=None if written.children[code] else _evidence(written, at, code),
        flags=_flags(written, wanted),
    )


def _above(written: Written, code: str) -> Iterator[str]:
    while code and (code := written.nodes[code]["parent"]):
        yield code


def _leaves(written: Written, code: str) -> list[str]:
    children = written.children[code]
    return [leaf for child in children for leaf in _leaves(written, child)] if children else [code]


def _part(written: Written, at: int, peers: Any, code: str) -> Part:
    if code:
        scores = (written.branch_scores if written.children[code] else written.leaves["score"])[
            code
        ]
    else:
        scores = written.standings["score"]
    score, median = two_decimals(np.array([scores[at], scores[peers].dropna().median()]))
    under = _leaves(written, code)
    return Part(
        code=code,
        name=written.name_of(code) if code else _("Overall"),
        score=plain(score),
        median=plain(median),
        weight=written.leaves["weight"].loc[at, under].sum(),
        points=written.leaves["points"].loc[at, under].sum().round(2),
    )


def _evidence(written: Written, at: int, code: str) -> Evidence:
    group = written.standings["group"][at]
    bounds = (b for b in written.result["bounds"] if b["code"] == code)
    goalposts = next((b for b in bounds if b["group"] in (None, group)), None)
    return Evidence(
        definition=written.worded(code, "definition"),
        unit=written.worded(code, "unit") if goalposts else _("out of 100"),
        goalposts=goalposts,
        **{name: plain(written.leaves[name][code][at]) for name in ("figure", "value", "source")},
    )


def _flags(written: Written, wanted: PartWanted) -> list[tuple[str, str]]:
    if (flags := written.flags) is None:
        return []
    flags = flags[flags["institution"] == wanted.institution]
    if wanted.code:
        flags = flags[flags["code"].isin(_leaves(written, wanted.code))]
    return list(zip(flags["code"], flags["detail"], strict=True))
