"""Lists, a page at a time. A page starts from a row's number, so each costs the same."""

from collections.abc import Sequence
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import ColumnElement, Table

from entreval_jobs.ledger.database import Ledger, Select

Item = TypeVar("Item", bound=BaseModel)
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Request(BaseModel):
    """What a caller sends. A misspelt field is refused, never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Paging(Request):
    limit: int = Field(default=50, ge=1, le=1000, description="The most items on the page.")
    cursor: int | None = Field(default=None, ge=0, lt=2**62, description="The last page's `next`.")

    def filters(self, table: Table) -> Sequence[ColumnElement[bool]]:
        """A subclass's fields are filters, each named for a column."""
        wanted = self.model_dump(exclude={"limit", "cursor"}, exclude_none=True)
        return [table.c[name] == value for name, value in wanted.items()]


class Items(BaseModel, Generic[Item]):
    items: list[Item]

    @classmethod
    def model_parametrized_name(cls, params: tuple[Any, ...]) -> str:
        """OpenAPI allows no brackets in a schema's name."""
        return f"{params[0].__name__}{cls.__name__}"


class Page(Items[Item], Generic[Item]):
    next: int | None = Field(description="The `cursor` of the next page, if there is one.")


def page_of(
    ledger: Ledger,
    item: type[Item],
    query: Select,
    table: Table,
    paging: Paging,
    *,
    newest_first: bool = True,
) -> Page[Item]:
    number = table.c.number
    if paging.cursor is not None:
        query = query.where(number < paging.cursor if newest_first else number > paging.cursor)
    query = query.where(*paging.filters(table)).order_by(number.desc() if newest_first else number)
    rows = ledger.rows(query.limit(paging.limit + 1))
    return Page(
        items=[item.model_validate(row._asdict()) for row in rows[: paging.limit]],
        next=rows[-2].number if len(rows) > paging.limit else None,
    )
