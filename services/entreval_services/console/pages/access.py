"""Giving access to analysts and universities, and taking it away."""

from datetime import UTC, datetime

from flask import Blueprint, request

from entreval.language import _
from entreval_jobs.service import tokens
from entreval_jobs.service.cautions import unknown_codes
from entreval_jobs.service.tokens import NewToken, TokenFilter
from entreval_services.api.requests import caller, service
from entreval_services.console import wording
from entreval_services.console.failures import Attempt
from entreval_services.console.fields import Field
from entreval_services.console.rendering import FORM, Answer, asked, filled, go, page

blueprint = Blueprint("access", __name__, url_prefix="/access")


def _fields() -> dict[str, Field]:
    roles = {role: _(label) for role, label in wording.ROLES.items()}
    codes = _("For universities: their codes as in the study, each of which gets a token.")
    days = {"min": 1, "max": 3660}
    fields = (
        Field("role", _("Role"), "", "one", True, ["university"], roles),
        Field("name", _("Holder"), _("A person or an office, for the audit trail.")),
        Field("days", _("Days until it expires"), "", "number", True, ["365"], limits=days),
        Field("institution", _("Institution codes"), codes, "lines", has_default=True),
    )
    return {field.name: field for field in fields}


def _issue() -> Answer:
    codes = dict.fromkeys(_fields()["institution"].read(request.form) or [None])
    wanted = [filled(NewToken, request.form, institution=code) for code in codes]
    unknown = unknown_codes(service(), caller(), filter(None, codes))
    issued = [tokens.create_token(service(), caller(), one) for one in wanted]
    return page("issued", issued=issued, unknown=unknown)


@blueprint.route("", methods=FORM)
def index() -> Answer:
    attempt = Attempt()
    if request.method == "POST":
        with attempt:
            return _issue()
    found = tokens.list_tokens(service(), caller(), asked(TokenFilter))
    return page("access", attempt, found=found, fields=_fields().values(), now=datetime.now(UTC))


@blueprint.post("/<token_id>/revoke")
def revoke(token_id: str) -> Answer:
    tokens.revoke_token(service(), caller(), token_id)
    return go("access.index", done="revoked")
