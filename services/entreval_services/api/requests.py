"""What a route needs from the request: the service, and who is asking."""

from typing import cast

from flask import current_app, g

from entreval_jobs.service.access import Caller
from entreval_jobs.service.context import Service
from entreval_services.settings import Settings

PREFIX = "/api/v1"


def service() -> Service:
    return cast(Service, current_app.extensions["entreval.service"])


def settings() -> Settings:
    return cast(Settings, current_app.extensions["entreval.settings"])


def caller() -> Caller:
    return cast(Caller, g.caller)
