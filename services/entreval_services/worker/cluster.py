"""The cluster's processes: a Celery worker, the beat and Flower."""

import os
import signal
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial

from celery import Celery, beat, signals
from celery.worker import state

from entreval.errors import InputError
from entreval.language import _
from entreval.threads import share_cores
from entreval_jobs.ledger.schema import units
from entreval_jobs.runner.leases import Heartbeat, Held, repeat, take_back, try_step
from entreval_jobs.runner.sweeping import sweep
from entreval_jobs.runner.working import take_turn
from entreval_jobs.service.context import Service
from entreval_services.logs import start_logging
from entreval_services.settings import Settings, connect, open_service
from entreval_services.worker.broker import TASK, celery_app


def _app(settings: Settings) -> Celery:
    start_logging(settings.log_level)
    # Celery leaves logging alone once this signal has a receiver.
    signals.setup_logging.connect(lambda **_details: None, weak=False)
    app = celery_app(settings)
    app.set_current()
    return app


def _name(role: str) -> str:
    return f"{role}-{os.getpid()}@{socket.gethostname()}"


def run_worker(settings: Settings, queues: Sequence[str], slots: int) -> int:
    app, name = _app(settings), _name("-".join(queues))
    heart = Heartbeat(open_service(settings), name, queues, slots)

    @cache
    def own_service() -> Service:
        """Made in each forked child, which must not use its parent's connections."""
        share_cores(slots)
        return connect(settings)

    @app.task(name=TASK)
    def take(turn_id: str) -> dict[str, int]:
        return take_turn(own_service(), turn_id)

    # A dead child's units are taken back at the next beat, without waiting for their lease.
    fallen: list[str] = []
    signals.task_failure.connect(lambda args, **_details: fallen.append(args[0]), weak=False)

    def beat_once() -> None:
        heart.beat(_held())
        while fallen:
            take_back(heart.service, units.c.lease == fallen.pop())

    # A thread, because Celery's own timer stands still while the broker is away.
    pulse = (beat_once, settings.heartbeat_seconds, threading.Event())
    thread = threading.Thread(target=repeat, args=pulse, daemon=True)
    signals.celeryd_after_setup.connect(lambda **_details: thread.start(), weak=False)
    worker = app.Worker(
        hostname=name,
        queues=list(queues),
        concurrency=slots,
        pool="prefork",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
    )
    worker.start()
    return int(worker.exitcode or 0)


def _held() -> Held:
    requests = [request for request in tuple(state.active_requests) if request.worker_pid]
    return {request.args[0]: partial(_kill, request.worker_pid) for request in requests}


def _kill(child: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(child, signal.SIGKILL)


def run_beat(settings: Settings) -> None:
    app, service = _app(settings), open_service(settings)
    heart = Heartbeat(service, _name("beat"))

    class LedgerScheduler(beat.Scheduler):
        """Celery's beat on the ledger's schedules. It acts on them itself, since a tick that went
        through the broker would wait behind long units, and be lost with it."""

        def setup_schedule(self) -> None:
            """The ledger holds them."""

        def tick(self) -> float:
            try_step(lambda: heart.beat({}))
            try_step(lambda: sweep(service))
            return settings.sweep_seconds

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    beat.Service(app, scheduler_cls=LedgerScheduler).start()


def run_flower(settings: Settings, host: str, port: int) -> None:
    given = settings.flower_password
    password = given.get_secret_value() if given else settings.password("flower")
    if not password:
        raise InputError(_("Flower needs ENTREVAL_FLOWER_PASSWORD, or ENTREVAL_SECRETS."))
    if "," in password:
        raise InputError(_("Flower's password may hold no comma."))
    # Not an argument, which every user of the machine could read.
    os.environ["FLOWER_BASIC_AUTH"] = f"entreval:{password}"
    options = [
        f"--address={host}",
        f"--port={port}",
        "--read_only=true",
        "--max_tasks=20000",
        "--purge_offline_workers=3600",
        "--tasks_columns=name,kwargs,state,result,received,runtime,worker",
    ]
    _app(settings).start(["flower", *options])
