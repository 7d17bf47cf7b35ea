"""Run the service: the API, the workers and the schedules."""

import shlex
import signal
from contextlib import closing
from pathlib import Path

import click

from entreval.language import _, current_language
from entreval_services.cli.options import language_option
from entreval_services.cli.serving import data_option, naming_ledger_faults


@click.command("serve")
@data_option
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65535), help="0 picks a free one.  [default: 8000]")
@click.option("--workers", type=click.IntRange(min=1), help="Processes.  [default: one a core]")
@language_option
def command(data: Path | None, host: str | None, port: int | None, workers: int | None) -> None:
    """Run the service: the API, the workers and the schedules.

    With ENTREVAL_BROKER_URL set, this is a cluster's API alone.
    """
    from entreval_jobs.service.access import OPERATOR
    from entreval_jobs.service.tokens import NewToken, create_token, has_tokens
    from entreval_services.api.app import create_app
    from entreval_services.api.server import listen
    from entreval_services.logs import start_logging
    from entreval_services.settings import load_settings, open_service
    from entreval_services.worker.embedded import embedded_service

    language = current_language()
    settings = load_settings(data=data, host=host, port=port, workers=workers, language=language)
    start_logging(settings.log_level)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    clustered = settings.broker_url is not None
    with (
        naming_ledger_faults(),
        closing(open_service(settings)) if clustered else embedded_service(settings) as service,
    ):
        server, url = listen(create_app(service, settings), settings)
        click.echo(_("entreval is at {url}, and its API is described at {url}/docs", url=url))
        # A cluster's output is kept as a log, which is no place for a secret.
        if not clustered and not has_tokens(service):
            first = create_token(service, OPERATOR, NewToken(role="admin", name="first admin"))
            click.echo(_("Sign in with this admin token. Keep it: it is not shown again."))
            click.echo(f"\n    {first.token}\n")
        making = f"entreval token create --data {shlex.quote(str(settings.data))} --role admin"
        click.echo(_("For a new token: {command}", command=making))
        server.run()
