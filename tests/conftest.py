"""What every test may use: the public data sets, and repeatable property tests."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# `make test` fetches the servers that the machine lacks into this folder.
os.environ["PATH"] += os.pathsep + str(ROOT / ".tools" / "programs" / "bin")


@pytest.fixture(scope="session")
def missing():
    """Skip a test for want of something that CI must have."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def shared(missing):
    """The folder of public data and reference results, beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        missing("the public data sets are not in ../shared")
    return folder


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """A small synthetic study. Copy it before changing it."""
    from entreval.synthetic.province import write_example

    folder = tmp_path_factory.mktemp("example") / "study"
    write_example(folder, institutions=8, students_each=60)
    return folder


@pytest.fixture
def run():
    """Run the command line in this process; the result has `exit_code`, `stdout` and `stderr`."""
    from click.testing import CliRunner

    from entreval_services.cli import cli

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke
