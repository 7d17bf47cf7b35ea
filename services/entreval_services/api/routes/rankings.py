"""Reading an evaluation's ranking, and what each score is made of."""

from entreval_jobs.service.drilling import Opened, PartWanted, drill_down
from entreval_jobs.service.outputs import files_of
from entreval_jobs.service.rankings import Ranking, RankingFilter, ranking_of
from entreval_services.api.requests import api_blueprint, caller, service

blueprint = api_blueprint("rankings")


@blueprint.get("/jobs/<job_id>/ranking")
@blueprint.input(RankingFilter, location="query", arg_name="wanted")
@blueprint.output(Ranking)
def ranking(job_id: str, wanted: RankingFilter) -> Ranking:
    """Give an evaluation's ranking, sorted and filtered"""
    return ranking_of(files_of(service(), caller(), job_id), wanted)


@blueprint.get("/jobs/<job_id>/points")
@blueprint.input(PartWanted, location="query", arg_name="wanted")
@blueprint.output(Opened)
def points(job_id: str, wanted: PartWanted) -> Opened:
    """Break an institution's score, or one branch of it, into points"""
    return drill_down(files_of(service(), caller(), job_id), wanted)
