"""Long lists that an operation gives whole, shown a hundred rows at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel, Field

from entreval_jobs.service.outputs import ResultFile
from entreval_services.console.rendering import asked

Item = TypeVar("Item")
ROWS = 100


class _Wanted(BaseModel):
    offset: int = Field(default=0, ge=0, lt=2**31)
    search: str = ""


@dataclass(frozen=True)
class Slice(Generic[Item]):
    items: Sequence[Item]
    offset: int
    total: int
    searchable: bool = False
    limit: int = ROWS


def slice_of(items: Sequence[Item], text: Callable[[Item], str] = str) -> Slice[Item]:
    """The rows that the address asks for, among those whose `text` holds its `search`."""
    wanted = asked(_Wanted)
    search = wanted.search.strip().casefold()
    found = [item for item in items if search in text(item).casefold()] if search else items
    shown = found[wanted.offset : wanted.offset + ROWS]
    return Slice(shown, wanted.offset, len(found), len(items) > 20 or bool(search))


def file_slice(files: Sequence[ResultFile]) -> Slice[ResultFile]:
    """The province's files, then each university's."""
    ordered = sorted(files, key=lambda file: (file.owner or "", file.name.count("/"), file.name))
    return slice_of(ordered, lambda file: f"{file.name}\n{file.owner or ''}")
