"""Who did what."""

from flask import Blueprint

from entreval_jobs.service.audit import AuditFilter, list_entries
from entreval_services.api.requests import caller, service
from entreval_services.console.rendering import Answer, asked, page

blueprint = Blueprint("audit", __name__)


@blueprint.get("/audit")
def index() -> Answer:
    return page("audit", found=list_entries(service(), caller(), asked(AuditFilter)))
