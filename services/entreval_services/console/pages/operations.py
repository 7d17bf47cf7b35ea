"""The operator's view: queues, workers and recent failures."""

from flask import Blueprint

from entreval_jobs.service import monitoring
from entreval_services.api.requests import caller, service, settings
from entreval_services.console.rendering import Answer, page
from entreval_services.console.subjects import subjects_of

blueprint = Blueprint("operations", __name__)


@blueprint.get("/operations")
def show() -> Answer:
    overview = monitoring.overview(service(), caller())
    return page(
        "operations",
        overview=overview,
        failures=subjects_of(overview.recent_failures),
        free=monitoring.free_bytes(service()) if overview.parts.data else 0,
        flower=settings().flower_url,
    )
