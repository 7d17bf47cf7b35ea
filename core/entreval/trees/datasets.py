"""A table of any size as coded batches, made in two passes: one to profile it, and one to code it.

Each row gets a draw, a hash of its position. Samples and held-out rows are ranges of draws, so they
are the same however the table is cut into batches.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.batches.source import Arrays, Batch, Source
from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.tables.table import Table
from entreval.trees.attributes import (
    BLANKS,
    MOST_CLASSES,
    Attribute,
    column_of,
    is_nominal,
    refuse_infinity,
    too_many_classes,
)
from entreval.trees.coding import Coded, Entries, Layout, encode, entries_of, layout_of, ranked
from entreval.trees.profiles import Categories, Values, categories_of
from entreval.trees.training import Examples

EXACT_VALUES = 1024
"""Out of memory, an attribute with more distinct values than this is cut at this many quantiles."""
DRAWS = 2**32
_MOST_NUMBERED_CLASSES = 50
_QUANTILE_ROWS = 200_000
_QUANTILE_CELLS = 2**22


@dataclass(frozen=True)
class Dataset:
    """The rows that have a target. `exact` ones are in one batch, with a code for every value."""

    attributes: tuple[Attribute, ...]
    target: str
    classes: tuple[str, ...]
    layout: Layout
    source: Source[Arrays]
    exact: bool
    size: int
    dropped: int
    identifiers: tuple[str, ...]
    binned: tuple[str, ...]

    def gathered(self) -> Arrays:
        """Every row, in memory."""
        return _joined(list(self.source.map(attrgetter("rows"))))

    def sample(self, draws: range) -> Examples:
        arrays = _joined(list(self.source.map(partial(_drawn, draws))))
        columns = coded_of(arrays).decoded(self.layout)
        declared = self.layout.declared_classes
        return Examples(self.attributes, columns, arrays["labels"], len(self.classes), declared)


@dataclass(frozen=True)
class _Request:
    target: str
    names: Sequence[str]
    nominal: Collection[str]
    limit: float
    seed: int


def coded_of(arrays: Arrays) -> Coded:
    return Coded(*(arrays[name] for name in Coded._fields))


def unpacked(arrays: Arrays, held_out: int = 0) -> tuple[Coded, Entries]:
    """The codes, and the rows whose draws are not below `held_out`."""
    rows = entries_of(arrays["labels"])
    return coded_of(arrays), rows.compress(arrays["draws"] >= held_out) if held_out else rows


def _joined(parts: Sequence[Arrays]) -> Arrays:
    if len(parts) == 1:
        return parts[0]
    return {n: np.concatenate([part[n] for part in parts], _row_axis(n)) for n in parts[0]}


def dataset_of(
    source: Source[Table],
    header: Table,
    target: str,
    *,
    nominal: Collection[str] = (),
    exact: bool = False,
    seed: int = 0,
) -> Dataset:
    """Every column of `header` but the target is an attribute, unless it is an identifier."""
    names = [name for name in header.columns if name != target]
    nominal = {name for name in names if name in nominal or is_nominal(header.cells[name])}
    request = _Request(target, names, nominal, np.inf if exact else EXACT_VALUES, seed)
    found, *profiles = source.fold(partial(_profile, request), _merge_profiles)
    assert isinstance(found, Categories)
    classes = _classes(found, not is_nominal(header.cells[target]), header.place(column=target))
    size = found.rows.total()
    values: dict[Attribute, Floats] = {}
    identifiers, binned = [], []
    for name, profile in zip(names, profiles, strict=True):
        if isinstance(profile, Values):
            values[Attribute(name)] = profile.distinct
            binned += [name] * profile.countless
        elif profile.is_identifier:
            identifiers.append(name)
        else:
            values[Attribute(name, profile.names)] = np.arange(float(len(profile.names)))
    if binned:
        values |= _quantiles(source, replace(request, names=binned), values, size)
    attributes = tuple(values)
    kinds = [attribute.nominal for attribute in attributes]
    layout = layout_of(list(values.values()), kinds, size, len(classes), len(found.rows))
    coded = source.through(
        partial(_encode, request, attributes, Attribute(target, classes), layout)
    )
    return Dataset(
        attributes,
        target,
        classes,
        layout,
        coded.stored(),
        exact,
        size,
        source.size - size,
        tuple(identifiers),
        tuple(binned),
    )


def _classes(found: Categories, numbers: bool, place: Place) -> tuple[str, ...]:
    classes = tuple(name for name in found.names if found.rows[name])
    if numbers:
        classes = tuple(sorted(classes, key=float))
    fractions = numbers and not all(float(name).is_integer() for name in classes)
    crowded = len(classes) > _MOST_NUMBERED_CLASSES or found.is_identifier
    if fractions or (numbers and crowded):
        message = _(
            "The target is continuous, but a tree predicts classes. Group its values into a few "
            "bands, such as low, middle and high."
        )
    elif found.is_identifier or len(classes) > MOST_CLASSES:
        message = too_many_classes()
    elif not classes:
        message = _("No row has a value in the target column.")
    else:
        return classes
    raise InputError(Problem(message, place))


def _with_target(request: _Request, batch: Batch[Table]) -> tuple[pd.DataFrame, NDArray[np.uint32]]:
    """The batch's rows that have a target, and their draws: SplitMix64 of their positions."""
    mixed = np.arange(batch.start + 1, batch.start + batch.size + 1, dtype=np.uint64)
    mixed = (mixed + np.uint64(request.seed << 32)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    cells, draws = batch.rows.cells, (mixed >> np.uint64(32)).astype(np.uint32)
    target = cells[request.target]
    blank = (
        target.isna() | target.isin(BLANKS) if is_nominal(target) else target.isna()
    ).to_numpy()
    return (cells[~blank], draws[~blank]) if blank.any() else (cells, draws)


def _profile(request: _Request, batch: Batch[Table]) -> list[Categories | Values]:
    cells, _draws = _with_target(request, batch)
    profiles: list[Categories | Values] = [categories_of(cells[request.target])]
    for name in request.names:
        if name in request.nominal:
            profiles.append(categories_of(cells[name]))
            continue
        column = column_of(Attribute(name), cells[name])
        values = Values(ranked(column).distinct, request.limit)
        if np.isinf(values.distinct).any():
            row = batch.rows.cells.index.get_loc(cells.index[np.isinf(column).argmax()])
            refuse_infinity(values.distinct, batch.rows.place(row, name))
        profiles.append(values)
    return profiles


def _merge_profiles(first: list[Any], second: list[Any]) -> list[Any]:
    for own, other in zip(first, second, strict=True):
        own.merge(other)
    return first


def _quantiles(
    source: Source[Table], request: _Request, extremes: dict[Attribute, Floats], size: int
) -> dict[Attribute, Floats]:
    """The upper edges of bins with equal numbers of sampled rows. Each edge is a real value."""
    rows = max(4 * EXACT_VALUES, min(_QUANTILE_ROWS, _QUANTILE_CELLS // len(request.names)))
    sample = np.concatenate(list(source.map(partial(_some_rows, request, DRAWS * rows // size))))
    edges = {}
    for attribute, column in zip(map(Attribute, request.names), sample.T, strict=True):
        known = np.sort(np.append(column[~np.isnan(column)], extremes[attribute]))
        edges[attribute] = np.unique(
            known[np.linspace(0, len(known) - 1, EXACT_VALUES).astype(int)]
        )
    return edges


def _some_rows(request: _Request, below: int, batch: Batch[Table]) -> Floats:
    cells, draws = _with_target(request, batch)
    columns = [column_of(Attribute(name), cells[name])[draws < below] for name in request.names]
    return np.column_stack(columns).astype(np.float64)


def _encode(
    request: _Request,
    attributes: Sequence[Attribute],
    target: Attribute,
    layout: Layout,
    batch: Batch[Table],
) -> Arrays:
    cells, draws = _with_target(request, batch)
    columns = [ranked(column_of(attribute, cells[attribute.name])) for attribute in attributes]
    labels = column_of(target, cells[target.name]).astype(np.uint16)
    return {**encode(layout, columns, len(cells))._asdict(), "labels": labels, "draws": draws}


def _drawn(draws: range, batch: Batch[Arrays]) -> Arrays:
    own = batch.rows["draws"]
    rows = np.flatnonzero((own >= draws.start) & (own < draws.stop))
    return {name: array.take(rows, _row_axis(name)) for name, array in batch.rows.items()}


def _row_axis(name: str) -> int:
    return 1 if name == "wide" else 0
