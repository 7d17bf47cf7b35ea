"""Running compiled kernels, which release the GIL, side by side."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from entreval.threads import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")

# Below this many cells, starting threads costs more than they save.
WORTH_THREADS = 200_000


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item], cells: int) -> list[Result]:
    """`work` on each item, in order. `cells` is the size of the whole."""
    threads = min(len(items), thread_count()) if cells >= WORTH_THREADS else 1
    if threads <= 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
