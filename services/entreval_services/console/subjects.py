"""What a job is about, and which pages show it: the heading that a job's pages share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from flask import url_for

from entreval.language import _
from entreval_jobs.kind import Source
from entreval_jobs.kinds import kind_summaries
from entreval_jobs.ledger.schema import ACTIVE, WITH_RESULT
from entreval_jobs.results import RESULT
from entreval_jobs.service.datasets import Dataset, get_dataset
from entreval_jobs.service.evaluations import is_evaluation, newest_evaluations
from entreval_jobs.service.jobs import Job, get_job
from entreval_jobs.service.outputs import files_of
from entreval_jobs.service.parameters import KindDescription, model_of
from entreval_services.api.requests import caller, service
from entreval_services.console import wording
from entreval_services.console.planning import describe, newest_version, offered_kinds

SURVEYS = ("quality", "mentality")


@dataclass(frozen=True)
class Subject:
    job: Job
    inputs: dict[str, Dataset]

    @property
    def title(self) -> str:
        return wording.kind(self.job.kind)

    @property
    def about(self) -> str:
        return next((describe(dataset) for dataset in self.inputs.values()), "")

    @property
    def active(self) -> bool:
        return self.job.status in ACTIVE

    @property
    def has_result(self) -> bool:
        return self.job.status in WITH_RESULT

    @property
    def again(self) -> str:
        """The form for another job, with this one's options and the newest version of its data."""
        inputs: dict[str, Any] = {name: newest_version(d).id for name, d in self.inputs.items()}
        return url_for("console.jobs.new", kind=self.job.kind, like=self.job.id, **inputs)

    @cached_property
    def files(self) -> Mapping[str, Path]:
        return files_of(service(), caller(), self.job.id)

    @property
    def is_evaluation(self) -> bool:
        return self.has_result and is_evaluation(self.files)

    def folder_of(self, kind: str) -> str | None:
        """Where the result of `kind` is: at the top, or in a folder of a job that runs several."""
        folder = "" if self.job.kind == kind else f"{kind}/"
        return folder if folder + RESULT in self.files else None

    @property
    def others(self) -> list[KindDescription]:
        """The other kinds that this job ran, each with a report of its own."""
        return [kind for kind in offered_kinds() if f"{kind.name}/report.html" in self.files]

    def tabs(self) -> dict[str, str]:
        """Each page's address, with its label."""
        if not self.has_result:
            return {}

        def to(endpoint: str, **values: Any) -> str:
            return url_for(f"console.{endpoint}", job_id=self.job.id, **values)

        tabs = {to("jobs.show"): _("Summary")}
        if self.is_evaluation:
            tabs[to("evaluations.ranking")] = _("Ranking")
        for kind in SURVEYS:
            if self.folder_of(kind) is not None:
                own = self.job.kind == kind
                tabs[to("results.survey", kind=kind)] = _("Profiles") if own else wording.kind(kind)
        if self.folder_of("tree") is not None:
            tabs[to("results.tree")] = _("Tree and rules")
        if self.folder_of("recommend") is not None:
            tabs[to("recommendations.student")] = _("A student's courses")
        return tabs | {to("downloads.files"): _("Downloads"), to("jobs.progress"): _("Progress")}


def subjects_of(jobs: Iterable[Job]) -> list[Subject]:
    dataset = cache(partial(get_dataset, service(), caller()))
    sources = {kind: model_of(kind).marked(Source) for kind in kind_summaries()}
    return [
        Subject(
            job, {n: dataset(id) for n in sources.get(job.kind, ()) if (id := job.params.get(n))}
        )
        for job in jobs
    ]


def subject_of(job_id: str) -> Subject:
    return subjects_of([get_job(service(), caller(), job_id)])[0]


def evaluations(most: int) -> list[Subject]:
    return subjects_of(newest_evaluations(service(), caller(), most))
