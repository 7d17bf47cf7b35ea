"""Why two evaluations differ."""

import json

from flask import Blueprint, request

from entreval.language import _
from entreval_jobs.reports.html import blocks_html
from entreval_jobs.service.outputs import files_of, result_json
from entreval_services.api.requests import caller, service
from entreval_services.console.failures import Attempt
from entreval_services.console.fields import Field
from entreval_services.console.rendering import Answer, page
from entreval_services.console.subjects import evaluations

blueprint = Blueprint("comparison", __name__)


@blueprint.get("/compare")
def show() -> Answer:
    from entreval_jobs.comparison import compare_results
    from entreval_jobs.reports.evaluation.changes import changes_blocks

    runs = {
        one.job.id: f"{one.about} · {one.job.created_at:%Y-%m-%d %H:%M} UTC"
        for one in evaluations(100)
    }
    before, after, changes = request.args.get("before"), request.args.get("after"), None
    with Attempt() as attempt:
        if before and after:
            pair = [
                (json.loads(result_json(service(), caller(), j)), files_of(service(), caller(), j))
                for j in (before, after)
            ]
            changes = blocks_html(changes_blocks(compare_results(*pair)), 3)
    newest = [after] if after else list(runs)[:1]
    earlier = [before] if before else [run for run in runs if run not in newest][:1]
    fields = [
        Field("before", _("The earlier run"), "", "one", True, earlier, runs),
        Field("after", _("The later run"), "", "one", True, newest, runs),
    ]
    return page("comparison", attempt, fields=fields, changes=changes)
