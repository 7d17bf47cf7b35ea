"""An evaluation's ranking, and the way down from a university to one indicator."""

from flask import Blueprint

from entreval_jobs.service.drilling import PartWanted, drill_down
from entreval_jobs.service.evaluations import evaluation_in
from entreval_jobs.service.rankings import RankingFilter, ranking_of
from entreval_jobs.unit import file_stem
from entreval_services.console.rendering import Answer, asked, page
from entreval_services.console.slices import ROWS, Slice
from entreval_services.console.subjects import subject_of

blueprint = Blueprint("evaluations", __name__, url_prefix="/jobs/<job_id>/ranking")


@blueprint.get("")
def ranking(job_id: str) -> Answer:
    subject, wanted = subject_of(job_id), asked(RankingFilter, limit=ROWS)
    found = ranking_of(subject.files, wanted)
    return page(
        "ranking",
        subject=subject,
        result=evaluation_in(subject.files).result,
        wanted=wanted,
        ranking=found,
        rows=Slice(found.items, wanted.offset, found.total),
    )


@blueprint.get("/points")
def points(job_id: str) -> Answer:
    subject, wanted = subject_of(job_id), asked(PartWanted)
    opened = drill_down(subject.files, wanted)
    report = f"reports/{file_stem(wanted.institution)}"
    return page(
        "points",
        subject=subject,
        result=evaluation_in(subject.files).result,
        opened=opened,
        report=report if f"{report}.html" in subject.files else None,
    )
