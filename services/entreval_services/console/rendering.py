"""What every page does: read its query or its form, and answer with a template or a redirect."""

from typing import Any, TypeVar

from flask import Response, redirect, request, url_for
from pydantic import BaseModel, ValidationError
from werkzeug import Response as Redirect
from werkzeug.datastructures import FileStorage, MultiDict

from entreval.language import _
from entreval_jobs.service.refusals import Invalid, field_faults, invalid
from entreval_services.console.failures import Attempt
from entreval_services.console.templating import render

Model = TypeVar("Model", bound=BaseModel)
Answer = Response | Redirect
FORM = ("GET", "POST")


def page(template: str, attempt: Attempt | None = None, **values: Any) -> Response:
    attempt = attempt or Attempt()
    return render(template, attempt.status, attempt=attempt, **values)


def go(endpoint: str, **values: Any) -> Redirect:
    """`done` names a line of `wording.DONE` for the next page to show."""
    return redirect(url_for(f"console.{endpoint}", **values), 303)


def filled(model: type[Model], sent: MultiDict[str, str], **fixed: Any) -> Model:
    """A blank field is one that was not given."""
    values = {name: sent[name] for name in model.model_fields if sent.get(name, "").strip()}
    try:
        return model.model_validate(values | fixed)
    except ValidationError as error:
        raise Invalid(*field_faults(error)) from error


def asked(model: type[Model], **fixed: Any) -> Model:
    return filled(model, request.args, **fixed)


def sent_files() -> list[FileStorage]:
    if files := [file for file in request.files.getlist("file") if file.filename]:
        return files
    raise invalid("file", _("Choose a file."))
