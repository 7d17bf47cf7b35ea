"""Browser sessions. A token opens one, and it lasts no longer than that token is good."""

import secrets
import time

from sqlalchemy import bindparam, delete, func, insert, select

from entreval.language import _
from entreval_jobs.ledger.schema import failed_sign_ins, sessions
from entreval_jobs.service.access import Caller
from entreval_jobs.service.audit import record
from entreval_jobs.service.context import Service
from entreval_jobs.service.refusals import Busy, Unauthenticated
from entreval_jobs.service.tokens import authenticate, digest_of, holder_of

SESSION_SECONDS = 12 * 3600
MOST_FAILURES, FAILURE_SECONDS = 10, 60

_LIVE = select(sessions.c.token_id).where(
    sessions.c.digest == bindparam("digest"), sessions.c.expires_at > bindparam("now")
)
_FAILURES = select(func.count()).where(
    failed_sign_ins.c.address == bindparam("address"), failed_sign_ins.c.at > bindparam("since")
)


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def open_session(service: Service, token: str, address: str) -> str:
    """The new session's secret. An address that has failed too often is refused unheard."""
    now, secret = time.time(), new_secret()
    since = now - FAILURE_SECONDS
    with service.ledger.write() as db:
        if (
            db.execute(_FAILURES, {"address": address, "since": since}).scalar_one()
            >= MOST_FAILURES
        ):
            raise Busy(_("Too many sign-ins have failed. Wait a minute, then try again."))
        db.execute(delete(failed_sign_ins).where(failed_sign_ins.c.at <= since))
        db.execute(delete(sessions).where(sessions.c.expires_at <= now))
        try:
            caller = authenticate(service, token)
        except Unauthenticated as error:
            # Raised after the block, so that the failure is committed.
            refusal = error
            db.execute(insert(failed_sign_ins).values(address=address, at=now))
        else:
            session = {"token_id": caller.id, "expires_at": now + SESSION_SECONDS}
            db.execute(insert(sessions).values(digest=digest_of(secret), **session))
            record(db, caller, "session.open", caller.id, address)
            return secret
    raise refusal


def caller_of(service: Service, secret: str) -> Caller | None:
    row = service.ledger.row(_LIVE, digest=digest_of(secret), now=time.time())
    return None if row is None else holder_of(service, row.token_id)


def close_session(service: Service, secret: str) -> None:
    with service.ledger.write() as db:
        db.execute(delete(sessions).where(sessions.c.digest == digest_of(secret)))
