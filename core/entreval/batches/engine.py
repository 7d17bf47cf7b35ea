"""Where the parts of a source are worked on. `entreval_spark` has the other engine."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from entreval.threads import side_by_side, thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")

DEFAULT_MEMORY = 4 * 2**30


class Engine(Protocol):
    """Runs a function on each of a source's parts."""

    @property
    def memory(self) -> int:
        """The bytes that the caller may fill with rows and statistics, all told."""

    @property
    def folder(self) -> Path | None:
        """A scratch folder that every worker sees; None keeps everything in memory."""

    @property
    def width(self) -> int:
        """The most results of `run` that are alive at once."""

    @property
    def shares_memory(self) -> bool:
        """Whether workers see the caller's arrays without a copy."""

    def run(self, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """`work` of each item, in the items' order."""


@dataclass(frozen=True)
class LocalEngine:
    """Threads of this process. The work must release the GIL to gain from them."""

    memory: int = DEFAULT_MEMORY
    folder: Path | None = None
    shares_memory = True

    @property
    def width(self) -> int:
        return 2 * thread_count() + 1

    def run(self, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        return side_by_side(work, items, min(len(items), thread_count()))
