"""Serving the application with waitress."""

from typing import Any

from flask import Flask
from waitress.channel import HTTPChannel
from waitress.server import BaseWSGIServer, create_server
from waitress.task import ErrorTask

from entreval.errors import EntrevalError
from entreval.language import _, speaking
from entreval.tables.limits import MEGABYTE
from entreval_jobs.service.store import too_large
from entreval_services.api.problems import MEDIA_TYPE, problem_body
from entreval_services.settings import Settings


def upload_body_bytes(settings: Settings) -> int:
    """The largest request: an upload, with room for its form's own lines."""
    return (settings.upload_megabytes + 1) * MEGABYTE


def listen(app: Flask, settings: Settings) -> tuple[Any, str]:
    """A server that is bound and has yet to `run`, and its URL."""

    class ProblemTask(ErrorTask):
        """What waitress refuses by itself, before reading a body, is a problem document too."""

        def execute(self: Any) -> None:
            error = self.request.error
            with speaking(settings.language):
                refusal = too_large(settings.upload_megabytes * MEGABYTE)
            said = (str(refusal), refusal.faults) if error.code == 413 else (error.reason, [])
            body = problem_body(error.code, *said)
            self.status = f"{error.code} {error.reason}"
            self.response_headers.append(("Content-Type", MEDIA_TYPE))
            self.set_close_on_finish()
            self.content_length = len(body)
            self.write(body)

    class Channel(HTTPChannel):
        error_task_class = ProblemTask

    proxy: dict[str, Any] = {
        "trusted_proxy": settings.trusted_proxy,
        "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
    }
    sockets: dict[int, Any] = {}
    try:
        server = create_server(
            app,
            sockets,
            host=settings.host,
            port=settings.port,
            threads=settings.http_threads,
            max_request_body_size=upload_body_bytes(settings),
            connection_limit=500,
            asyncore_use_poll=True,
            ident="entreval",
            **(proxy if settings.trusted_proxy else {}),
        )
    except (OSError, ValueError) as error:
        message = _(
            "Cannot listen on {host}:{port} ({reason}). Choose another --host or --port.",
            host=settings.host,
            port=settings.port,
            reason=error,
        )
        raise EntrevalError(message) from error
    listeners = [one for one in sockets.values() if isinstance(one, BaseWSGIServer)]
    for listener in listeners:
        listener.channel_class = Channel
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    return server, f"http://{host}:{listeners[0].getsockname()[1]}"
