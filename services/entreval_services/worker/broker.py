"""Celery on a Redis broker: its configuration, and sending turns through it."""

import logging
import time
from functools import cached_property

from celery import Celery
from kombu.exceptions import OperationalError
from redis import Redis, RedisError, backoff, retry

from entreval.errors import InputError
from entreval.language import _
from entreval_jobs.runner.turns import Turn
from entreval_services.settings import Settings

TASK = "entreval.take_turn"
log = logging.getLogger(__name__)

_PATIENCE = {"socket_connect_timeout": 2, "socket_timeout": 5}
_REST_SECONDS = 2.0


def celery_app(settings: Settings) -> Celery:
    if settings.broker_url is None:
        raise InputError(_("A cluster needs both ENTREVAL_BROKER_URL and ENTREVAL_DATABASE_URL."))
    app = Celery("entreval", broker=settings.redis_url(settings.broker_url), set_as_current=False)
    app.conf.update(
        task_default_queue="default",
        task_ignore_result=True,
        task_time_limit=settings.unit_seconds,
        task_publish_retry=False,
        # A busy worker must hold no message that an idle one could take.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        # Leases and attempt counts decide what runs again. Celery's own would loop on a unit
        # that kills its process.
        task_reject_on_worker_lost=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_prefetch_count_reduction=False,
        worker_send_task_events=True,
        worker_lost_wait=1,
        worker_proc_alive_timeout=60,
        worker_redirect_stdouts=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"visibility_timeout": int(settings.unit_seconds) + 3600},
    )
    return app


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._app = celery_app(settings)
        # A sender gives up at once, because the sweeper sends again what was not taken.
        self._app.conf.broker_transport_options |= {"max_retries": 0, **_PATIENCE}
        self._away_until = 0.0

    def publish(self, turn: Turn) -> None:
        if time.monotonic() < self._away_until:
            return
        label = f"{turn.institution or 'province'}, {turn.stage}, job {turn.run_id}"
        try:
            self._app.send_task(
                TASK,
                (turn.id,),
                queue=turn.queue,
                shadow=turn.kind,
                kwargsrepr=label,
                ignore_result=True,
            )
        except (OperationalError, RedisError, OSError) as error:
            self._away_until = time.monotonic() + _REST_SECONDS
            log.warning("The broker is away: %s", type(error).__name__, extra={"job": turn.run_id})

    def answers(self) -> bool:
        try:
            return bool(self._redis.ping())
        except RedisError:
            return False

    @cached_property
    def _redis(self) -> Redis:
        once = retry.Retry(backoff.NoBackoff(), 1)
        return Redis.from_url(self._app.conf.broker_url, retry=once, **_PATIENCE)
