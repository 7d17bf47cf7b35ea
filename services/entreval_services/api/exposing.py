"""Making a route of an operation, whose signature says what the route takes and gives.

An operation takes the service, the caller, the parts of its path by name, and at most one
`Request`: a form if that has a `file`, the JSON body of a POST or PATCH, and otherwise the query.
It gives a model, a list of models, a `Response`, or None.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args, get_origin

from apiflask import APIBlueprint
from flask import g, request

from entreval_jobs.service.pages import Items, Request
from entreval_jobs.service.tokens import authenticate
from entreval_services.api.openapi import gives
from entreval_services.api.requests import PREFIX, caller, service, settings
from entreval_services.api.server import upload_body_bytes


@dataclass(frozen=True)
class Route:
    """`media_type` is that of a `Response`. A `located` answer has a route of its own, by id."""

    address: str
    operation: Callable[..., Any]
    summary: str
    status: int = 200
    located: bool = False
    media_type: str | None = None


def blueprint_of(name: str, routes: list[Route]) -> APIBlueprint:
    """Each route needs a token, which is checked before anything else."""
    blueprint = APIBlueprint(name, __name__, url_prefix=PREFIX)
    blueprint.before_request(_admit)
    for route in routes:
        _expose(blueprint, route)
    return blueprint


def _admit() -> None:
    scheme, _space, secret = request.headers.get("Authorization", "").partition(" ")
    g.caller = authenticate(service(), secret.strip() if scheme.lower() == "bearer" else "")
    if request.method == "POST" and request.path.endswith(("/datasets", "/returns")):
        request.max_content_length = upload_body_bytes(settings())


def _expose(blueprint: APIBlueprint, route: Route) -> None:
    method, rule = route.address.split()
    signature = inspect.signature(route.operation, eval_str=True)
    given = signature.return_annotation
    listed = get_origin(given) is list

    def answer(**arguments: object) -> Any:
        result = route.operation(service(), caller(), **arguments)
        if route.located:
            return result, {"Location": f"{request.script_root}{request.path}/{result.id}"}
        return Items(items=result) if listed else result

    responses = gives(route.media_type, "The content") if route.media_type else None
    view = blueprint.doc(summary=route.summary, responses=responses)(answer)
    if given is None:
        view = blueprint.output({}, 204)(view)
    elif not responses:
        model: Any = Items[get_args(given)] if listed else given  # type: ignore[misc]
        view = blueprint.output(model, route.status)(view)
    for name, parameter in signature.parameters.items():
        if issubclass(wanted := parameter.annotation, Request):
            place = "json" if method in ("POST", "PATCH") else "query"
            place = "files" if "file" in wanted.model_fields else place
            view = blueprint.input(wanted, location=place, arg_name=name)(view)
    blueprint.add_url_rule(rule, route.address, view, methods=[method])
