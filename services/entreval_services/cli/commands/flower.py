"""Run Flower, a read-only view of a cluster's workers and tasks."""

import click

from entreval_services.cli.options import language_option


@click.command("flower", help=__doc__, context_settings={"show_default": True})
@click.option("--host", envvar="ENTREVAL_HOST", default="127.0.0.1", help="Where to listen.")
@click.option("--port", type=click.IntRange(1, 65535), default=5555, help="Its port.")
@language_option
def command(host: str, port: int) -> None:
    from entreval_services.settings import load_settings
    from entreval_services.worker.cluster import run_flower

    run_flower(load_settings(), host, port)
