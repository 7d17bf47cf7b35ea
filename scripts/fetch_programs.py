"""Fetch from conda-forge the servers that this machine lacks, into `.tools/programs`.

The tests and `make cluster` run real Redis, PostgreSQL and Java. This needs no root.
"""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import rattler

PREFIX = Path(__file__).resolve().parent.parent / ".tools" / "programs"
PACKAGES = {
    "redis-server": "redis-server",
    "initdb": "postgresql",
    "java": "openjdk 21.*",
    "docker-compose": "docker-compose",
}


async def fetch(packages: list[str], prefix: Path) -> None:
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=system)
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


def main() -> None:
    lacking = {name: package for name, package in PACKAGES.items() if not shutil.which(name)}
    if os.name == "nt":
        print("Redis has no Windows build, so the cluster's tests will be skipped.")
    elif not all((PREFIX / "bin" / name).exists() for name in lacking):
        print("Fetching", ", ".join(lacking.values()))
        asyncio.run(fetch(list(lacking.values()), PREFIX))


if __name__ == "__main__":
    main()
