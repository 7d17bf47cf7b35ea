"""What a supervisor and Prometheus ask. None of it needs a token."""

from apiflask import APIBlueprint
from flask import Response, current_app
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from entreval_jobs.service.monitoring import Readiness, readiness
from entreval_services.api.openapi import gives
from entreval_services.api.requests import service

blueprint = APIBlueprint("health", __name__)


@blueprint.get("/healthz")
def alive() -> dict[str, str]:
    """Answer while the process is alive"""
    return {"status": "ok"}


@blueprint.get("/readyz")
@blueprint.output(Readiness)
@blueprint.doc(responses=gives("application/json", "Not ready", 503))
def ready() -> tuple[Readiness, int]:
    """Say whether jobs can be accepted, which needs neither the broker nor the cache"""
    parts = readiness(service())
    return parts, 200 if parts.ledger and parts.data else 503


@blueprint.get("/metrics")
@blueprint.doc(responses=gives("text/plain", "Metrics"))
def metrics() -> Response:
    """Give Prometheus metrics"""
    text = current_app.extensions["entreval.metrics"].text()
    return Response(text, content_type=CONTENT_TYPE_PLAIN_0_0_4)
