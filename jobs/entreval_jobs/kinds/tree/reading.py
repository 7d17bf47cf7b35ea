"""From the job's table to a data set: whole in memory, or in batches."""

from dataclasses import dataclass, replace

from entreval.batches.engine import Engine
from entreval.batches.files import first_rows, open_large
from entreval.batches.source import Batch, Source, source_of
from entreval.errors import InputError, Problem, Problems
from entreval.language import _
from entreval.tables.headers import IDENTIFIERS
from entreval.tables.table import Table
from entreval.tables.text import key
from entreval.trees.datasets import Dataset, dataset_of
from entreval.trees.identifiers import named_identifiers
from entreval_jobs.kinds.tree import TreeParams


@dataclass(frozen=True)
class Columns:
    """The columns that the parameters name, as the table spells them."""

    target: str
    used: list[str]
    nominal: list[str]
    identifiers: list[str]


def columns_of(params: TreeParams, table: Table) -> Columns:
    problems, found = Problems(), {}
    left_out = [*params.ignore, *filter(None, [params.by])]
    for name in (params.target, *params.nominal, *left_out):
        with problems.gathering():
            found[name] = table.need(name)
    problems.raise_any()
    target, unused = found[params.target], {found[name] for name in left_out}
    if target in unused:
        message = _("The target cannot also be ignored, or split by.")
        raise InputError(Problem(message, table.place(column=target)))
    identifiers = [n for n in named_identifiers(table.cells) if n not in {target, *unused}]
    used = [name for name in table.columns if name not in unused and name not in identifiers]
    # A code such as a university's is a category, even where a typed format stores it as a number.
    named = {found[name] for name in params.nominal}
    nominal = [name for name in used if name in named or key(name) in IDENTIFIERS]
    return Columns(target, used, nominal, identifiers)


def typed(table: Table, columns: Columns) -> Table:
    """The columns in use, as numbers or text. A word among numbers is an error."""
    frame = table.frame(columns.used, text=() if table.typed else columns.nominal, strict=True)
    return replace(table, cells=frame.set_axis(table.cells.index), typed=True)


def in_memory(table: Table, columns: Columns, seed: int) -> Dataset:
    source = source_of([Batch(0, len(table), table)])
    return _dataset(source, table, columns, seed, exact=True)


def in_batches(params: TreeParams, engine: Engine) -> tuple[Dataset, Table]:
    """The data set, and the table's header with its notices."""
    assert engine.folder is not None
    expect = [params.target]
    top = first_rows(params.table, expect)
    columns = columns_of(params, top)
    large = open_large(
        params.table,
        engine.folder / "table.parquet",
        columns=columns.used,
        text=() if top.typed else columns.nominal,
        expect=expect,
        strict=True,
    )
    source = large.source(engine, columns.used)
    return _dataset(source, large.layout, columns, params.seed, exact=False), large.layout


def _dataset(
    source: Source[Table], header: Table, columns: Columns, seed: int, *, exact: bool
) -> Dataset:
    header = replace(header, cells=header.cells[columns.used])
    found = dataset_of(
        source, header, columns.target, nominal=columns.nominal, exact=exact, seed=seed
    )
    return replace(found, identifiers=(*columns.identifiers, *found.identifiers))
