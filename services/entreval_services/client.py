"""A client of the HTTP interface, for `entreval submit` and `entreval jobs`."""

import secrets
import tempfile
import time
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import httpx

from entreval.errors import EntrevalError, InputError, Place, Problem
from entreval.language import _, current_language
from entreval_jobs.folders import FolderFiles, install
from entreval_jobs.local import Progress
from entreval_jobs.results import RESULT

_PATIENCE_SECONDS = 300
Json = dict[str, Any]


class ServerAway(EntrevalError):
    """The service did not answer, or cannot act for the moment."""


class Client:
    def __init__(self, url: str, token: str) -> None:
        if not token.isascii() or not token.strip().isprintable():
            raise InputError(_("The token is missing, unknown, expired or revoked."))
        self.url = url.rstrip("/") if "://" in url else f"http://{url.rstrip('/')}"
        try:
            address = httpx.URL(f"{self.url}/api/v1")
        except httpx.InvalidURL as error:
            raise InputError(_("{url} is not an entreval service.", url=url)) from error
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {token.strip()}"},
            timeout=httpx.Timeout(600, connect=10),
            # What is meant for this machine must not go to the proxy that HTTP_PROXY names.
            mounts=dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]")),
        )

    def close(self) -> None:
        self._http.close()

    def ask(self, method: str, path: str, **details: Any) -> Json:
        response = self._send(method, path, **details)
        try:
            answer: Json = response.json()
        except ValueError as error:
            raise InputError(_("{url} is not an entreval service.", url=self.url)) from error
        return answer

    def upload(self, path: Path, label: str | None = None) -> Json:
        """A folder goes as a zip."""
        if not path.exists():
            raise InputError(Problem(_("No such file."), Place(str(path))))
        with tempfile.TemporaryDirectory() as folder:
            sent = _zipped(path, Path(folder)) if path.is_dir() else path
            with sent.open("rb") as file:
                form = {"label": label} if label else {}
                return self.ask("POST", "/datasets", files={"file": (sent.name, file)}, data=form)

    def submit(self, kind: str, params: Mapping[str, Any]) -> Json:
        # The key makes it safe to ask again when the answer is lost.
        headers = {"Idempotency-Key": secrets.token_hex(16)}
        body = {"kind": kind, "params": params}
        return _through_outages(lambda: self.ask("POST", "/jobs", json=body, headers=headers))

    def wait(self, job_id: str, progress: Progress) -> Json:
        """The job once it has ended. A restart of the service does not end the wait."""
        start = time.monotonic()
        while True:
            job = _through_outages(lambda: self.ask("GET", f"/jobs/{job_id}"))
            breakdown = _through_outages(lambda: self.ask("GET", f"/jobs/{job_id}/progress"))
            for stage in breakdown["stages"]:
                progress(stage["name"], stage["done"], stage["total"])
            if job["status"] not in ("queued", "running"):
                return job
            # The end is noticed within a fortieth of the wait.
            time.sleep(min(0.03 + (time.monotonic() - start) / 40, 1))

    def download(self, job_id: str, out: Path) -> None:
        """Put the job's files in `out`, as the command that runs it here would."""
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".entreval-", dir=out) as folder:
            archive = Path(folder, "files.zip")
            self._send("GET", f"/jobs/{job_id}/archive", into=archive)
            with zipfile.ZipFile(archive) as zipped:
                zipped.extractall(Path(folder, "files"))
            install(FolderFiles(Path(folder, "files")), out)

    def _send(
        self, method: str, path: str, into: Path | None = None, **details: Any
    ) -> httpx.Response:
        self._http.headers["Accept-Language"] = current_language()
        try:
            with self._http.stream(method, path, **details) as response:
                if into and response.is_success:
                    with into.open("wb") as file:
                        file.writelines(response.iter_bytes())
                else:
                    response.read()
        except httpx.TransportError as error:
            message = _("No answer from {url}: {reason}", url=self.url, reason=error)
            raise ServerAway(message) from error
        if not response.is_success:
            raise _refusal(response)
        return response


def _refusal(response: httpx.Response) -> EntrevalError:
    ours = response.headers.get("Content-Type") == "application/problem+json"
    detail = response.json()["detail"] if ours else f"{response.url}: HTTP {response.status_code}"
    if response.status_code in (502, 503, 504):
        return ServerAway(detail)
    bad_input = response.status_code in (400, 404, 413, 422)
    return InputError(detail) if bad_input else EntrevalError(detail)


def _through_outages(ask: Callable[[], Json]) -> Json:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return ask()
        except ServerAway:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)


def _zipped(study: Path, folder: Path) -> Path:
    """An untouched folder gives the same bytes, so that the cache knows the study again.

    Results that were saved inside the folder are left out.
    """
    archive = folder / f"{study.resolve().name}.zip"
    with zipfile.ZipFile(
        archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as zipped:
        results = tuple(path.parent for path in study.glob(f"*/**/{RESULT}"))
        for name, path in FolderFiles(study).items():
            hidden = any(part.startswith((".", "~$")) for part in name.split("/"))
            if not hidden and not any(map(path.is_relative_to, results)):
                zipped.write(path, name)
    return archive
