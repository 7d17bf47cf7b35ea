"""The service's parts, as every operation is handed them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from pydantic import BaseModel, Field
from sqlalchemy import Connection, insert, select

from entreval.errors import EntrevalError
from entreval.language import _
from entreval_jobs.ledger.database import Ledger
from entreval_jobs.ledger.schema import installation, new_id
from entreval_jobs.runner.turns import Turn, offer_turns
from entreval_jobs.service.cache import Cache
from entreval_jobs.service.store import Store

Publish = Callable[[Turn], None]
"""Sends a turn to the workers. It may lose it, or send it twice, but it may not raise."""


class Limits(BaseModel):
    upload_megabytes: int = Field(default=1024, ge=1, le=2048)
    queued_jobs: int = Field(default=2000, ge=1)
    queued_jobs_each: int = Field(default=100, ge=1)
    schedules_each: int = Field(default=100, ge=1)
    attempts: int = Field(default=3, ge=1)
    lease_seconds: float = Field(default=60, gt=0)
    heartbeat_seconds: float = Field(default=10, gt=0)
    sweep_seconds: float = Field(default=5, gt=0)
    resend_seconds: float = Field(default=30, gt=0)
    unit_seconds: float = Field(default=6 * 3600, gt=0)


@dataclass(frozen=True)
class Service:
    ledger: Ledger
    store: Store
    limits: Limits = field(default_factory=Limits)
    cache: Cache = field(default_factory=Cache)
    publish: Publish = lambda _turn: None
    broker_answers: Callable[[], bool | None] = lambda: None

    @contextmanager
    def dispatching(self) -> Iterator[Connection]:
        """A transaction that may leave units waiting. Workers hear of them after the commit."""
        with self.ledger.write() as db:
            yield db
            turns = offer_turns(db)
        for turn in turns:
            self.publish(turn)

    def prepare(self) -> None:
        """Create or upgrade the ledger and the data folder, and check that they belong together."""
        self.store.create()
        self.ledger.migrate()
        marker = self.store.marker
        with self.ledger.write() as db:
            known = db.scalar(select(installation.c.id))
            if known is None and self.store.is_empty():
                known = new_id()
                marker.write_text(known, encoding="ascii")
                self.store.make_durable([marker])
                db.execute(insert(installation).values(id=known))
            if not marker.is_file() or marker.read_text(encoding="ascii") != known:
                message = _(
                    "{folder} is not this ledger's data folder. Every process needs the same "
                    "folder, and the same ENTREVAL_DATABASE_URL.",
                    folder=self.store.root,
                )
                raise EntrevalError(message)

    def close(self) -> None:
        self.ledger.close()
        self.cache.close()
