"""Comparing two finished evaluations, through the snapshots of what each scored."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from entreval.errors import InputError
from entreval.language import _
from entreval.scoring.changes import Changes, compare
from entreval.scoring.scorecard import Scorecard, score_year
from entreval.study.snapshot import SNAPSHOT, load_snapshot

Run = tuple[Mapping[str, Any], Mapping[str, Path]]
"""A job's `result.json`, and its files by name."""


def scorecard_of(run: Run) -> Scorecard:
    result, files = run
    if SNAPSHOT not in files:
        message = _(
            "Only evaluations can be compared, and this “{kind}” result has no snapshot.zip."
        )
        raise InputError(message.format(kind=result["kind"]))
    study = load_snapshot(files[SNAPSHOT])
    return score_year(study, study.year(result["year"]))


def compare_results(before: Run, after: Run) -> Changes:
    return compare(scorecard_of(before), scorecard_of(after))
