"""Where numba keeps the kernels that it compiles."""

import atexit
import os
from pathlib import Path


def ensure_cache_folder() -> None:
    """numba caches beside the source, else under the user's home, and fails if it can do neither.

    Such a process, and its children, get a folder that lasts as long as it does. numba runs what
    it finds there, so the folder is a new and private one.
    """
    user = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~")  # noqa: PTH111 (never raises)
    usual = (Path(__file__).parent, user)
    if os.environ.get("NUMBA_CACHE_DIR") or any(os.access(folder, os.W_OK) for folder in usual):
        return
    import shutil
    import tempfile

    os.environ["NUMBA_CACHE_DIR"] = folder = tempfile.mkdtemp(prefix="entreval-kernels-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
