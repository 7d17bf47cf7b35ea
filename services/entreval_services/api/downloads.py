"""Answering with a file, or with a zip of many."""

import tempfile
import zipfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from flask import Response, send_file

from entreval_services.api.requests import service

# A report opens in an origin of its own, from which it can reach nothing.
_FILE_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals; default-src 'none'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; font-src data:"
)


def file_response(path: Path) -> Response:
    return sandboxed(send_file(path, download_name=path.name, etag=False))


def sandboxed(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _FILE_POLICY
    response.headers["Cache-Control"] = "no-store"
    return response


def archive_response(members: Mapping[str, Path | bytes], name: str) -> Response:
    with ExitStack() as unless_sent:
        packed = unless_sent.enter_context(tempfile.TemporaryFile(dir=service().store.incoming))
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
            for member, content in members.items():
                if isinstance(content, Path):
                    zipped.write(content, member)
                else:
                    zipped.writestr(member, content)
        packed.seek(0)
        unless_sent.pop_all()
    return send_file(packed, as_attachment=True, download_name=name)
