"""Splitting a table by university: a task for each, which reads only its own rows.

One unit reads the table, sets aside the universities with bad rows, and calls `split`.
A later stage lists `tasks`; each of its units takes `own_rows`, and writes `own_output`.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from entreval.errors import InputError, Problem, Problems
from entreval.language import _
from entreval_jobs.kind import Params
from entreval_jobs.results import write_json
from entreval_jobs.unit import Task, Unit, Workspace, file_stem

if TYPE_CHECKING:
    import pandas as pd

    from entreval.tables.table import Table

Read = TypeVar("Read")

MOST_GROUPS = 5000
_GROUPS = "groups.json"
_REASONS_SHOWN = 5


def institutions_of(table: Table, by: str, *, required: bool = True) -> pd.Series:
    """Each row's university, indexed by row number. Unless `required`, a blank cell gives ""."""
    problems = Problems()
    column = table.need(by)
    institutions = table.identifiers(column, problems, required=required)
    problems.raise_any()
    # SPSS stores the choice of a university as its place in a list. Longer codes are official ones.
    labels = table.cells.attrs.get("value_labels", {}).get(column, {})
    names = {f"{c:g}": name for c, name in labels.items() if isinstance(c, float) and 0 <= c < 1000}
    institutions = institutions.replace(names) if names else institutions
    if (count := institutions.nunique()) > MOST_GROUPS:
        message = _(
            "It has {count:,} different values; a job can be split {limit:,} ways at most. "
            "Name the column that holds the university.",
            count=count,
            limit=MOST_GROUPS,
        )
        raise InputError(Problem(message, table.place(column=column)))
    _refuse_twins(table, column, institutions)
    return institutions


def _refuse_twins(table: Table, column: str, institutions: pd.Series) -> None:
    """Names that differ in letter case alone may be one university, and would share a folder."""
    problems, first = Problems(), dict[str, str]()
    for row, name in institutions.reset_index(drop=True).drop_duplicates().items():
        if (other := first.setdefault(name.casefold(), name)) != name:
            message = _(
                "“{name}” differs from “{other}” only in letter case. Spell them alike, or give "
                "each its own code.",
                name=name,
                other=other,
            )
            problems.add(message, table.place(row, column))
    problems.raise_any()


def read_sound(
    unit: Unit, table: Table, institutions: pd.Series, read: Callable[[Table], Read]
) -> tuple[Read, pd.Series]:
    """What `read` makes of the table once the universities with bad rows are set aside.

    Returns it with the universities of the rows that were read. `read` raises `InputError`, and is
    run again on the rest, so that a bad row has no say in how the others are read. A fault that is
    in no university's row, or that leaves no university, fails the job.
    """
    found: list[Problem] = []
    while True:
        try:
            return read(table), institutions
        except InputError as error:
            found += error.problems
            owners = institutions.reindex([p.place.row or 0 for p in error.problems], fill_value="")
            kept = ~institutions.isin(owners.unique()).to_numpy()
            if (owners == "").any() or not kept.any():
                raise InputError(*found) from None
            faults: dict[str, list[Problem]] = {}
            for owner, problem in zip(owners.tolist(), error.problems, strict=True):
                faults.setdefault(owner, []).append(problem)
        for owner, problems in faults.items():
            more = [_("It has more such faults.")] if len(problems) > _REASONS_SHOWN else []
            unit.set_aside(owner, "\n".join([*map(str, problems[:_REASONS_SHOWN]), *more]))
        table, institutions = table.take(kept), institutions[kept]


def split(unit: Unit, institutions: pd.Series, rows: pd.DataFrame, name: str = "rows") -> None:
    """Keep each university's `rows` for its task. `institutions` lines up with them by position.

    Column types are kept, categories included. To split a second table, give it another `name`.
    The tasks are those of the table named `rows`.
    """
    import pyarrow as pa
    from pyarrow import feather

    whole = pa.Table.from_pandas(rows, preserve_index=False)
    positions = institutions.groupby(institutions.to_numpy()).indices
    for institution, at in positions.items():
        path = unit.scratch(_name(institution, f"{name}.arrow"))
        feather.write_feather(whole.take(at), path, compression="uncompressed")
    if name == "rows":
        write_json({i: len(at) for i, at in sorted(positions.items())}, unit.scratch(_GROUPS))


def sizes(workspace: Workspace) -> dict[str, int]:
    """The number of rows of each university that is not set aside, in order of name."""
    groups = workspace.earlier_json(_GROUPS) if workspace.has(_GROUPS) else {}
    return {name: rows for name, rows in groups.items() if name not in workspace.asides}


def tasks(_params: Params, workspace: Workspace) -> list[Task]:
    """A stage's `tasks`: one for each university, and none if the table was not split."""
    return [Task(institution, institution) for institution in sizes(workspace)]


def own_rows(unit: Unit, name: str = "rows") -> pd.DataFrame:
    """The rows of this unit's university, in their order in the table, indexed from 0."""
    import pandas as pd

    return pd.read_feather(earlier_of(unit, unit.key, f"{name}.arrow"), use_threads=False)


def own_output(unit: Unit, name: str) -> Path:
    """Where to write a file in this unit's university's folder, which that university owns."""
    return unit.output(_name(unit.key, name), owner=unit.key)


def own_scratch(unit: Unit, name: str) -> Path:
    """Where to leave a file about this unit's university for a later stage."""
    return unit.scratch(_name(unit.key, name))


def has_of(workspace: Workspace, institution: str, name: str) -> bool:
    return workspace.has(_name(institution, name))


def earlier_of(workspace: Workspace, institution: str, name: str) -> Path:
    """A university's output or scratch file from an earlier stage."""
    return workspace.earlier(_name(institution, name))


def folder_of(institution: str) -> str:
    """A university's folder within a result."""
    return f"universities/{file_stem(institution)}"


def _name(institution: str, name: str) -> str:
    return f"{folder_of(institution)}/{name}"
