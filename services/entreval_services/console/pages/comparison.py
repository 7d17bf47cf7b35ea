"""Why two evaluations differ."""

from flask import Blueprint, request

from entreval.language import _
from entreval_jobs.reports.html import blocks_html
from entreval_jobs.service.comparisons import Pair, compare_runs
from entreval_jobs.service.editions import EditionFilter, list_editions
from entreval_services.api.requests import caller, service
from entreval_services.console.failures import Attempt
from entreval_services.console.fields import Field
from entreval_services.console.rendering import Answer, asked, page
from entreval_services.console.subjects import evaluations

blueprint = Blueprint("comparison", __name__)
_OFFERED = 100


def _runs() -> dict[str, str]:
    """Jobs and then editions, each with the newest first."""
    runs = [(one.job.id, one.about, one.job.created_at) for one in evaluations(_OFFERED)]
    if not caller().institution:
        published = list_editions(service(), caller(), EditionFilter(limit=_OFFERED)).items
        runs += [(e.id, f"{_('Edition')}: {e.title} {e.year}", e.published_at) for e in published]
    return {id: f"{at:%Y-%m-%d %H:%M:%S} UTC · {name}" for id, name, at in runs}


@blueprint.get("/compare")
def show() -> Answer:
    from entreval_jobs.reports.evaluation.changes import changes_blocks

    before, after, changes = request.args.get("before"), request.args.get("after"), None
    with Attempt() as attempt:
        if before and after:
            changes = blocks_html(changes_blocks(compare_runs(service(), caller(), asked(Pair))), 3)
    runs = _runs()
    ids = list(runs)
    later = [after] if after else ids[:1]
    older = ids[ids.index(later[0]) + 1 :] if later and later[0] in runs else ids
    earlier = [before] if before else older[:1]
    runs = {run: run for run in (*earlier, *later) if run not in runs} | runs
    fields = [
        Field("before", _("The earlier run"), "", "one", True, earlier, runs),
        Field("after", _("The later run"), "", "one", True, later, runs),
    ]
    return page("comparison", attempt, fields=fields, changes=changes)
