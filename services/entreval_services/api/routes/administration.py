"""Tokens, the audit trail and the state of the service."""

from pydantic import BaseModel

from entreval_jobs.service import audit, monitoring, tokens
from entreval_jobs.service.access import Role
from entreval_jobs.service.audit import AuditFilter, Entry
from entreval_jobs.service.monitoring import Overview
from entreval_jobs.service.pages import Page
from entreval_jobs.service.tokens import IssuedToken, NewToken, Token, TokenFilter
from entreval_services.api.requests import api_blueprint, caller, service

blueprint = api_blueprint("administration")


class Identity(BaseModel):
    id: str
    name: str
    role: Role
    institution: str | None


class Tokens(Page[Token]):
    pass


class Entries(Page[Entry]):
    pass


@blueprint.get("/me")
@blueprint.output(Identity)
def me() -> Identity:
    """Say whose token this is"""
    return Identity(**vars(caller()))


@blueprint.post("/tokens")
@blueprint.input(NewToken, arg_name="wanted")
@blueprint.output(IssuedToken, 201)
def create_token(wanted: NewToken) -> IssuedToken:
    """Create a token (admin)"""
    return tokens.create_token(service(), caller(), wanted)


@blueprint.get("/tokens")
@blueprint.input(TokenFilter, location="query", arg_name="wanted")
@blueprint.output(Tokens)
def list_tokens(wanted: TokenFilter) -> Page[Token]:
    """List tokens, without their secrets (admin)"""
    return tokens.list_tokens(service(), caller(), wanted)


@blueprint.delete("/tokens/<token_id>")
@blueprint.output({}, 204)
def revoke_token(token_id: str) -> str:
    """Revoke a token (admin, or its holder)"""
    tokens.revoke_token(service(), caller(), token_id)
    return ""


@blueprint.get("/audit")
@blueprint.input(AuditFilter, location="query", arg_name="wanted")
@blueprint.output(Entries)
def audit_trail(wanted: AuditFilter) -> Page[Entry]:
    """List who did what, newest first (admin)"""
    return audit.list_entries(service(), caller(), wanted)


@blueprint.get("/status")
@blueprint.output(Overview)
def status() -> Overview:
    """Give queue depths, workers and recent failures (admin, analyst)"""
    return monitoring.overview(service(), caller())
