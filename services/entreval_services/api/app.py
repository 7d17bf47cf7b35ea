"""The Flask application."""

import logging
import time
from collections.abc import Iterable
from typing import Any, get_args
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from apiflask import APIFlask, HTTPError
from flask import Response, request
from flask.json.provider import DefaultJSONProvider
from werkzeug.datastructures import LanguageAccept
from werkzeug.exceptions import HTTPException
from werkzeug.http import parse_accept_header

import entreval
from entreval.language import Language, speaking
from entreval_jobs.service.context import Service
from entreval_services.api import docs, health, openapi
from entreval_services.api.exposing import blueprint_of
from entreval_services.api.metrics import Metrics
from entreval_services.api.problems import answer_to
from entreval_services.api.routes import SECTIONS
from entreval_services.console import site
from entreval_services.settings import Settings

log = logging.getLogger(__name__)
BODY_BYTES = 2**20
_STARTED = "entreval.started"
_SAFE_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
}


class _Json(DefaultJSONProvider):
    sort_keys = False

    def loads(self, s: str | bytes, **kwargs: Any) -> Any:
        try:
            return super().loads(s, **kwargs)
        except RecursionError as error:
            raise ValueError("nested too deeply") from error


def create_app(service: Service, settings: Settings) -> APIFlask:
    app = APIFlask(__name__, title="entreval", version=entreval.__version__, docs_path=None)
    app.config.update(
        OPENAPI_VERSION="3.1.0",
        MAX_CONTENT_LENGTH=BODY_BYTES,
        AUTO_SERVERS=False,
        AUTO_404_RESPONSE=False,
        AUTO_VALIDATION_ERROR_RESPONSE=False,
    )
    app.json = _Json(app)
    app.url_map.merge_slashes = False
    metrics = Metrics(service)
    parts = {"service": service, "settings": settings, "metrics": metrics}
    app.extensions |= {f"entreval.{name}": part for name, part in parts.items()}
    sections = (blueprint_of(name, routes) for name, routes in SECTIONS.items())
    for blueprint in (*sections, health.blueprint, docs.blueprint, site.blueprint):
        app.register_blueprint(blueprint)
    app.spec_processor(openapi.complete)
    for kind in (Exception, HTTPError, HTTPException):
        app.register_error_handler(kind, answer_to)
    app.after_request(lambda response: _conclude(response, metrics))
    app.wsgi_app = _in_callers_language(app.wsgi_app, settings.language)  # type: ignore[method-assign,assignment]
    return app


def _in_callers_language(app: WSGIApplication, default: Language) -> WSGIApplication:
    def answer(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ[_STARTED] = time.perf_counter()
        language = default
        if header := environ.get("HTTP_ACCEPT_LANGUAGE"):
            wanted = parse_accept_header(header, LanguageAccept)
            offers = (tag[:2].lower() for tag, quality in wanted if quality)
            language = next((offer for offer in offers if offer in get_args(Language)), default)  # type: ignore[misc]
        with speaking(language):
            return app(environ, start_response)

    return answer


def _conclude(response: Response, metrics: Metrics) -> Response:
    """Logs and metrics name the route and never the path, which may hold a student's id."""
    present = {name for name, _value in response.headers}
    response.headers.extend(pair for pair in _SAFE_HEADERS.items() if pair[0] not in present)
    rule, status = request.url_rule, response.status_code
    method, route = (request.method, rule.rule) if rule else ("", "")
    seconds = time.perf_counter() - request.environ[_STARTED]
    metrics.requests.labels(method, route, status).observe(seconds)
    level = logging.DEBUG if method == "GET" and status < 400 else logging.INFO
    if log.isEnabledFor(level):
        created = response.location if status == 202 else None
        job = created.rpartition("/")[2] if created else (request.view_args or {}).get("job_id")
        facts = {"method": method, "route": route, "status": status, "job": job}
        log.log(level, "Answered a request", extra=facts | {"seconds": round(seconds, 4)})
    return response
