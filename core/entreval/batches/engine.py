"""Where the parts of a source are worked on. `entreval_spark` has the other engine."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from entreval.threads import thread_count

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
        return map(work, items) if len(items) < 2 else in_order(work, items)


def in_order(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, on threads, and never more than one item ahead of them."""
    threads = thread_count()
    if threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            # The context carries the language of messages.
            pending.append(pool.submit(copy_context().run, work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
