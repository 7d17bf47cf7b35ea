"""Reading a finished job's files, and what is derived from them. A cache hit is checked too."""

from collections.abc import Callable, Mapping
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import bindparam, select

from entreval.language import _
from entreval_jobs.ledger.schema import ACTIVE, WITH_RESULT, jobs
from entreval_jobs.results import RESULT
from entreval_jobs.runner.files import RunFiles
from entreval_jobs.service.access import Caller
from entreval_jobs.service.audit import record
from entreval_jobs.service.context import Service
from entreval_jobs.service.refusals import Conflict, NotFound
from entreval_jobs.unit import SCRATCH

_JOB = select(jobs.c.run_id, jobs.c.status, jobs.c.institution).where(jobs.c.id == bindparam("id"))


class ResultFile(BaseModel):
    name: str
    size: int
    owner: str | None


def files_of(service: Service, caller: Caller, job_id: str) -> RunFiles:
    """The files of a job that has a result, and that the caller may see."""
    job = caller.check(service.ledger.row(_JOB, id=job_id))
    if job.status in ACTIVE:
        raise Conflict(_("This job has not ended yet."))
    if job.status not in WITH_RESULT:
        raise Conflict(_("This job ended with no result."))
    return RunFiles(service, job.run_id)


def _path(files: Mapping[str, Path], name: str) -> Path:
    path = None if name.startswith(SCRATCH) else files.get(name)
    if path is None:
        raise NotFound(_("This job wrote no such file."))
    return path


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
    return derived(service, caller, job_id, RESULT, lambda files: _path(files, RESULT).read_bytes())


def list_files(service: Service, caller: Caller, job_id: str) -> list[ResultFile]:
    entries = files_of(service, caller, job_id).entries()
    return [
        ResultFile(name=name, size=row.size, owner=row.owner)
        for name, row in entries.items()
        if not name.startswith(SCRATCH)
    ]


def download(service: Service, caller: Caller, job_id: str, name: str) -> Path:
    """Where one of the job's files is. The audit trail notes who took it."""
    path = _path(files_of(service, caller, job_id), name)
    with service.ledger.write() as db:
        record(db, caller, "job.download", job_id, name)
    return path


def download_all(service: Service, caller: Caller, job_id: str) -> dict[str, Path]:
    files = files_of(service, caller, job_id)
    with service.ledger.write() as db:
        record(db, caller, "job.download", job_id, "*")
    entries = files.entries().items()
    return {name: files.path_of(row) for name, row in entries if not name.startswith(SCRATCH)}
