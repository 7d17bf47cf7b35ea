"""Real servers for tests, embedded or cluster, and a client that speaks to either."""

import os
import secrets
import shutil
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from unittest import mock

import httpx

from entreval_jobs.service.access import OPERATOR
from entreval_jobs.service.tokens import NewToken, create_token
from entreval_services.settings import connect, load_settings
from scripts.cluster import CORE, Cluster
from tests.service.trace import until

ROOT = Path(__file__).parents[2]
QUICK = {
    "PYTHONPATH": str(ROOT),
    "ENTREVAL_KINDS": "tests.service.kinds",
    "ENTREVAL_WORKERS": "2",
    "ENTREVAL_LEASE_SECONDS": "6",
    "ENTREVAL_HEARTBEAT_SECONDS": "0.5",
    "ENTREVAL_SWEEP_SECONDS": "0.25",
    "ENTREVAL_RESEND_SECONDS": "2",
}
EMBEDDED = dict.fromkeys(("ENTREVAL_DATABASE_URL", "ENTREVAL_BROKER_URL", "ENTREVAL_CACHE_URL"), "")


class Api(httpx.Client):
    def __init__(self, url, token):
        headers = {"Authorization": f"Bearer {token}"}
        # Plain HTTP on loopback: loading certificates would only cost time.
        options = {"timeout": 120, "trust_env": False, "verify": False}
        super().__init__(base_url=f"{url}/api/v1", headers=headers, **options)
        self.token = token

    def send_file(self, content, name="marks.csv", **form):
        return self.post("/datasets", files={"file": (name, content)}, data=form)

    def upload(self, content=None, name="marks.csv", **form):
        """The id of a new data set: a path's, or by default a table like no other."""
        if isinstance(content, Path):
            content, name = content.read_bytes(), content.name
        content = content or f"student,mark\ns{secrets.token_hex(8)},1\n".encode()
        return expect(self.send_file(content, name, **form), 201)["id"]

    def submit(self, kind="squares", **params):
        params = {name: str(v) if name == "trace" else v for name, v in params.items()}
        return expect(self.post("/jobs", json={"kind": kind, "params": params}), 202)

    def job(self, job):
        return expect(self.get(f"/jobs/{job['id']}"))

    def wait(self, job, seconds=120):
        until(lambda: self.job(job)["status"] not in ("queued", "running"), seconds)
        return self.job(job)

    def result(self, job, seconds=120):
        ended = self.wait(job, seconds)
        assert ended["status"] in ("succeeded", "partial"), ended["failures"]
        return expect(self.get(f"/jobs/{job['id']}/result"))

    def items(self, path, **params):
        return expect(self.get(path, params=params))["items"]


def expect(response, status=200):
    assert response.status_code == status, response.text
    if status >= 400:
        assert response.headers["Content-Type"] == "application/problem+json"
    return response.json() if response.content else None


class Server(Cluster):
    """A cluster, or with `EMBEDDED` settings one `entreval serve`, under the name `api`."""

    def __init__(self, folder, environment):
        super().__init__(folder, environment)
        self._clients = []

    def __exit__(self, *_error):
        for client in self._clients:
            client.close()
        for name in reversed(list(self.processes)):
            if name == "postgres":
                self.stop(name)  # a killed one would leave its shared memory behind
            else:
                self.kill(name)

    @contextmanager
    def service(self):
        """The server's own ledger, folder, cache and broker, opened from the test."""
        with mock.patch.dict(os.environ, self.settings), closing(connect(load_settings())) as parts:
            yield parts

    def client(self, role="analyst", institution=None, **details):
        with self.service() as service:
            wanted = NewToken(role=role, institution=institution, **details)
            return self.client_with(create_token(service, OPERATOR, wanted).token)

    def client_with(self, token):
        self._clients.append(Api(self.url, token))
        return self._clients[-1]

    def university(self):
        """A university that no other test knows."""
        return self.client("university", f"大学-{secrets.token_hex(4)}")


@contextmanager
def running(names=CORE, **environment):
    """These processes, with short leases and the tests' kinds, in a folder of their own."""
    # Not under pytest's own folder, which PostgreSQL cannot enter when root runs the tests.
    folder = Path(tempfile.mkdtemp(prefix="entreval-"))
    folder.chmod(0o755)
    try:
        with Server(folder, QUICK | environment) as server:
            server.start(*names)
            yield server
    finally:
        with suppress(OSError):
            shutil.rmtree(folder)


def embedded(**environment):
    return running(["api"], **EMBEDDED, **environment)
