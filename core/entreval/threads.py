"""The one place that decides how many threads a process may use."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREAD_SETTINGS = (
    "ENTREVAL_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
)


def cores() -> int:
    """The cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count() -> int:
    """Threads for one computation: `ENTREVAL_THREADS`, else every core."""
    return max(1, int(os.environ.get("ENTREVAL_THREADS") or cores()))


def share_cores(processes: int) -> ExitStack:
    """Cap this process, one of `processes` workers, at its share of the threads.

    The cap holds for good, unless the result is used as a context manager.
    """
    from threadpoolctl import threadpool_limits

    share, undo = max(1, thread_count() // processes), ExitStack()
    for name in _THREAD_SETTINGS:
        if name in os.environ:
            undo.callback(os.environ.update, {name: os.environ[name]})
        else:
            undo.callback(os.environ.pop, name)
        os.environ[name] = str(share)
    # Libraries that are already loaded no longer read the environment.
    undo.enter_context(threadpool_limits(share))
    return undo


def one_blas_thread() -> AbstractContextManager[Any]:
    """Keep BLAS to one thread, so that its sums are the same on any number of cores."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401 (loads the BLAS that compiled code calls, for the controller)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def side_by_side(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """`work` on each item, in order, on threads. Few results are held at a time."""
    threads = thread_count() if threads is None else threads
    if threads <= 1:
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
