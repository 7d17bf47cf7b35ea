"""Redis in front of the data folder. Losing it costs time, and nothing else."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

Answer = TypeVar("Answer")
log = logging.getLogger(__name__)

LARGEST_ENTRY = 4 * 2**20
_KEPT_SECONDS = 24 * 3600
_PATIENCE_SECONDS = 0.5
_REST_SECONDS = 5.0


class CacheAway(Exception):
    """Redis did not answer, now or a moment ago."""


class Cache:
    """One Redis hash for each run, so that one command forgets all that came from it.

    With no `url`, as in an embedded server, it holds nothing.
    """

    def __init__(self, url: str | None = None) -> None:
        self._redis: Any = None
        self._away_until = 0.0
        if url:
            from redis import Redis, backoff, retry

            self._redis = Redis.from_url(
                url,
                socket_timeout=_PATIENCE_SECONDS,
                socket_connect_timeout=_PATIENCE_SECONDS,
                retry=retry.Retry(backoff.NoBackoff(), 1),
            )

    def through(self, run_id: str, key: str, build: Callable[[], bytes]) -> bytes:
        """The entry, from Redis if it is there, and otherwise from `build`."""
        if self._redis is None:
            return build()
        name, field = f"run:{run_id}", key.encode(errors="backslashreplace")
        with suppress(CacheAway):
            if (found := self._ask(lambda: self._redis.hget(name, field))) is not None:
                return cast(bytes, found)
        content = build()
        if len(content) <= LARGEST_ENTRY:
            steps = self._redis.pipeline().hset(name, field, content).expire(name, _KEPT_SECONDS)
            with suppress(CacheAway):
                self._ask(steps.execute)
        return content

    def forget(self, run_id: str) -> None:
        """Raises `CacheAway` if it must be tried again."""
        if self._redis is not None:
            self._ask(lambda: self._redis.unlink(f"run:{run_id}"))

    def answers(self) -> bool | None:
        """Whether Redis is there; None if none is set."""
        try:
            return None if self._redis is None else bool(self._ask(self._redis.ping))
        except CacheAway:
            return False

    def close(self) -> None:
        if self._redis is not None:
            self._redis.close()

    def _ask(self, command: Callable[[], Answer]) -> Answer:
        from redis import RedisError

        if time.monotonic() < self._away_until:
            raise CacheAway
        try:
            return command()
        except RedisError as error:
            # Without a rest, every request would wait for its own timeout.
            self._away_until = time.monotonic() + _REST_SECONDS
            log.warning("The cache is away: %s", type(error).__name__)
            raise CacheAway from error
