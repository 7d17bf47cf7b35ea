"""Publishing a job as an edition. A university sees its own result here, and nowhere else."""

import json
import time
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field
from sqlalchemy import Connection, exists, insert, select

from entreval.errors import InputError
from entreval.language import _
from entreval_jobs.folders import EDITION, FolderFiles
from entreval_jobs.kinds.evaluate import profile_name, report_name
from entreval_jobs.ledger.database import Select
from entreval_jobs.ledger.schema import edition_members, editions, jobs, new_id
from entreval_jobs.results import RESULT
from entreval_jobs.service.access import Caller
from entreval_jobs.service.audit import record
from entreval_jobs.service.cautions import omissions_of
from entreval_jobs.service.context import Service
from entreval_jobs.service.evaluations import is_evaluation
from entreval_jobs.service.inspection import HEAVY_WORK
from entreval_jobs.service.outputs import ResultFile, files_of
from entreval_jobs.service.pages import Name, Page, Paging, Request, page_of
from entreval_jobs.service.refusals import Conflict, NotFound, Refusal, invalid, refusing
from entreval_jobs.service.store import remove_tree

if TYPE_CHECKING:
    from entreval_jobs.editions import Manifest


class NewEdition(Request):
    job: Name = Field(description="A finished evaluate or province job of the province's.")
    replaces: Name | None = Field(default=None, description="The edition that this one corrects.")
    reason: str = Field(default="", max_length=2000, description="Universities are not shown it.")
    accept_missing: bool = Field(
        default=False, description="Publish although some institutions have sent no figures."
    )
    accept_outdated: bool = Field(
        default=False, description="Publish although the study or its returns have changed since."
    )


class Edition(BaseModel):
    id: str
    title: str
    year: str
    sha256: str = Field(description="The hash of edition.json, which holds every file's hash.")
    published_at: datetime
    replaces: str | None
    replaced_by: str | None
    job_id: str | None = None
    reason: str = ""
    published_by: str = ""


class EditionFilter(Paging):
    year: Name | None = None
    job_id: Name | None = None


class Replay(BaseModel):
    whole: bool = Field(description="Whether every hash holds, and the snapshot gives the scores.")
    detail: str


def _visible(caller: Caller) -> Select:
    later = editions.alias()
    replaced_by = select(later.c.id).where(later.c.replaces == editions.c.id).scalar_subquery()
    if caller.role != "university":
        return select(editions, replaced_by.label("replaced_by"))
    public = editions.c["number", "id", "title", "year", "sha256", "published_at", "replaces"]
    member = exists().where(
        edition_members.c.edition_id == editions.c.id,
        edition_members.c.institution == caller.institution,
    )
    return select(*public, replaced_by.label("replaced_by")).where(member)


def get_edition(service: Service, caller: Caller, edition_id: str) -> Edition:
    if (row := service.ledger.row(_visible(caller).where(editions.c.id == edition_id))) is None:
        raise NotFound(_("Nothing has this id."))
    return Edition.model_validate(row._asdict())


def list_editions(service: Service, caller: Caller, wanted: EditionFilter) -> Page[Edition]:
    return page_of(service.ledger, Edition, _visible(caller), editions, wanted)


def publish(service: Service, caller: Caller, wanted: NewEdition) -> Edition:
    from entreval_jobs.editions import edition_hash, freeze

    caller.require("admin", "analyst")
    job = service.ledger.row(select(jobs).where(jobs.c.id == wanted.job))
    if job is None or job.institution is not None:
        raise invalid("job", _("This is not one of the province's jobs."))
    files = files_of(service, caller, job.id)
    result = json.loads(files[RESULT].read_bytes())
    title, year, edition_id = result.get("title", ""), result.get("year") or "", new_id()
    with service.ledger.snapshot() as db:
        _check_succession(db, caller, title, year, wanted.replaces)
    if is_evaluation(files) and not wanted.accept_outdated:
        _check_current(service, caller, job.id)
    folder = service.store.edition_folder(edition_id)
    earlier = service.store.edition_folder(wanted.replaces) if wanted.replaces else None
    details = wanted.model_dump(include={"reason", "accept_missing"})
    with HEAVY_WORK, refusing("job"):
        freeze(result, files, folder, replaces=earlier, **details)
    service.store.make_durable(FolderFiles(folder).values())
    row = {
        "id": edition_id,
        "title": title,
        "year": year,
        "job_id": job.id,
        "sha256": edition_hash(folder),
        "replaces": wanted.replaces,
        "reason": wanted.reason,
        "published_by": caller.name,
    }
    members = [{"institution": score["institution"]} for score in result["scores"]]
    accepted = [name for name in ("accept_missing", "accept_outdated") if getattr(wanted, name)]
    try:
        with service.ledger.write() as db:
            _check_succession(db, caller, title, year, wanted.replaces)
            db.execute(insert(editions), row | {"published_at": time.time()})
            db.execute(insert(edition_members).values(edition_id=edition_id), members)
            detail = " ".join([job.id, row["sha256"], *accepted])
            record(db, caller, "edition.publish", edition_id, detail)
    except Refusal:
        remove_tree(folder)
        raise
    return get_edition(service, caller, edition_id)


def _check_current(service: Service, caller: Caller, job_id: str) -> None:
    from entreval.tables.text import listed

    omitted = omissions_of(service, caller, job_id)
    if omitted.late:
        changed = _("These senders' returns have changed: {names}.", names=listed(omitted.late))
    elif omitted.newer_study:
        changed = _("The study has a newer version.")
    else:
        return
    message = _(
        "This run is out of date. {changed} Run it again, or publish it as it is by giving "
        "accept_outdated."
    )
    raise Conflict(message.format(changed=changed))


def _check_succession(
    db: Connection, caller: Caller, title: str, year: str, replaces: str | None
) -> None:
    """A title and year have one current edition, and each later one names the one before it."""
    if replaces is None:
        same = _visible(caller).where(editions.c.title == title, editions.c.year == year)
        if current := db.execute(same.order_by(editions.c.number.desc())).first():
            message = _("Edition {id} is already published for this year. Name it as replaced.")
            raise Conflict(message.format(id=current.id))
    elif (earlier := db.execute(_visible(caller).where(editions.c.id == replaces)).first()) is None:
        raise invalid("replaces", _("Nothing has this id."))
    elif earlier.replaced_by:
        raise Conflict(_("Edition {id} has already replaced that one.", id=earlier.replaced_by))


@lru_cache(maxsize=16)
def _manifest(folder: Path) -> "Manifest":
    from entreval_jobs.editions import read_manifest

    return read_manifest(folder)


def list_edition_files(service: Service, caller: Caller, edition_id: str) -> list[ResultFile]:
    """A university is shown its own alone."""
    folder = service.store.edition_folder(get_edition(service, caller, edition_id).id)
    files = [
        ResultFile(name=n, size=f.size, owner=f.owner) for n, f in _manifest(folder).files.items()
    ]
    if caller.role == "university":
        return [file for file in files if file.owner == caller.institution]
    return [*files, ResultFile(name=EDITION, size=(folder / EDITION).stat().st_size, owner=None)]


def edition_files(service: Service, caller: Caller, edition_id: str) -> dict[str, Path]:
    """The files that the caller may read, by name."""
    listed = list_edition_files(service, caller, edition_id)
    return {file.name: service.store.edition_folder(edition_id) / file.name for file in listed}


def download_edition(
    service: Service, caller: Caller, edition_id: str, name: str | None = None
) -> dict[str, Path]:
    """One file, or all that the caller may read. The audit trail notes who took them."""
    files = edition_files(service, caller, edition_id)
    if name is not None and name not in files:
        raise NotFound(_("This edition has no such file."))
    with service.ledger.write() as db:
        record(db, caller, "edition.download", edition_id, name or "*")
    return files if name is None else {name: files[name]}


def own_report(service: Service, caller: Caller, edition_id: str, institution: str) -> str:
    """A university's report as HTML. If the job wrote none, it is made from the frozen profile."""
    from entreval.scoring.profiles import Profile
    from entreval_jobs.reports.evaluation.university import university_report
    from entreval_jobs.reports.html import page_html

    name, profile = report_name(institution, "html"), profile_name(institution)
    name = name if name in edition_files(service, caller, edition_id) else profile
    path = download_edition(service, caller, edition_id, name)[name]
    if name != profile:
        return path.read_text(encoding="utf-8")
    return page_html(university_report(Profile.model_validate_json(path.read_bytes())))


def replay_edition(service: Service, caller: Caller, edition_id: str) -> Replay:
    from entreval_jobs.editions import edition_hash, replay

    caller.require("admin", "analyst")
    edition = get_edition(service, caller, edition_id)
    folder = service.store.edition_folder(edition.id)
    try:
        with HEAVY_WORK:
            count = replay(folder)
        if edition_hash(folder) != edition.sha256:
            raise InputError(
                _("These files have changed since publication: {names}.", names=EDITION)
            )
    except InputError as error:
        return Replay(whole=False, detail=str(error))
    return Replay(
        whole=True, detail=_("Every file is whole, and all {count:,} scores replay.", count=count)
    )
