"""Tokens. The ledger holds only their hashes, so each secret is shown once."""

import hashlib
import secrets
import time
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import bindparam, insert, select, update

from entreval.language import _
from entreval_jobs.ledger.schema import new_id, tokens
from entreval_jobs.service.access import Caller, Role
from entreval_jobs.service.audit import record
from entreval_jobs.service.context import Service
from entreval_jobs.service.pages import Name, Page, Paging, Request, page_of
from entreval_jobs.service.refusals import Unauthenticated, invalid

_LIVE = select(tokens.c.id, tokens.c.name, tokens.c.role, tokens.c.institution).where(
    tokens.c.revoked_at.is_(None), tokens.c.expires_at > bindparam("now")
)
_BY_DIGEST = _LIVE.where(tokens.c.digest == bindparam("digest"))


class NewToken(Request):
    role: Role
    institution: Name | None = Field(default=None, description="For the role `university`.")
    name: Name | None = Field(default=None, description="Who will hold it, for the audit trail.")
    days: float = Field(default=365, gt=0, le=3660, description="How long it lasts.")


class Token(BaseModel):
    id: str
    name: str
    role: Role
    institution: str | None
    created_at: datetime
    expires_at: datetime
    revoked_at: datetime | None


class IssuedToken(Token):
    token: str = Field(description="The secret. It is never shown again.")


class TokenFilter(Paging):
    role: Role | None = None
    institution: Name | None = None


def digest_of(secret: str) -> str:
    # A secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def authenticate(service: Service, secret: str) -> Caller:
    row = service.ledger.row(_BY_DIGEST, digest=digest_of(secret), now=time.time())
    if row is None:
        raise Unauthenticated(_("The token is missing, unknown, expired or revoked."))
    return Caller(*row)


def holder_of(service: Service, token_id: str) -> Caller | None:
    """The caller behind a session that a token opened, for as long as that token is good."""
    row = service.ledger.row(_LIVE.where(tokens.c.id == token_id), now=time.time())
    return None if row is None else Caller(*row)


def has_tokens(service: Service) -> bool:
    return service.ledger.row(select(tokens.c.id).limit(1)) is not None


def create_token(service: Service, caller: Caller, wanted: NewToken) -> IssuedToken:
    caller.require("admin")
    if (wanted.role == "university") != (wanted.institution is not None):
        message = _("A university's token needs an institution, and no other token takes one.")
        raise invalid("institution", message)
    secret, now = "entreval_" + secrets.token_urlsafe(32), time.time()
    values = {
        "id": new_id(),
        "digest": digest_of(secret),
        "name": wanted.name or wanted.institution or wanted.role,
        "role": wanted.role,
        "institution": wanted.institution,
        "created_at": now,
        "expires_at": now + wanted.days * 86400,
    }
    with service.ledger.write() as db:
        row = db.execute(insert(tokens).returning(tokens), values).one()
        record(db, caller, "token.create", row.id, f"{row.role}: {row.name}")
    return IssuedToken(token=secret, **row._asdict())


def list_tokens(service: Service, caller: Caller, wanted: TokenFilter) -> Page[Token]:
    caller.require("admin")
    return page_of(service.ledger, Token, select(tokens), tokens, wanted)


def revoke_token(service: Service, caller: Caller, token_id: str) -> None:
    """An admin may revoke any token, and anybody their own."""
    if token_id != caller.id:
        caller.require("admin")
    with service.ledger.write() as db:
        if caller.find(db, tokens, token_id).revoked_at is None:
            db.execute(update(tokens).where(tokens.c.id == token_id).values(revoked_at=time.time()))
            record(db, caller, "token.revoke", token_id)
