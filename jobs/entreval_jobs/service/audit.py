"""The trail of who did what. An entry commits with the change that it records."""

import time
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import Connection, insert, select

from entreval_jobs.ledger.schema import audit
from entreval_jobs.service.access import Caller, Role
from entreval_jobs.service.context import Service
from entreval_jobs.service.pages import Name, Page, Paging, page_of


class Entry(BaseModel):
    at: datetime
    actor: str
    name: str
    role: Role
    institution: str | None
    action: str
    subject: str
    detail: str


class AuditFilter(Paging):
    actor: Name | None = None
    action: Name | None = None
    subject: Name | None = None
    institution: Name | None = None


def record(db: Connection, caller: Caller, action: str, subject: str, detail: str = "") -> None:
    entry = {"at": time.time(), "action": action, "subject": subject, "detail": detail}
    who = {"actor": caller.id, "name": caller.name, "role": caller.role}
    db.execute(insert(audit), entry | who | {"institution": caller.institution})


def list_entries(service: Service, caller: Caller, wanted: AuditFilter) -> Page[Entry]:
    caller.require("admin")
    return page_of(service.ledger, Entry, select(audit), audit, wanted)
