"""Reading a finished job's files, and what is derived from them. A cache hit is checked too."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from pydantic import BaseModel, Field
from sqlalchemy import bindparam, select

from entreval.language import _
from entreval_jobs.ledger.database import Row
from entreval_jobs.ledger.schema import ACTIVE, WITH_RESULT, jobs
from entreval_jobs.results import RESULT, WITHHELD
from entreval_jobs.runner.files import RunFiles
from entreval_jobs.service.access import Caller
from entreval_jobs.service.audit import record
from entreval_jobs.service.context import Service
from entreval_jobs.service.refusals import Conflict, NotFound
from entreval_jobs.service.student_choices import withheld

_JOB = select(*jobs.c["run_id", "kind", "status", "institution", "created_at"]).where(
    jobs.c.id == bindparam("id")
)


class ResultFile(BaseModel):
    name: str
    size: int
    owner: str | None
    withheld: bool = Field(default=False, description="Whether it may name a deleted student.")


def _finished(service: Service, caller: Caller, job_id: str) -> Row:
    job = caller.check(service.ledger.row(_JOB, id=job_id))
    if job.status in ACTIVE:
        raise Conflict(_("This job has not ended yet."))
    if job.status not in WITH_RESULT:
        raise Conflict(_("This job ended with no result."))
    return job


def files_of(service: Service, caller: Caller, job_id: str) -> RunFiles:
    """The files of a job that has a result, and that the caller may see."""
    return RunFiles(service, _finished(service, caller, job_id).run_id)


def derived(
    service: Service,
    caller: Caller,
    job_id: str,
    key: str,
    build: Callable[[Mapping[str, Path]], bytes],
) -> bytes:
    """What `build` makes of the job's files, cached under `key` for as long as the job exists.

    `key` must hold all else that the answer depends on. Raise `NotFound` in `build` to refuse.
    """
    files = files_of(service, caller, job_id)
    return service.cache.through(files.run_id, key, lambda: build(files))


def result_json(service: Service, caller: Caller, job_id: str) -> bytes:
    return derived(service, caller, job_id, RESULT, lambda files: files[RESULT].read_bytes())


def list_files(service: Service, caller: Caller, job_id: str) -> list[ResultFile]:
    job = _finished(service, caller, job_id)
    entries = RunFiles(service, job.run_id).entries().values()
    names = set(withheld(service, job, entries))
    return [ResultFile(**row._asdict(), withheld=row.name in names) for row in entries]


def download(service: Service, caller: Caller, job_id: str, name: str) -> Path:
    """Where one of the job's files is. The audit trail notes who took it."""
    job = _finished(service, caller, job_id)
    files = RunFiles(service, job.run_id)
    if (entry := files.entry(name)) is None:
        raise NotFound(_("This job wrote no such file."))
    if withheld(service, job, [entry]):
        raise Conflict(why_withheld())
    with service.ledger.write() as db:
        record(db, caller, "job.download", job_id, name)
    return files.path_of(entry)


def download_all(service: Service, caller: Caller, job_id: str) -> dict[str, Path | bytes]:
    """Where the files are, by name. A note stands in for any that are withheld."""
    job = _finished(service, caller, job_id)
    files = RunFiles(service, job.run_id)
    entries = files.entries()
    given: dict[str, Path | bytes] = {name: files.path_of(row) for name, row in entries.items()}
    if names := withheld(service, job, entries.values()):
        for name in names:
            del given[name]
        given[WITHHELD] = "\n".join([why_withheld(), *names, ""]).encode()
        # The next result to go into the same folder replaces only what this one lists.
        result = json.loads(files[RESULT].read_bytes()) | {"files": sorted(given)}
        given[RESULT] = json.dumps(result, ensure_ascii=False, indent=1).encode()
    with service.ledger.write() as db:
        record(db, caller, "job.download", job_id, "*")
    return given


def why_withheld() -> str:
    return _(
        "A student was deleted whom this job may hold, so its files that name students are "
        "withheld. Submit the job again to get them without that student."
    )
