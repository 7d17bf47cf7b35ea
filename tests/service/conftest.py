"""One embedded server and one cluster, shared by the tests that leave them as they found them."""

from contextlib import closing

import pytest

from entreval_services.settings import load_settings, open_service
from scripts.cluster import CORE, lacking
from tests.service.servers import embedded, running
from tests.service.trace import Trace


@pytest.fixture(scope="session")
def cluster_programs(missing):
    if absent := lacking(CORE):
        missing(f"{' and '.join(absent)} not found: run `make programs`")


@pytest.fixture(scope="package")
def cluster(cluster_programs):
    with running([*CORE, "flower", "spark-queue"], ENTREVAL_UPLOAD_MEGABYTES="4") as server:
        yield server


@pytest.fixture(scope="package")
def single():
    with embedded(ENTREVAL_UPLOAD_MEGABYTES="4") as server:
        yield server


@pytest.fixture(params=["single", pytest.param("cluster", marks=pytest.mark.cluster)])
def server(request):
    """The contract: whatever uses this holds for both."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def api(server):
    return server.client()


@pytest.fixture
def service(tmp_path, monkeypatch):
    """A ledger and a data folder, with no process but the test's."""
    monkeypatch.setenv("ENTREVAL_KINDS", "tests.service.kinds")
    with closing(open_service(load_settings(data=tmp_path))) as service:
        yield service


@pytest.fixture
def trace(tmp_path):
    trace = Trace(tmp_path / "trace")
    yield trace
    # A test that fails must not leave the shared workers stuck.
    trace.clear(*(path.name for path in trace.folder.glob("hold*")))
