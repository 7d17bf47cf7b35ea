"""What the commands that open the service, or call a running one, have in common."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from entreval.errors import EntrevalError, InputError
from entreval.language import _
from entreval_jobs.results import WITHHELD, read_result
from entreval_services.cli import PARTIAL
from entreval_services.cli.options import PATH
from entreval_services.cli.running import progress_bars, show_findings, show_result

if TYPE_CHECKING:
    from entreval_jobs.service.context import Service
    from entreval_services.client import Client

data_option = click.option(
    "--data", type=PATH, help="The data folder.  [default: ENTREVAL_DATA, else entreval-data]"
)
url_option = click.option(
    "--url",
    envvar="ENTREVAL_URL",
    default="http://127.0.0.1:8000",
    help="The service.  [default: ENTREVAL_URL, else http://127.0.0.1:8000]",
)
token_option = click.option(
    "--token", envvar="ENTREVAL_TOKEN", help="Your token.  [default: ENTREVAL_TOKEN]"
)


@contextmanager
def naming_ledger_faults() -> Iterator[None]:
    from entreval_jobs.ledger.database import UNAVAILABLE
    from entreval_jobs.service.refusals import Invalid, NotFound

    try:
        yield
    except UNAVAILABLE as error:
        reason = getattr(error, "orig", error)
        raise EntrevalError(_("Cannot use the ledger: {reason}", reason=reason)) from error
    except (Invalid, NotFound) as error:
        raise InputError(str(error)) from error


@contextmanager
def opened(data: Path | None, *, create: bool = False) -> Iterator["Service"]:
    """The service in a data folder, opened directly. It need not be running."""
    from entreval_jobs.service.store import Store
    from entreval_services.settings import load_settings, open_service

    settings = load_settings(data=data)
    if not create and not Store(settings.data).marker.is_file():
        raise InputError(_("{folder} is no service's data folder.", folder=settings.data))
    with naming_ledger_faults(), closing(open_service(settings)) as service:
        yield service


def connected(url: str, token: str | None) -> "Client":
    from entreval_services.client import Client

    if not token:
        raise InputError(_("Give --token, or set ENTREVAL_TOKEN."))
    client = click.get_current_context().with_resource(closing(Client(url, token)))
    client.ask("GET", "/me")  # a wrong address or token should fail now, and not be waited out
    return client


def follow(client: "Client", job_id: str, out: Path | None) -> None:
    """Wait for the job, then end as the command that runs it here would."""
    with progress_bars() as progress:
        job = client.wait(job_id, progress)
    if job["status"] == "cancelled":
        raise EntrevalError(_("The job was cancelled."))
    if job["status"] == "failed":
        raise _failure(job)
    result = client.ask("GET", f"/jobs/{job_id}/result")
    if out is None:
        show_findings(result)
    else:
        client.download(job_id, out)
        if (withheld := out / WITHHELD).name in read_result(out)["files"]:
            click.echo(_("Some files are withheld: see {path}", path=withheld), err=True)
        show_result(result, out)
    if job["status"] == "partial":
        click.get_current_context().exit(PARTIAL)


def _failure(job: dict[str, Any]) -> EntrevalError:
    stopped = [failure for failure in job["failures"] if failure["status"] != "set_aside"]
    lines = [
        ": ".join(filter(None, (failure["institution"], failure["message"]))) for failure in stopped
    ]
    if job["retryable"]:
        lines.append(_("To run the lost units again: entreval jobs retry {job}", job=job["id"]))
    bad_input = any(failure["status"] == "refused" for failure in stopped)
    return InputError(*lines) if bad_input else EntrevalError("\n".join(lines))


def show_table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from rich.cells import cell_len

    lines = [headers, *(["-" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell + " " * (w - cell_len(cell)) for cell, w in zip(line, widths, strict=True))
        click.echo("  ".join(cells).rstrip())
