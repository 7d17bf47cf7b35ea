"""Turns: the messages that tell workers whose units to run next."""

import time
from dataclasses import asdict, dataclass, fields

from sqlalchemy import Connection, bindparam, insert, select, update

from entreval_jobs.ledger.schema import new_id, runs, turns, units

WAITING = (
    select(*units.c["number", "stage", "stage_name", "position", "queue", "key", "institution"])
    .add_columns(units.c.attempts)
    .where(units.c.run_id == bindparam("run_id"), units.c.status == "waiting")
    .order_by(units.c.position)
    .limit(bindparam("count"))
)
_UNSERVED = (
    select(*runs.c["id", "lane", "kind", "institution"])
    .where(runs.c.lane > "", runs.c.lane.not_in(select(turns.c.lane)))
    .order_by(runs.c.served_at)
)


@dataclass(frozen=True)
class Turn:
    """A worker needs only `id`. The rest routes the message, and labels it in Flower."""

    id: str
    queue: str
    run_id: str
    kind: str
    stage: str
    institution: str | None


def lane(queue: str, institution: str | None) -> str:
    return f"{queue}/{institution or ''}"


def offer_turns(db: Connection) -> list[Turn]:
    """Give a turn to each lane that has units waiting, and no turn yet."""
    offered: dict[str, Turn] = {}
    for run in db.execute(_UNSERVED).all():
        if run.lane not in offered:
            unit = db.execute(WAITING, {"run_id": run.id, "count": 1}).one()
            whose = run.institution or unit.institution
            turn = Turn(new_id(), unit.queue, run.id, run.kind, unit.stage_name, whose)
            db.execute(insert(turns), asdict(turn) | {"lane": run.lane, "sent_at": time.time()})
            offered[run.lane] = turn
    return list(offered.values())


def overdue_turns(db: Connection, sent_before: float) -> list[Turn]:
    """Turns that nobody has taken, which the broker may have lost. They count as sent again."""
    resend = update(turns).where(turns.c.sent_at <= sent_before).values(sent_at=time.time())
    columns = [turns.c[field.name] for field in fields(Turn)]
    return [Turn(*row) for row in db.execute(resend.returning(*columns))]
