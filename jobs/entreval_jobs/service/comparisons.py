"""Comparing two evaluations, each a job or an edition."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field
from sqlalchemy import select

from entreval_jobs.ledger.schema import editions
from entreval_jobs.results import RESULT
from entreval_jobs.service.access import Caller
from entreval_jobs.service.context import Service
from entreval_jobs.service.editions import edition_files
from entreval_jobs.service.inspection import HEAVY_WORK
from entreval_jobs.service.outputs import files_of
from entreval_jobs.service.pages import Name, Request
from entreval_jobs.service.refusals import refusing

if TYPE_CHECKING:
    from entreval.scoring.changes import Changes
    from entreval_jobs.comparison import Run


class Pair(Request):
    before: Name = Field(description="A job's id, or an edition's.")
    after: Name = Field(description="A job's id, or an edition's.")


class Difference(BaseModel):
    scores: list[dict[str, Any]] = Field(description="As `entreval diff --out` writes them.")
    figures: list[dict[str, Any]] = Field(description="Each figure that changed.")
    reweighed: list[str]
    moved_goalposts: list[str]
    cutoffs_differ: bool


def _run(service: Service, caller: Caller, either_id: str) -> Run:
    """An edition's snapshot holds every university, so to a university it is no run at all."""
    published = service.ledger.row(select(editions.c.id).where(editions.c.id == either_id))
    source = edition_files if published and caller.role != "university" else files_of
    files = source(service, caller, either_id)
    return json.loads(files[RESULT].read_bytes()), files


def compare_runs(service: Service, caller: Caller, pair: Pair) -> Changes:
    from entreval_jobs.comparison import compare_results

    runs = [_run(service, caller, either_id) for either_id in (pair.before, pair.after)]
    with HEAVY_WORK, refusing(""):
        return compare_results(*runs)


def difference(service: Service, caller: Caller, pair: Pair) -> Difference:
    changes = compare_runs(service, caller, pair)
    tables = {"scores": changes.scores, "figures": changes.figures}
    rows = {
        n: json.loads(t.to_json(orient="records", double_precision=12)) for n, t in tables.items()
    }
    return Difference(**vars(changes) | rows)
