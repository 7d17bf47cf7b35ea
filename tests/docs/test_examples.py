"""The manual's examples run as they are written.

A page's `sh` blocks run in order in an empty folder, and then its `python` blocks. What needs
another machine, or does not end, is shown in a `console` block.
"""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.service.servers import embedded

DOCS = Path(__file__).parents[2] / "docs"
PAGES = {page.relative_to(DOCS).as_posix(): page for page in sorted(DOCS.rglob("*.md"))}


def blocks(name, *languages):
    pattern = rf"^```(?:{'|'.join(languages)})\n(.*?)^```$"
    return re.findall(pattern, PAGES[name].read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def output_of(command, folder, environment):
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "sh", "python")])
def test_a_page_runs_and_prints_what_it_shows(name, tmp_path):
    script, program = ("\n".join(blocks(name, language)) for language in ("sh", "python"))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path}
    with ExitStack() as stack:
        if re.search(r"ENTREVAL_(URL|TOKEN)|entreval (submit|jobs)", script + program):
            server = stack.enter_context(embedded())
            (tmp_path / "entreval-data").symlink_to(server.data)
            token = server.client("admin").token
            environment |= {"ENTREVAL_URL": server.url, "ENTREVAL_TOKEN": token}
        # curl succeeds on a refusal unless it is told otherwise.
        strict = 'curl() { command curl --fail-with-body --no-progress-meter "$@"; }\nexec 2>&1\n'
        printed = output_of(
            ["bash", "-euo", "pipefail", "-c", strict + script], tmp_path, environment
        )
        printed += output_of([sys.executable, "-W", "error", "-c", program], tmp_path, environment)
    for shown in blocks(name, "output"):
        assert shown in printed
