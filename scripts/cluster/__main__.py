"""`make cluster`: run the whole cluster until Ctrl-C."""

import os
import shlex
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import click

from scripts.cluster import CORE, SPARK, Cluster, is_free, lacking

PROGRAMS = Path(__file__).resolve().parents[2] / ".tools" / "programs" / "bin"


@click.command()
@click.option("--folder", type=Path, default="entreval-cluster", show_default=True)
@click.option("--port", default=8000, show_default=True)
@click.option("--flower-port", default=5555, show_default=True)
@click.option("--workers", default=1, show_default=True, help="Celery workers.")
@click.option("--spark/--no-spark", default=True, show_default=True)
@click.option("--restore", "backup", type=Path, help="Fill a new cluster from this backup.")
def main(
    folder: Path, port: int, flower_port: int, workers: int, spark: bool, backup: Path | None
) -> None:
    """Run a whole cluster on this machine until Ctrl-C, restarting any process that dies."""
    os.environ["PATH"] += f"{os.pathsep}{PROGRAMS}"  # where `make programs` puts what it fetches
    more = [f"worker:{number}" for number in range(2, workers + 1)]
    names = [*CORE, *more, "flower", *(SPARK if spark else ())]
    if missing := lacking(names):
        raise click.ClickException(f"Not found: {', '.join(missing)}. Run `make programs`.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    ports = {"api": port, "flower": flower_port}
    if taken := [str(port) for port in ports.values() if not is_free(port)]:
        raise click.ClickException(f"Port {' and '.join(taken)} is in use.")
    with suppress(KeyboardInterrupt), Cluster(folder, ports=ports) as cluster:
        click.echo(f"Starting {', '.join(names)}")
        try:
            if backup:
                cluster.start("postgres")
                click.echo(cluster.entreval("restore", str(backup)))
            cluster.start(*(name for name in names if name not in cluster.processes))
        except (RuntimeError, subprocess.CalledProcessError) as error:
            raise click.ClickException(str(error)) from error
        _introduce(cluster, restored=backup is not None)
        while True:
            time.sleep(2)
            for name in [name for name in names if cluster.processes[name].poll() is not None]:
                click.echo(f"{name} ended, and is starting again. See {cluster.log(name)}")
                cluster.kill(name)
                with suppress(RuntimeError):
                    cluster.start(name)


def _introduce(cluster: Cluster, restored: bool) -> None:
    settings = cluster.folder / "settings.sh"
    first = not settings.exists() and not restored
    lines = (f"export {name}={shlex.quote(value)}\n" for name, value in cluster.settings.items())
    settings.write_text("".join(lines))
    click.echo(f"entreval  {cluster.url}")
    click.echo(f"Flower    {cluster.flower_url}  as entreval, password in {cluster.secrets}/flower")
    click.echo(f"Logs      {cluster.folder / 'logs'}")
    click.echo(f"To run `entreval token` or `entreval backup` on this cluster: . {settings}")
    if first:
        token = cluster.entreval("token", "create", "--role", "admin", "--name", "first admin")
        click.echo("Sign in with this admin token. Keep it: it is not shown again.")
        click.echo(f"\n    {token}\n")


if __name__ == "__main__":
    main()
