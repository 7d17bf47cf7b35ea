"""SHA-256 hashes of input files, by which a result names what it came from."""

import hashlib
from pathlib import Path


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hashes_of(path: Path) -> dict[str, str]:
    """The hash of a file, or of each file under a folder, by name."""
    if path.is_file():
        return {path.name: file_hash(path)}
    files = sorted(file for file in path.rglob("*") if file.is_file())
    return {file.relative_to(path).as_posix(): file_hash(file) for file in files}
