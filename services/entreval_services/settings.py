"""The service's settings. Each comes from the environment variable ENTREVAL_ and its name."""

from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy import URL, make_url

from entreval.errors import InputError
from entreval.language import Language, _
from entreval.threads import cores
from entreval.validation import reason_of
from entreval_jobs.ledger.database import Ledger, sqlite_url
from entreval_jobs.service.backup import LEDGER_FILE
from entreval_jobs.service.cache import Cache
from entreval_jobs.service.context import Limits, Service
from entreval_jobs.service.store import Store


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="ENTREVAL_", env_ignore_empty=True)

    data: Path = Path("entreval-data")
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    workers: int = Field(default_factory=cores, ge=1)
    http_threads: int = Field(default=8, ge=1)
    trusted_proxy: str | None = None
    language: Language = "en"
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    database_url: str | None = Field(default=None, pattern=r"^postgresql(\+psycopg)?://")
    broker_url: str | None = Field(default=None, pattern=r"^rediss?://")
    cache_url: str | None = Field(default=None, pattern=r"^rediss?://")
    secrets: Path | None = None
    flower_url: str | None = None
    flower_password: SecretStr | None = None

    def password(self, name: str) -> str | None:
        """A password from the folder that `entreval secrets` wrote, if one is set."""
        return (self.secrets / name).read_text(encoding="ascii").strip() if self.secrets else None

    def ledger_url(self) -> URL:
        if self.database_url is None:
            return sqlite_url(self.data.resolve() / LEDGER_FILE)
        url = make_url(self.database_url).set(drivername="postgresql+psycopg")
        return url if url.password else url.set(password=self.password("postgres"))

    def redis_url(self, url: str | None) -> str | None:
        if url is None or "@" in url or self.secrets is None:
            return url
        return url.replace("://", f"://:{self.password('redis')}@", 1)


def load_settings(**options: Any) -> Settings:
    """The environment's settings, under the command-line `options` that were given."""
    try:
        settings = Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        faults = (
            f"ENTREVAL_{str(one['loc'][0]).upper()}: {reason_of(one)}" for one in error.errors()
        )
        raise InputError(*faults) from None
    if settings.broker_url and not settings.database_url:
        raise InputError(_("A cluster needs both ENTREVAL_BROKER_URL and ENTREVAL_DATABASE_URL."))
    if 2 * settings.heartbeat_seconds > settings.lease_seconds:
        raise InputError(_("ENTREVAL_LEASE_SECONDS must span at least two heartbeats."))
    return settings


def connect(settings: Settings) -> Service:
    """The service, for this process. It connects to each part when it first needs it."""
    cache = Cache(settings.redis_url(settings.cache_url))
    service = Service(Ledger(settings.ledger_url()), Store(settings.data), settings, cache)
    if settings.broker_url is None:
        return service
    from entreval_services.worker.broker import Broker

    broker = Broker(settings)
    return replace(service, publish=broker.publish, broker_answers=broker.answers)


def open_service(settings: Settings) -> Service:
    """As `connect`, with the ledger created or upgraded and the data folder checked."""
    with ExitStack() as unready:
        service = unready.enter_context(closing(connect(settings)))
        service.prepare()
        unready.pop_all()
    return service
