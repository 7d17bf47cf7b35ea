"""The first page: where things stand, and what to do next."""

from flask import Blueprint

from entreval_jobs.service.bundles import load_example
from entreval_jobs.service.collections import list_collections
from entreval_jobs.service.datasets import DatasetFilter, list_datasets
from entreval_jobs.service.editions import EditionFilter, list_editions
from entreval_jobs.service.evaluations import evaluation_in
from entreval_jobs.service.jobs import JobFilter, list_jobs
from entreval_jobs.service.rankings import RankingFilter, ranking_of
from entreval_services.api.requests import caller, service
from entreval_services.console.planning import offered_kinds
from entreval_services.console.rendering import Answer, go, page
from entreval_services.console.subjects import evaluations, subjects_of

blueprint = Blueprint("home", __name__)


@blueprint.get("/")
def show() -> Answer:
    recent = subjects_of(list_jobs(service(), caller(), JobFilter(limit=5)).items)
    collections = [one for one in list_collections(service(), caller()).items if one.open]
    if caller().institution:
        published = list_editions(service(), caller(), EditionFilter()).items
        current = [edition for edition in published if not edition.replaced_by]
        lists = {"collections": collections, "editions": current, "kinds": offered_kinds()}
        return page("university", None, recent=recent, **lists)
    if not list_datasets(service(), caller(), DatasetFilter(limit=1)).items:
        return page("welcome")
    latest = next(iter(evaluations(1)), None)
    return page(
        "home",
        recent=recent,
        collections=collections,
        subject=latest,
        result=latest and evaluation_in(latest.files).result,
        top=latest and ranking_of(latest.files, RankingFilter(limit=5)),
    )


@blueprint.post("/example")
def example() -> Answer:
    return go("jobs.show", job_id=load_example(service(), caller()))
