"""The processes of docker-compose.yml on this machine, without Docker.

`make cluster`, the tests and the benchmarks all start their clusters from here.
"""

import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from importlib.util import find_spec
from json import JSONDecodeError
from pathlib import Path
from typing import Any, Self

import httpx
import psycopg
import redis

from entreval_services.passwords import write_passwords

HOST = "127.0.0.1"
CORE = ("postgres", "broker", "cache", "api", "worker", "beat")
SPARK = ("spark-master", "spark-worker", "spark-queue")
PORTS = ("postgres", "broker", "cache", "api", "flower", "spark-master", "spark-ui", "spark-worker")

COMMANDS = {
    "broker": "redis-server {secrets}/redis.conf --appendonly yes --maxmemory-policy noeviction",
    "cache": "redis-server {secrets}/redis.conf --save '' --maxmemory 256mb"
    " --maxmemory-policy allkeys-lru",
    "api": "entreval serve",
    "worker": "entreval worker",
    "beat": "entreval beat",
    "flower": "entreval flower",
    "spark-queue": "entreval worker --queue spark",
    "spark-master": "spark-class org.apache.spark.deploy.master.Master",
    "spark-worker": "spark-class org.apache.spark.deploy.worker.Worker {spark_master}",
}
"""A test holds docker-compose.yml to these. Only addresses and folders are added here."""


def is_free(port: int) -> bool:
    with suppress(OSError), socket.create_server((HOST, port)):
        return True
    return False


def free_ports(count: int) -> list[int]:
    """Below the range that the system hands to clients, so a stopped server's port stays free."""
    ports: list[int] = []
    while len(ports) < count:
        port = 20000 + int.from_bytes(os.urandom(2)) % 12000
        if port not in ports and is_free(port):
            ports.append(port)
    return ports


def lacking(names: Iterable[str]) -> list[str]:
    """The programs that these processes need, and this machine lacks."""
    needs = {"postgres": "initdb", "broker": "redis-server", "spark-master": "java"}
    return [needs[name] for name in names if name in needs and not shutil.which(needs[name])]


class Cluster:
    """Processes by name. A name such as `worker:2` starts one more of the same."""

    def __init__(
        self, folder: Path, environment: Mapping[str, str] = {}, ports: Mapping[str, int] = {}
    ) -> None:
        self.folder = folder.resolve()
        self.data, self.secrets = self.folder / "data", self.folder / "secrets"
        self.ports = dict(zip(PORTS, free_ports(len(PORTS)), strict=True)) | dict(ports)
        self.url = f"http://{HOST}:{self.ports['api']}"
        self.flower_url = f"http://{HOST}:{self.ports['flower']}"
        self.spark_master = f"spark://{HOST}:{self.ports['spark-master']}"
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        (self.folder / "logs").mkdir(parents=True, exist_ok=True)
        (self.folder / ".gitignore").write_text("*\n")
        write_passwords(self.secrets)
        database = f"postgresql://entreval@{HOST}:{self.ports['postgres']}/postgres"
        self.settings = {
            "ENTREVAL_DATA": str(self.data),
            "ENTREVAL_SECRETS": str(self.secrets),
            "ENTREVAL_PORT": str(self.ports["api"]),
            "ENTREVAL_DATABASE_URL": database,
            "ENTREVAL_BROKER_URL": f"redis://{HOST}:{self.ports['broker']}",
            "ENTREVAL_CACHE_URL": f"redis://{HOST}:{self.ports['cache']}",
            "ENTREVAL_FLOWER_URL": self.flower_url,
            **environment,
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        for name in reversed(list(self.processes)):
            self.stop(name)

    def start(self, *names: str) -> None:
        """Start the processes, the stores first, and wait until each is ready."""
        if "spark-master" in names:
            self._use_spark()
        stores = [name for name in names if name in ("postgres", "broker", "cache", "spark-master")]
        for group in (stores, [name for name in names if name not in stores]):
            for name in group:
                self._launch(name)
            for name in group:
                self._await(name)

    def stop(self, name: str, patience: float = 20) -> None:
        """Ask the process to end, and kill what is left of it after `patience` seconds."""
        process = self.processes[name]
        process.send_signal(signal.SIGINT if name == "postgres" else signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(patience)
        self.kill(name)

    def kill(self, name: str) -> None:
        """`kill -9` the process and its children."""
        process = self.processes.pop(name)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def entreval(self, *arguments: str) -> str:
        """Run a command with the cluster's settings, and return what it prints."""
        command = [sys.executable, "-m", "entreval_services", *arguments]
        return subprocess.check_output(command, env=self.environment(), text=True).strip()

    def environment(self) -> dict[str, str]:
        return {**os.environ, **self.settings}

    def password(self, name: str) -> str:
        return (self.secrets / name).read_text().strip()

    def redis(self, name: str) -> redis.Redis:
        return redis.Redis(HOST, self.ports[name], password=self.password("redis"), retry=None)

    def log(self, name: str) -> Path:
        return self.folder / "logs" / f"{name.replace(':', '-')}.log"

    def _use_spark(self) -> None:
        spec = find_spec("pyspark")
        if spec is None or spec.origin is None:
            raise RuntimeError("Spark needs the package's `spark` extra.")
        self.settings |= {
            "ENTREVAL_SPARK_MASTER": self.spark_master,
            "SPARK_HOME": str(Path(spec.origin).parent),
            "SPARK_CONF_DIR": str(self.secrets),
            "SPARK_LOCAL_IP": HOST,
            "SPARK_WORKER_DIR": str(self.folder / "spark"),
            "PYSPARK_PYTHON": sys.executable,
        }

    def _command(self, role: str) -> list[str]:
        ports = self.ports
        values = {"secrets": self.secrets, "spark_master": self.spark_master}
        program, *words = (word.format(**values) for word in shlex.split(COMMANDS[role]))
        if program == "redis-server":
            (self.folder / role).mkdir(mode=0o700, exist_ok=True)
            place = ["--bind", HOST, "--port", str(ports[role]), "--dir", str(self.folder / role)]
            return [program, *words, *place]
        if program == "spark-class":
            own = ["--port", str(ports[role])] if role == "spark-master" else []
            page = ports["spark-ui" if own else role]
            script = f"{self.settings['SPARK_HOME']}/bin/{program}"
            return [script, words[0], "--host", HOST, *own, "--webui-port", str(page), *words[1:]]
        place = ["--port", str(ports[role])] if role == "flower" else []
        return [sys.executable, "-m", "entreval_services", *words, *place]

    def _postgres(self) -> tuple[list[str], dict[str, Any]]:
        folder, programs = self.folder / "postgres", Path(shutil.which("initdb") or "").resolve()
        folder.mkdir(mode=0o700, exist_ok=True)
        how: dict[str, Any] = {"cwd": "/"}
        if os.getuid() == 0:
            # PostgreSQL refuses to run as root.
            shutil.chown(folder, "nobody")
            how["user"] = "nobody"
        if not (folder / "data" / "PG_VERSION").exists():
            password = shutil.copy(self.secrets / "postgres", folder / "password")
            shutil.chown(password, folder.stat().st_uid)
            options = ["-U", "entreval", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale"]
            create = [str(programs), *options, f"--pwfile={password}", str(folder / "data")]
            subprocess.run(create, check=True, stdout=subprocess.DEVNULL, **how)
            Path(password).unlink()
        place = ["-h", HOST, "-p", str(self.ports["postgres"]), "-k", ""]
        return [str(programs.with_name("postgres")), "-D", str(folder / "data"), *place], how

    def _launch(self, name: str) -> None:
        role = name.partition(":")[0]
        command, how = self._postgres() if role == "postgres" else (self._command(role), {})
        with self.log(name).open("ab") as log:
            self.processes[name] = subprocess.Popen(
                command,
                env=self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **how,
            )

    def _query(self, query: str, *values: object) -> bool:
        url, password = self.settings["ENTREVAL_DATABASE_URL"], self.password("postgres")
        with psycopg.connect(url, password=password, connect_timeout=5) as db:
            return db.execute(query.encode(), values).fetchone() is not None

    def _is_ready(self, name: str) -> bool:
        def get(url: str) -> httpx.Response:
            return httpx.get(url, trust_env=False, verify=False).raise_for_status()

        def reported() -> bool:
            pattern = f"%-{self.processes[name].pid}@%"
            return self._query("SELECT 1 FROM workers WHERE name LIKE %s", pattern)

        def pings() -> bool:
            with self.redis(name) as client:
                return bool(client.ping())

        spark = f"http://{HOST}:{self.ports['spark-ui']}/json/"
        checks: dict[str, Callable[[], object]] = {
            "postgres": lambda: self._query("SELECT 1"),
            "broker": pings,
            "cache": pings,
            "api": lambda: get(f"{self.url}/readyz"),
            "flower": lambda: get(f"{self.flower_url}/healthcheck"),
            "spark-master": lambda: get(spark).json()["status"] == "ALIVE",
            "spark-worker": lambda: get(spark).json()["aliveworkers"],
        }
        try:
            return bool(checks.get(name.partition(":")[0], reported)())
        except (httpx.HTTPError, psycopg.Error, redis.RedisError, JSONDecodeError):
            # While Spark starts, it answers with a page that says so.
            return False

    def _await(self, name: str) -> None:
        deadline = time.monotonic() + 180
        while not self._is_ready(name):
            if self.processes[name].poll() is not None or time.monotonic() > deadline:
                said = self.log(name).read_text(errors="replace")[-3000:]
                raise RuntimeError(f"{name} did not start:\n{said}")
            time.sleep(0.1)
