"""What a route needs from the request: the service, and who is asking."""

from typing import cast

from apiflask import APIBlueprint
from flask import current_app, g, request

from entreval_jobs.service.access import Caller
from entreval_jobs.service.context import Service
from entreval_jobs.service.tokens import authenticate
from entreval_services.settings import Settings

PREFIX = "/api/v1"


def service() -> Service:
    return cast(Service, current_app.extensions["entreval.service"])


def settings() -> Settings:
    return cast(Settings, current_app.extensions["entreval.settings"])


def caller() -> Caller:
    return cast(Caller, g.caller)


def api_blueprint(name: str) -> APIBlueprint:
    """Routes under the API's prefix. Each needs a token, which is checked before anything else."""
    blueprint = APIBlueprint(name, __name__, url_prefix=PREFIX)
    blueprint.before_request(_authenticate)
    return blueprint


def _authenticate() -> None:
    scheme, _space, secret = request.headers.get("Authorization", "").partition(" ")
    g.caller = authenticate(service(), secret.strip() if scheme.lower() == "bearer" else "")
