"""Working through students in blocks, side by side, with results that no thread count changes."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from entreval.threads import side_by_side

Result = TypeVar("Result")

_BLOCK_CELLS = 2**20


def in_blocks(work: Callable[[slice], Result], count: int, size: int) -> Iterator[Result]:
    """`work` on each `size` rows of `count`, in order. Few results are held at a time."""
    blocks = [slice(start, min(count, start + size)) for start in range(0, count, size)]
    return side_by_side(work, blocks, None if len(blocks) > 1 else 1)


def block_size(courses: int) -> int:
    """The students whose scores for every course are held at once."""
    return max(8, min(4096, _BLOCK_CELLS // courses))
