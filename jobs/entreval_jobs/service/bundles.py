"""Studies that the service zips itself: one sent as loose files, a blank one, and the example."""

import tempfile
import zipfile
from collections.abc import Iterable
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path, PureWindowsPath
from typing import IO

from entreval.language import _, current_language
from entreval_jobs.service.access import Caller
from entreval_jobs.service.context import Service
from entreval_jobs.service.datasets import Dataset, upload_dataset
from entreval_jobs.service.refusals import invalid
from entreval_jobs.service.submission import NewJob, submit_job

_EXAMPLE_TABLES = ("courses", "students", "ratings", "survey")


def upload_bundle(
    service: Service,
    caller: Caller,
    files: Iterable[tuple[str, IO[bytes]]],
    label: str | None = None,
) -> Dataset:
    """Store a study's tables, each a name and its content, as one zip."""
    members: dict[str, IO[bytes]] = {}
    for sent, stream in sorted(files, key=lambda file: file[0]):
        if (name := PureWindowsPath(sent).name) in members:
            raise invalid("file", _("Two of these files are named {name}.", name=name))
        members[name] = stream
    with service.store.zipping(members.items()) as packed:
        return upload_dataset(service, caller, "study.zip", packed, label)


def blank_study() -> BytesIO:
    """What `entreval init` writes, as a zip."""
    from entreval.study.template import write_template
    from entreval.surveys.questionnaires import write_questionnaires

    packed = BytesIO()
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(packed, "w") as zipped:
        write_template(Path(folder))
        write_questionnaires(Path(folder))
        for path in sorted(Path(folder).iterdir()):
            zipped.write(path, path.name)
    packed.seek(0)
    return packed


def load_example(service: Service, caller: Caller) -> str:
    """Upload the synthetic province and its student tables, and run every job on it.

    Gives the id of a plain evaluation, which is ready long before the models are trained.
    """
    from entreval.synthetic.province import write_example

    caller.require("admin", "analyst")
    with tempfile.TemporaryDirectory(dir=service.store.incoming) as folder, ExitStack() as opened:
        write_example(Path(folder), institutions=30, students_each=120)
        for table in _EXAMPLE_TABLES:
            with Path(folder, f"{table}.csv").open("rb") as stream:
                upload_dataset(service, caller, f"synthetic-{table}.csv", stream)
        files = [(p.name, opened.enter_context(p.open("rb"))) for p in Path(folder).iterdir()]
        study = upload_bundle(service, caller, files, _("Example province (synthetic)"))
    params = {"study": study.id, "language": current_language()}
    first = submit_job(service, caller, NewJob(kind="evaluate", params=params))
    submit_job(service, caller, NewJob(kind="province", params=params))
    return first
