"""Every error as `application/problem+json` (RFC 9457)."""

import errno
import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from http import HTTPStatus

from apiflask import HTTPError
from flask import Response, request
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import HTTPException

from entreval.errors import InputError
from entreval.language import N_, _
from entreval_jobs.ledger.database import UNAVAILABLE
from entreval_jobs.service.refusals import (
    Fault,
    Invalid,
    Message,
    Refusal,
    faults_of,
    field_faults,
)

MEDIA_TYPE = "application/problem+json"
log = logging.getLogger(__name__)

_REFUSED: dict[int | None, str] = {
    400: N_("The request's body is not sound JSON, or not a sound form."),
    404: N_("No route is {path}. /docs lists the routes."),
    405: N_("The route {path} does not take this method."),
    413: N_("The request is too large."),
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "30"},
    503: {"Retry-After": "5"},
}


class ProblemDetails(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: Message
    errors: list[Fault]


def problem_body(status: int, detail: str, faults: Sequence[Fault] = ()) -> bytes:
    title = HTTPStatus(status).phrase
    body = ProblemDetails(title=title, status=status, detail=detail, errors=list(faults))
    return json.dumps(body.model_dump(mode="json"), ensure_ascii=False).encode(errors="replace")


def problem(status: int, detail: str, faults: Sequence[Fault] = ()) -> Response:
    body = problem_body(status, detail, faults)
    return Response(body, status, _HEADERS.get(status), content_type=MEDIA_TYPE)


def answer_to(error: Exception) -> Response:
    if isinstance(error, InputError):
        error = Invalid(*faults_of(error.problems))
    elif isinstance(error, HTTPError) and isinstance(error.__cause__, ValidationError):
        faults = field_faults(error.__cause__)
        error = Invalid(*(replace(fault, field=fault.field or "body") for fault in faults))
    if isinstance(error, Refusal):
        return problem(error.status, str(error), error.faults)
    if isinstance(error, HTTPException):
        said = _REFUSED.get(error.code)
        detail = _(said, path=request.path) if said else error.description or ""
        response = problem(error.code or 500, detail)
        response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
        return response
    return _our_fault(error)


def _our_fault(error: Exception) -> Response:
    log.error("A request failed", exc_info=error, extra={"route": str(request.url_rule)})
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return problem(507, _("The server's disk is full. Nothing was stored."))
    if isinstance(error, UNAVAILABLE):
        return problem(503, _("The ledger is away, or its disk is full. Try again shortly."))
    return problem(500, _("entreval failed. The server's log says where."))
