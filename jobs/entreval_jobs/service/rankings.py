"""An evaluation's ranking: sorted, filtered, and a page at a time."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from entreval.language import _
from entreval_jobs.results import plain
from entreval_jobs.service.evaluations import evaluation_in
from entreval_jobs.service.pages import Request
from entreval_jobs.service.refusals import invalid

_DIMENSIONS_SHOWN = 6


class RankingFilter(Request):
    group: str | None = None
    search: str | None = Field(default=None, description="Part of a name or a code.")
    sort: Literal["rank", "name", "group", "score", "interval"] = "score"
    dimension: str | None = Field(default=None, description="Sort by this dimension's score.")
    reverse: bool = Field(default=False, description="The best, or A, come first unless reversed.")
    offset: int = Field(default=0, ge=0, lt=2**31)
    limit: int = Field(default=100, ge=1, le=1000)


class Standing(BaseModel):
    institution: str
    name: str
    group: str
    peers: int = Field(description="How many its group holds; ranks are within the group.")
    score: float
    grade: str | None
    rank: int
    rank_low: int | None
    rank_high: int | None
    dimensions: list[float | None] = []


class Ranking(BaseModel):
    items: list[Standing]
    total: int = Field(description="How many match the filter.")
    groups: dict[str, int]
    grades: dict[str, int] = Field(description="How many of those that match hold each grade.")
    dimensions: dict[str, str] = Field(description="The top branches' names, by code.")
    uncertainty: Literal["resampling", "sensitivity"] | None


def ranking_of(files: Mapping[str, Path], wanted: RankingFilter) -> Ranking:
    written = evaluation_in(files)
    rows, groups = written.standings, written.standings["group"].value_counts(sort=False)
    dimensions = [code for code in written.children[""] if written.children[code]]
    dimensions = dimensions if len(dimensions) <= _DIMENSIONS_SHOWN else []
    if wanted.dimension is not None and wanted.dimension not in dimensions:
        raise invalid("dimension", _("The scheme has nothing with this code."))
    if wanted.group is not None:
        rows = rows[rows["group"] == wanted.group]
    if wanted.search:
        names = (rows["institution"] + "\n" + rows["name"]).str.casefold()
        rows = rows[names.str.contains(wanted.search.casefold(), regex=False)]
    if wanted.dimension is not None:
        keys = -written.branch_scores[wanted.dimension][rows.index]
    elif wanted.sort == "interval":
        keys = rows["rank_high"].astype(float) - rows["rank_low"].astype(float)
    else:
        keys = -rows["score"] if wanted.sort == "score" else rows[wanted.sort]
    order = keys.sort_values(ascending=not wanted.reverse, kind="stable").index
    page = order[wanted.offset : wanted.offset + wanted.limit]
    scores = plain(written.branch_scores[dimensions].loc[page].to_numpy())
    listed = [written.result["scores"][at] for at in page]
    return Ranking(
        items=[
            Standing(**row, peers=groups[row["group"]], dimensions=own)
            for row, own in zip(listed, scores, strict=True)
        ],
        total=len(rows),
        groups=groups.to_dict(),
        grades=rows["grade"].value_counts().to_dict(),
        dimensions={code: written.name_of(code) for code in dimensions},
        uncertainty=(written.result["uncertainty"] or {}).get("kind"),
    )
