"""The peers that are no dependencies of entreval's. Each is installed on first use, without root.

`python -m benchmarks.peers` installs them all.
"""

import asyncio
import hashlib
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import DATA
from scripts.fetch_programs import fetch

# LensKit needs PyTorch, and an older pandas than ours. myfm imports setuptools' pkg_resources.
RECOMMENDERS = (
    "implicit==0.7.3",
    "lenskit==2025.8.1",
    "myfm==0.4.0",
    "scikit-surprise==1.1.5",
    "setuptools==80.9.0",
    "torch==2.13.0",
)


def _installed(packages: tuple[str, ...], install: Callable[[Path], object]) -> Path:
    """The folder that `install` filled. Other packages, or other versions, get another folder."""
    folder = DATA / "peers" / hashlib.sha256(" ".join(packages).encode()).hexdigest()[:8]
    whole = folder / ".whole"
    if not whole.exists():
        print("Installing", *packages, file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        install(folder)
        whole.touch()
    return folder


def _environment(*packages: str, options: tuple[str, ...] = ()) -> Path:
    def install(folder: Path) -> None:
        subprocess.check_call([sys.executable, "-m", "venv", folder])
        subprocess.check_call([folder / "bin" / "pip", "install", "--quiet", *options, *packages])

    return _installed(packages, install)


def recommenders() -> Path:
    """The environment that holds the recommender's peers."""
    return _environment(*RECOMMENDERS)


def bkmeans() -> Path:
    """A folder for `sys.path`, so that bkmeans runs on the same scikit-learn as we do."""
    return next(_environment("bkmeans==1.3", options=("--no-deps",)).glob("lib/*/site-packages"))


def c50() -> Path:
    """An `Rscript` that has Quinlan's C5.0, from conda-forge."""
    folder = _installed(("r-c50",), lambda folder: asyncio.run(fetch(["r-c50"], folder)))
    return folder / "bin" / "Rscript"


def weka() -> Path:
    """Weka's jar, unpacked from Debian's package."""

    def install(folder: Path) -> None:
        subprocess.check_call(["apt-get", "download", "--quiet", "weka"], cwd=folder)
        subprocess.check_call(["dpkg", "--extract", next(folder.glob("*.deb")), folder])

    return _installed(("weka",), install) / "usr" / "share" / "java" / "weka.jar"


if __name__ == "__main__":
    print(recommenders(), bkmeans(), c50(), weka(), sep="\n")
