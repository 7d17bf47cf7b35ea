"""An embedded server's workers: spawned processes, fed from queues in memory."""

import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import get_args

from filelock import FileLock, Timeout
from sqlalchemy import true

from entreval.errors import EntrevalError
from entreval.language import _
from entreval.threads import share_cores
from entreval_jobs.kind import Queue
from entreval_jobs.ledger.database import UNAVAILABLE
from entreval_jobs.ledger.schema import units
from entreval_jobs.runner.leases import Heartbeat, repeat, take_back
from entreval_jobs.runner.sweeping import resend, sweep
from entreval_jobs.runner.turns import Turn
from entreval_jobs.runner.working import take_turn
from entreval_jobs.service.context import Service
from entreval_jobs.service.store import Store
from entreval_services.logs import start_logging
from entreval_services.settings import Settings, connect, open_service

Turns = SimpleQueue[str | None]


@contextmanager
def embedded_service(settings: Settings) -> Iterator[Service]:
    """The service, with its workers and its clock running until the block ends."""
    with _sole_server(Store(settings.data)):
        queues: dict[str, Turns] = {name: SimpleQueue() for name in get_args(Queue)}
        service = replace(open_service(settings), publish=lambda t: queues[t.queue].put(t.id))
        # No other server can hold this folder, so every lease is a dead one's.
        take_back(service, true())
        resend(service, float("inf"))
        stopping = threading.Event()
        sizes = {"default": settings.workers, "spark": 1}
        slots = {
            name: [_Slot(settings, service, queues[name], size, stopping) for _at in range(size)]
            for name, size in sizes.items()
        }
        hearts = {
            name: Heartbeat(service, f"{name}@{socket.gethostname()}", [name], size)
            for name, size in sizes.items()
        }

        def beat() -> None:
            for name, heart in hearts.items():
                heart.beat({turn: slot.kill for slot in slots[name] if (turn := slot.turn)})

        every = [slot for group in slots.values() for slot in group]
        threads = [
            *(_started(slot.serve) for slot in every),
            _started(repeat, beat, settings.heartbeat_seconds, stopping),
            _started(repeat, lambda: sweep(service), settings.sweep_seconds, stopping),
        ]
        try:
            yield service
        finally:
            stopping.set()
            for slot in every:
                slot.stop()
            for thread in threads:
                thread.join()
            take_back(service, true(), blame=False)
            service.close()


@contextmanager
def _sole_server(store: Store) -> Iterator[None]:
    store.create()
    try:
        held = FileLock(store.root / "server.lock").acquire(blocking=False)
    except Timeout as error:
        message = _("Another server is using {folder}.", folder=store.root)
        raise EntrevalError(message) from error
    with held:
        yield


def _started(target: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, daemon=True)
    thread.start()
    return thread


class _Slot:
    """One process at a time, started when first needed and replaced when it dies."""

    def __init__(
        self,
        settings: Settings,
        service: Service,
        turns: Turns,
        sharers: int,
        stopping: threading.Event,
    ) -> None:
        self.settings, self.service, self.turns = settings, service, turns
        self.sharers, self.stopping = sharers, stopping
        self.turn: str | None = None
        self.process: multiprocessing.process.BaseProcess | None = None

    def serve(self) -> None:
        while not self.stopping.is_set() and (turn := self.turns.get()):
            self.turn = turn
            try:
                self._hand_over(turn)
            except (EOFError, OSError):
                self._bury()
                # If the ledger is away, the lease will run out by itself.
                with suppress(*UNAVAILABLE):
                    take_back(self.service, units.c.lease == turn, blame=not self.stopping.is_set())
            self.turn = None
        self._bury()

    def kill(self) -> None:
        if process := self.process:
            process.kill()

    def stop(self) -> None:
        self.turns.put(None)
        self.kill()

    def _hand_over(self, turn: str) -> None:
        if self.process is None or not self.process.is_alive():
            self._spawn()
        if self.stopping.is_set():
            return
        self.pipe.send_bytes(turn.encode())
        while self.pipe.poll(self.settings.unit_seconds):
            if (offered := self.pipe.recv()) is None:
                return
            self.service.publish(offered)
        raise TimeoutError

    def _spawn(self) -> None:
        self._bury()
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        process = context.Process(target=_work, args=(self.settings, theirs, self.sharers))
        with theirs:
            process.start()
        self.process = process

    def _bury(self) -> None:
        if process := self.process:
            process.kill()
            process.join()
            self.pipe.close()
            self.process = None


def _work(settings: Settings, pipe: "Connection[Turn | None, str]", sharers: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server to act on
    _started(_die_with_parent)
    share_cores(sharers)
    start_logging(settings.log_level)
    service = replace(connect(settings), publish=pipe.send)
    with suppress(EOFError):
        while True:
            take_turn(service, pipe.recv_bytes().decode())
            pipe.send(None)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
