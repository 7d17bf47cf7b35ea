"""A finished evaluation, read back from its files: what was written is what is shown."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, Table

from entreval.language import _, current_language
from entreval_jobs.ledger.schema import WITH_RESULT
from entreval_jobs.results import RESULT
from entreval_jobs.service.access import Caller
from entreval_jobs.service.context import Service
from entreval_jobs.service.jobs import Job, JobFilter, list_jobs
from entreval_jobs.service.refusals import NotFound

if TYPE_CHECKING:
    import pandas as pd

_FILES = (RESULT, "scores.csv", "points.csv", "flags.csv")


class _Finished(JobFilter):
    """Here an `institution` of None is the province, and not a filter left out."""

    def filters(self, table: Table) -> Sequence[ColumnElement[bool]]:
        ranking = table.c.kind.in_(("evaluate", "province"))
        return [table.c.institution == self.institution, ranking, table.c.status.in_(WITH_RESULT)]


def newest_evaluations(service: Service, caller: Caller, most: int) -> list[Job]:
    """The caller's own: a university's trial runs are none of the province's."""
    return list_jobs(service, caller, _Finished(institution=caller.institution, limit=most)).items


def is_evaluation(files: Mapping[str, Path]) -> bool:
    return all(name in files for name in _FILES)


def evaluation_in(files: Mapping[str, Path]) -> Written:
    """`files` come from an operation that has checked who is asking."""
    if not is_evaluation(files):
        raise NotFound(_("This job ranks no institutions."))
    return _written(*(files[name] for name in _FILES))


@dataclass(frozen=True)
class Written:
    """Each part is read when it is first needed. Rows follow the order of the ranking."""

    result_path: Path
    scores_path: Path
    points_path: Path
    flags_path: Path

    @cached_property
    def result(self) -> dict[str, Any]:
        result: dict[str, Any] = json.loads(self.result_path.read_bytes())
        return result

    @cached_property
    def standings(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.result["scores"])

    @cached_property
    def nodes(self) -> dict[str, dict[str, str]]:
        return {node["code"]: node for node in self.result["scheme"]}

    @cached_property
    def children(self) -> dict[str, list[str]]:
        """The whole scheme has the code ""."""
        children: dict[str, list[str]] = {code: [] for code in ("", *self.nodes)}
        for code, node in self.nodes.items():
            children[node["parent"]].append(code)
        return children

    @cached_property
    def branch_scores(self) -> pd.DataFrame:
        branches = _cells(self.scores_path).iloc[:, len(self.standings.columns) :]
        return branches.apply(_numbers)

    @cached_property
    def leaves(self) -> dict[str, pd.DataFrame]:
        """Each column of points.csv, as institutions × leaves."""
        import pandas as pd

        cells, count = _cells(self.points_path), len(self.standings)
        codes = cells["code"].iloc[: len(cells) // count].tolist()
        columns = {n: _numbers(cells[n]) for n in ("figure", "value", "score", "weight", "points")}
        return {
            name: pd.DataFrame(column.to_numpy().reshape(count, -1), columns=codes)
            for name, column in (columns | {"source": cells["source"]}).items()
        }

    @cached_property
    def flags(self) -> pd.DataFrame | None:
        return _cells(self.flags_path) if self.result["flags"] else None

    def worded(self, code: str, what: str) -> str:
        node = self.nodes[code]
        return node.get(f"{what}_{current_language()}") or node.get(what, "")

    def name_of(self, code: str) -> str:
        return self.worded(code, "name") or code


# A stored file never changes, so its path is all the key there need be.
_written = lru_cache(maxsize=4)(Written)


def _cells(path: Path) -> pd.DataFrame:
    from entreval.tables.reading import open_table

    return open_table(path, expect=["institution"]).cells.reset_index(drop=True)


def _numbers(cells: pd.Series) -> pd.Series:
    return cells.where(cells != "").astype("float64[pyarrow]").astype(float)
