"""What the province should know before a step that is hard to take back."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import select

from entreval_jobs.ledger.schema import datasets
from entreval_jobs.service.access import Caller
from entreval_jobs.service.collections import awaiting_study
from entreval_jobs.service.context import Service
from entreval_jobs.service.datasets import get_dataset, newest_version
from entreval_jobs.service.evaluations import evaluation_in
from entreval_jobs.service.jobs import get_job
from entreval_jobs.service.outputs import files_of
from entreval_jobs.service.return_bundles import changed_since


@dataclass(frozen=True)
class Omissions:
    """Of those with no figures or no answers, the `unscored` are ranked, and the `absent` not.

    The `late` have a return that the job did not read, or had theirs withdrawn.
    """

    unscored: list[str]
    absent: list[str]
    late: list[str]
    newer_study: bool


def omissions_of(service: Service, caller: Caller, job_id: str) -> Omissions:
    """What an edition of this job would go without."""
    from entreval.scoring.flags import OMISSIONS

    caller.require("admin", "analyst")
    job = get_job(service, caller, job_id)
    written = evaluation_in(files_of(service, caller, job_id))
    flags, ranked = written.flags, set(written.standings["institution"])
    lacking = [] if flags is None else flags["institution"][flags["kind"].isin(OMISSIONS)]
    silent = list(dict.fromkeys(lacking))
    study = get_dataset(service, caller, job.params["study"])
    with service.ledger.snapshot() as db:
        late = changed_since(db, job_id, study.label, written.result["year"] or "")
        newest = newest_version(db, study.institution, study.label)
    return Omissions(
        unscored=[code for code in silent if code in ranked],
        absent=[code for code in silent if code not in ranked],
        late=late,
        newer_study=newest is not None and newest.sha256 != study.sha256,
    )


def unknown_codes(service: Service, caller: Caller, codes: Iterable[str]) -> list[str]:
    """Those that no year of the province's newest study has; none, until there is a study."""
    caller.require("admin")
    studies = select(datasets).where(datasets.c.holds == "study", datasets.c.institution.is_(None))
    newest = studies.order_by(datasets.c.number.desc()).limit(1)
    if not (codes := list(codes)) or (dataset := service.ledger.row(newest)) is None:
        return []
    known = {code for year in awaiting_study(service, dataset).years for code in year.roster.ids}
    return [code for code in codes if code not in known]
