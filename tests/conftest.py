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
