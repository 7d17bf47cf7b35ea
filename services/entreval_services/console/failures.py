"""Refusals as people see them: beside the form that they came from, or on a page of their own."""

from dataclasses import dataclass, field
from typing import Self

from flask import Response, request

from entreval.errors import InputError
from entreval.language import N_, _
from entreval_jobs.service.refusals import Fault, Forbidden, Invalid, NotFound, Refusal, faults_of
from entreval_services.api.problems import ProblemDetails, answer_to
from entreval_services.api.requests import PREFIX
from entreval_services.console import visitors
from entreval_services.console.templating import render

_TITLES = {
    403: N_("This is not open to you"),
    404: N_("Nothing is here"),
    409: N_("This cannot be done now"),
    413: N_("This is too large"),
    429: N_("The service is busy"),
}


@dataclass
class Attempt:
    """A block that acts on a form. What the sender could mend is kept here, and not raised.

    With `absence`, the form is a search, so that finding nothing is its answer too.
    """

    absence: bool = False
    faults: list[Fault] = field(default_factory=list)
    status: int = 200
    refusal: Refusal | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> bool:
        if isinstance(error, InputError):
            error = Invalid(*faults_of(error.problems))
        if not isinstance(error, Refusal) or isinstance(error, Forbidden):
            return False
        if isinstance(error, NotFound) and not self.absence:
            return False
        self.refusal = error
        self.faults += error.faults or [Fault(message=str(error))]
        # 401 would promise a challenge that a form does not make.
        self.status = 422 if error.status == 401 else error.status
        return True

    def about(self, name: str) -> list[str]:
        """The messages on one field. Those with a place in a file are listed by place instead."""
        return [
            fault.message
            for fault in self.faults
            if not fault.file and fault.field.removeprefix("params.").partition(".")[0] == name
        ]


def error_page(error: Exception) -> Response:
    answer = answer_to(error)
    problem = ProblemDetails.model_validate_json(answer.data)
    usual = N_("Something went wrong") if problem.status >= 500 else N_("This was not accepted")
    if problem.status in (404, 405) and not isinstance(error, Refusal):
        problem.detail = _("No page has this address.")
    page = render(
        "error", problem.status, title=_(_TITLES.get(problem.status, usual)), problem=problem
    )
    page.headers.extend(pair for pair in answer.headers if pair[0] in ("Allow", "Retry-After"))
    return page


def unknown_address() -> Response | None:
    """A browser that strays gets a page; any other client gets the API's problem document."""
    strayed = request.routing_exception
    browsing = "text/html" in request.accept_mimetypes.values()
    browsing &= not request.path.startswith(PREFIX)
    if strayed is None or not browsing or strayed.code not in (404, 405):
        return None
    visitors.greet()
    return error_page(strayed)
