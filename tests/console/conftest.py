"""A site of the test's own, and the tables of a small synthetic province."""

import pytest

from entreval.synthetic.province import write_example
from tests.console.sites import site_in


@pytest.fixture
def site(tmp_path):
    with site_in(tmp_path / "data") as site:
        yield site


@pytest.fixture(scope="session")
def small_province(tmp_path_factory):
    """A folder with data for every job, on SYN001 to SYN003."""
    folder = tmp_path_factory.mktemp("province")
    write_example(folder, institutions=3, students_each=40)
    return folder
