"""Editions: a draft, frozen in a folder of its own with a hash of every file.

An edition holds the evaluation and its reports, but none of the files about students. Its
`edition.json` lists them; the edition's own hash is the SHA-256 of that file.
"""

import csv
import json
import shutil
import stat
import tempfile
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

import entreval
from entreval.errors import InputError, Place, Problem
from entreval.hashes import file_hash
from entreval.language import _, speaking
from entreval.scoring.evaluation import Evaluation, evaluate
from entreval.scoring.flags import OMISSIONS
from entreval.scoring.profile_building import profiles
from entreval.study.snapshot import SNAPSHOT
from entreval.tables.text import listed
from entreval.tables.writing import write_csv
from entreval_jobs.folders import EDITION, FolderFiles
from entreval_jobs.kinds.evaluate import profile_name, report_name
from entreval_jobs.results import read_result

EDITION_FORMAT = 1
_SCORES = "scores.csv"
_INTERVAL = ("rank_low", "rank_high")


class EditionFile(BaseModel):
    sha256: str
    size: int
    owner: str | None


class Manifest(BaseModel):
    """`replaces` is the hash of the edition that this one corrects."""

    format: int = EDITION_FORMAT
    entreval: str
    title: str
    year: str
    published_at: datetime
    replaces: str | None
    reason: str
    files: dict[str, EditionFile]


def read_manifest(folder: Path) -> Manifest:
    place = Place(str(folder))
    try:
        content = json.loads((folder / EDITION).read_bytes())
        if content["format"] <= EDITION_FORMAT:
            return Manifest(**content)
    except (OSError, ValueError, KeyError, TypeError, ValidationError) as error:
        message = _("This folder holds no edition: it lacks a sound edition.json.")
        raise InputError(Problem(message, place)) from error
    raise InputError(Problem(_("A newer entreval wrote this file. Upgrade to open it."), place))


def edition_hash(folder: Path) -> str:
    return file_hash(folder / EDITION)


def _replayed(
    result: Mapping[str, Any], files: Mapping[str, Path], draws: int | None = 0
) -> Evaluation:
    """The snapshot, evaluated again. It must give the scores that were written."""
    evaluation = evaluate(files[SNAPSHOT], draws, year=result["year"], random_state=result["seed"])
    with tempfile.TemporaryDirectory() as folder:
        write_csv(evaluation.scores, again := Path(folder, _SCORES), decimals=2)
        if _firm_cells(again) != _firm_cells(files[_SCORES]):
            message = _("Its snapshot does not give these scores. Has the file been edited?")
            raise InputError(Problem(message, Place(_SCORES)))
    return evaluation


def _firm_cells(path: Path) -> list[list[str]]:
    """Another processor may round a draw the other way, so the intervals' ends are left out."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = list(csv.reader(file))
    loose = {at for row in rows[:1] for at, name in enumerate(row) if name in _INTERVAL}
    return [[cell for at, cell in enumerate(row) if at not in loose] for row in rows]


def _check_publishable(result: Mapping[str, Any], files: Mapping[str, Path]) -> None:
    if "provisional" not in result:
        raise InputError(
            _("Only an evaluation can be published, not a “{kind}” result.", kind=result["kind"])
        )
    if result["provisional"]:
        raise InputError(
            _("A provisional run cannot be published. Its notes say what it still lacks.")
        )
    if lost := [name for name in _published(result) if name not in files]:
        raise InputError(_("The draft has lost these files: {names}.", names=listed(lost)))


def _refuse_omissions(evaluation: Evaluation) -> None:
    if missing := sorted({flag.institution for flag in evaluation.flags if flag.kind in OMISSIONS}):
        message = _(
            "These institutions lack a return, reviews or survey answers, and would score 0 there "
            "or go ungraded: {names}. Add what is missing and run again, or publish without it by "
            "giving --accept-missing (over HTTP, accept_missing).",
            names=listed(missing, 30),
        )
        raise InputError(message)


def _refuse_silent_panel(evaluation: Evaluation) -> None:
    panel, bases = evaluation.card.study.panel, evaluation.card.weighting.bases
    if panel.awaited and not panel.branches and "equal" in bases.values():
        message = _(
            "No expert has answered, so equal weights stand in for the panel's. Add their "
            "judgments, or remove them from the table experts, and run again."
        )
        raise InputError(message)


def _published(result: Mapping[str, Any]) -> list[str]:
    """The evaluation's own files. A province's other jobs have folders of their own."""
    return [n for n in result["files"] if n.rpartition("/")[0] in ("", "reports", "profiles")]


def freeze(
    result: Mapping[str, Any],
    files: Mapping[str, Path],
    out: Path,
    *,
    replaces: Path | None = None,
    reason: str = "",
    accept_missing: bool = False,
) -> Manifest:
    """Write the draft as an edition. `out` must be new, and appears only when it is whole.

    A draft that lacks an institution's return, or all its reviews or survey answers, is refused
    unless the publisher will `accept_missing`.
    """
    _check_publishable(result, files)
    year = result["year"] or ""
    if replaces and read_manifest(replaces).year != year:
        raise InputError(
            _("A correction must be for the same year as the edition that it replaces.")
        )
    if out.exists():
        raise InputError(Problem(_("This already exists. Name a new folder."), Place(str(out))))
    # The draws are needed only for profiles that the draft does not have.
    has_profiles = result["params"]["reports"]
    with speaking(result["params"]["language"]):
        evaluation = _replayed(result, files, 0 if has_profiles else result["params"]["draws"])
    _refuse_silent_panel(evaluation)
    if not accept_missing:
        _refuse_omissions(evaluation)
    ids = evaluation.card.year.roster.ids
    owners = {
        name: institution
        for institution in ids
        for name in (
            profile_name(institution),
            *(report_name(institution, s) for s in ("html", "docx")),
        )
    }
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".entreval-", dir=out.parent) as temporary:
        folder = Path(temporary, "edition")
        (folder / "profiles").mkdir(parents=True)
        for name in _published(result):
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(files[name], folder / name)
        if not has_profiles:
            with speaking(result["params"]["language"]):
                for profile in profiles(evaluation):
                    path = folder / profile_name(profile.institution)
                    path.write_text(profile.model_dump_json(), encoding="utf-8")
        manifest = Manifest(
            entreval=entreval.__version__,
            title=result["title"],
            year=year,
            published_at=datetime.now(UTC).replace(microsecond=0),
            replaces=replaces and edition_hash(replaces),
            reason=reason,
            files={
                name: EditionFile(
                    sha256=file_hash(path), size=path.stat().st_size, owner=owners.get(name)
                )
                for name, path in FolderFiles(folder).items()
            },
        )
        (folder / EDITION).write_bytes(manifest.model_dump_json(indent=1).encode())
        for path in FolderFiles(folder).values():
            path.chmod(stat.S_IRUSR | stat.S_IRGRP | stat.S_IROTH)
        folder.rename(out)
    return manifest


def replay(folder: Path) -> int:
    """Check every file against its hash, and score the snapshot again. Gives the institutions."""
    files = FolderFiles(folder)
    listing = read_manifest(folder).files
    if changed := [
        n for n, f in listing.items() if n not in files or file_hash(files[n]) != f.sha256
    ]:
        raise InputError(
            _("These files have changed since publication: {names}.", names=listed(changed))
        )
    return len(_replayed(read_result(folder), files).scores)
