"""Rows in fixed batches, with the one way to map a function over them and merge the results.

A source is a list of parts, and a part is a run of batches that one worker reads in order. Both
depend on the data alone. Results merge from left to right within a part, then from part to part,
so a float sum is the same to the last bit on any engine and any number of threads.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from entreval.batches.engine import Engine, LocalEngine

Rows = TypeVar("Rows")
Other = TypeVar("Other")
Kept = TypeVar("Kept", bound=Sized)
Arrays = Mapping[str, NDArray[Any]]

BATCH_CELLS = 2**22
_BATCHES_IN_PART = 8
_PARTS_WANTED = 16


@dataclass(frozen=True)
class Batch(Generic[Rows]):
    """`size` rows in any form, of which the first is row `start` of the source, counted from 0."""

    start: int
    size: int
    rows: Rows


Part = Callable[[], Iterable[Batch[Rows]]]


@dataclass(frozen=True)
class Source(Generic[Rows]):
    """`size` rows, in batches. Work must be pure, and for Spark picklable."""

    parts: Sequence[Part[Rows]]
    size: int
    engine: Engine

    def fold(
        self, work: Callable[[Batch[Rows]], Other], merge: Callable[[Other, Other], Other]
    ) -> Other:
        """Merge `work` of every batch. `merge` may change its first argument and return it."""
        return reduce(merge, self.engine.run(partial(_fold_part, work, merge), self.parts))

    def map(self, work: Callable[[Batch[Rows]], Other]) -> Iterator[Other]:
        """`work` of each batch, in order, as the results arrive."""
        return chain.from_iterable(self.engine.run(partial(_map_part, work), self.parts))

    def through(self, change: Callable[[Batch[Rows]], Other]) -> Source[Other]:
        """The same batches with their rows in another form, which is made anew on every pass."""
        parts = [partial(_changed, change, part) for part in self.parts]
        return Source(parts, self.size, self.engine)

    def split(self, cut: Callable[[Batch[Rows]], Iterable[Batch[Other]]]) -> Source[Other]:
        """The batches that `cut` makes of each batch, anew on every pass."""
        return Source([partial(_cut, cut, part) for part in self.parts], self.size, self.engine)

    def keeping(self, keep: Callable[[Rows], Kept]) -> Source[Kept]:
        """The rows that `keep` leaves of each batch, numbered anew. It takes a pass to count."""
        kept = [partial(_kept, keep, part) for part in self.parts]
        sizes = list(self.engine.run(_count, [partial(part, 0) for part in kept]))
        starts = accumulate(sizes, initial=0)
        placed = zip(kept, starts, sizes, strict=False)
        parts = [partial(part, start) for part, start, size in placed if size]
        return Source(parts, sum(sizes), self.engine)

    def stored(self: Source[Arrays]) -> Source[Arrays]:
        """The same batches, made once: for work of many passes. They must not be changed.

        They go to the engine's folder, and come back to memory if they fit in half its budget.
        """
        engine = self.engine
        if engine.folder is None:
            return source_of(list(self.map(lambda batch: batch)), engine)
        folder = Path(tempfile.mkdtemp(dir=engine.folder)).resolve()
        saved = source_of(list(self.map(partial(_save, folder))), engine).through(_load)
        size = sum(file.stat().st_size for file in folder.iterdir())
        if engine.shares_memory and size <= engine.memory // 2:
            return source_of(list(saved.map(lambda batch: batch)), engine)
        return saved


def batch_rows(columns: int) -> int:
    """The rows in a batch of a table this wide: a power of two."""
    return int(2 ** np.clip(np.log2(BATCH_CELLS / max(columns, 1)) // 1, 8, 18))


def batches_in_part(batches: int) -> int:
    """Few enough to leave every worker a part, and enough to save on merging."""
    return min(max(batches // _PARTS_WANTED, 1), _BATCHES_IN_PART)


def source_of(batches: Sequence[Batch[Rows]], engine: Engine | None = None) -> Source[Rows]:
    """A source of batches that are at hand."""
    step = batches_in_part(len(batches))
    parts = [batches[at : at + step].__iter__ for at in range(0, len(batches), step)]
    return Source(parts, sum(batch.size for batch in batches), engine or LocalEngine())


def _fold_part(
    work: Callable[[Batch[Rows]], Other], merge: Callable[[Other, Other], Other], part: Part[Rows]
) -> Other:
    return reduce(merge, map(work, part()))


def _map_part(work: Callable[[Batch[Rows]], Other], part: Part[Rows]) -> list[Other]:
    return [work(batch) for batch in part()]


def _changed(change: Callable[[Batch[Rows]], Other], part: Part[Rows]) -> Iterator[Batch[Other]]:
    return (Batch(batch.start, batch.size, change(batch)) for batch in part())


def _cut(
    cut: Callable[[Batch[Rows]], Iterable[Batch[Other]]], part: Part[Rows]
) -> Iterator[Batch[Other]]:
    return chain.from_iterable(map(cut, part()))


def _kept(keep: Callable[[Rows], Kept], part: Part[Rows], start: int) -> Iterator[Batch[Kept]]:
    for batch in part():
        if size := len(rows := keep(batch.rows)):
            yield Batch(start, size, rows)
            start += size


def _count(part: Part[Rows]) -> int:
    return sum(batch.size for batch in part())


def _save(folder: Path, batch: Batch[Arrays]) -> Batch[dict[str, Path]]:
    """Spark may run a task twice, so each attempt writes files of its own."""
    files = {}
    for name, array in batch.rows.items():
        with tempfile.NamedTemporaryFile(suffix=".npy", dir=folder, delete=False) as file:
            np.save(file, array, allow_pickle=False)
        files[name] = Path(file.name)
    return Batch(batch.start, batch.size, files)


def _load(batch: Batch[dict[str, Path]]) -> Arrays:
    return {name: np.load(path) for name, path in batch.rows.items()}
