"""Who is asking, and what they may see."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, Connection, Table, select, true

from entreval.language import _
from entreval_jobs.ledger.database import Ledger, Row
from entreval_jobs.service.refusals import Forbidden, NotFound

Role = Literal["admin", "analyst", "university"]


@dataclass(frozen=True)
class Caller:
    """`id` is a token's or a schedule's. Only a university has an `institution`."""

    id: str
    name: str
    role: Role
    institution: str | None = None

    def require(self, *roles: Role) -> None:
        if self.role not in roles:
            raise Forbidden(_("This needs one of these roles: {roles}.", roles=", ".join(roles)))

    def sees(self, table: Table) -> ColumnElement[bool]:
        """The rows of `table` that the caller may see."""
        return table.c.institution == self.institution if self.role == "university" else true()

    def check(self, row: Row | None) -> Row:
        """`row`, if it exists and the caller may see it."""
        if row is None or (self.role == "university" and row.institution != self.institution):
            raise NotFound(_("Nothing has this id."))
        return row

    def find(self, source: Ledger | Connection, table: Table, id: str) -> Row:
        query = select(table).where(table.c.id == id)
        found = source.row(query) if isinstance(source, Ledger) else source.execute(query).first()
        return self.check(found)


OPERATOR = Caller("operator", "command line", "admin")
"""Whoever can open the ledger itself, as `entreval token` does."""
