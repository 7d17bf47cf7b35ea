"""Every error as `application/problem+json` (RFC 9457)."""

import errno
import json
import logging
from collections.abc import Sequence
from http import HTTPStatus

from apiflask import APIFlask, HTTPError
from flask import Response, request
from pydantic import BaseModel
from werkzeug.exceptions import HTTPException, NotFound

from entreval.errors import InputError
from entreval.language import _
from entreval_jobs.ledger.database import UNAVAILABLE
from entreval_jobs.service.refusals import Fault, Invalid, Refusal, faults_of

MEDIA_TYPE = "application/problem+json"
log = logging.getLogger(__name__)

_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "30"},
    503: {"Retry-After": "5"},
}


class ProblemDetails(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[Fault]


def problem_body(status: int, detail: str, faults: Sequence[Fault] = ()) -> bytes:
    title = HTTPStatus(status).phrase
    body = ProblemDetails(title=title, status=status, detail=detail, errors=list(faults))
    return json.dumps(body.model_dump(), ensure_ascii=False).encode(errors="replace")


def problem(status: int, detail: str, faults: Sequence[Fault] = ()) -> Response:
    body = problem_body(status, detail, faults)
    return Response(body, status, _HEADERS.get(status), content_type=MEDIA_TYPE)


def answer_errors(app: APIFlask) -> None:
    for kind in (Exception, HTTPError, HTTPException):
        app.register_error_handler(kind, answer_to)


def answer_to(error: Exception) -> Response:
    if isinstance(error, InputError):
        error = Invalid(*faults_of(error.problems))
    elif isinstance(error, HTTPError) and isinstance(error.detail, dict) and error.detail:
        error = _invalid_fields(error.detail)
    if isinstance(error, Refusal):
        return problem(error.status, str(error), error.faults)
    if isinstance(error, HTTPError):
        return problem(error.status_code, error.message or "")
    if (
        isinstance(error, NotFound)
        and request.url_rule is None
        and request.path.startswith("/api/")
    ):
        return problem(404, _("No route is {path}. /docs lists the routes.", path=request.path))
    if isinstance(error, HTTPException):
        response = problem(error.code or 500, error.description or "")
        response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
        return response
    return _our_fault(error)


def _invalid_fields(detail: dict[str, dict[str, list[str]]]) -> Invalid:
    """APIFlask gives messages by field, for each part of the request."""
    return Invalid(
        *(
            Fault(field="body" if field == "_schema" else field, message=message)
            for fields in detail.values()
            for field, messages in fields.items()
            for message in messages
        )
    )


def _our_fault(error: Exception) -> Response:
    log.error("A request failed", exc_info=error, extra={"route": str(request.url_rule)})
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return problem(507, _("The server's disk is full. Nothing was stored."))
    if isinstance(error, UNAVAILABLE):
        return problem(503, _("The ledger is away, or its disk is full. Try again shortly."))
    return problem(500, _("entreval failed. The server's log says where."))
