"""numba refuses to load a kernel that it has nowhere to cache."""

import os
import subprocess
import sys
from pathlib import Path

# Root may write anywhere, so the script is told which folders it may not.
SCRIPT = """
import os, sys
os.access = lambda path, mode: str(path) in sys.argv[1:]
import entreval
print(os.environ.get("NUMBA_CACHE_DIR", ""))
"""


def cache_folder(home, *writable):
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-c", SCRIPT, *writable]
    environment["XDG_CACHE_HOME"] = str(home)
    return subprocess.check_output(command, env=environment, text=True).strip()


def test_with_nowhere_to_write_kernels_go_in_a_folder_that_ends_with_the_process(tmp_path):
    folder = Path(cache_folder(tmp_path))
    assert folder.name.startswith("entreval-kernels-")
    assert not folder.exists()


def test_a_user_with_a_cache_of_their_own_keeps_it(tmp_path):
    assert cache_folder(tmp_path, str(tmp_path)) == ""
