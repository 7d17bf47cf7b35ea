"""The data folder. A file in it counts once the ledger names it, and never changes after that.

```
incoming/TEMPORARY/NAME        an upload that is being checked
uploads/HASH/NAME              a data set's file, shared by all who sent the same one
runs/RUN/ATTEMPT/NAME          what one attempt at one unit wrote
editions/EDITION/NAME          a published edition
```
"""

import hashlib
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import IO

from filelock import BaseFileLock, FileLock

from entreval.language import _
from entreval.tables.limits import MEGABYTE
from entreval_jobs.service.refusals import Fault, TooLarge
from entreval_jobs.unit import file_stem

_KEPT = ("uploads", "runs", "editions")
# What Windows forbids in a name, and what would make the file a hidden one or a lock.
_UNFIT = re.compile(r'[<>:"/\\|?*]|^[.~ ]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.I)


@dataclass(frozen=True)
class Received:
    path: Path
    sha256: str
    size: int

    @property
    def location(self) -> str:
        """The name counts too: it picks the reader, and results quote it."""
        name = self.path.name
        return f"uploads/{self.sha256}-{hashlib.sha256(name.encode()).hexdigest()[:8]}/{name}"


def too_large(limit: int, name: str = "") -> TooLarge:
    message = _("An upload may hold at most {limit:,} MB.", limit=limit // MEGABYTE)
    return TooLarge(message, [Fault(name, field="file", message=message)])


def _stored_name(sent: str) -> str:
    """The sender's own name for the file, if every system can hold it."""
    path = PureWindowsPath(sent.encode(errors="replace").decode())
    suffix = path.suffix if path.suffix[1:].isalnum() and len(path.suffix) < 12 else ""
    stem = path.name.removesuffix(suffix)
    fit = 0 < len(stem.encode()) <= 200 and stem.isprintable() and not _UNFIT.search(stem)
    return (stem if fit else file_stem(stem)) + suffix


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.incoming = self.root / "incoming"
        self.marker = self.root / "installation"

    def create(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("incoming", *_KEPT):
            (self.root / name).mkdir(mode=0o700, exist_ok=True)

    def is_empty(self) -> bool:
        return not any(any((self.root / name).iterdir()) for name in _KEPT)

    def run_folder(self, run_id: str) -> Path:
        return self.root / "runs" / run_id

    def edition_folder(self, edition_id: str) -> Path:
        return self.root / "editions" / edition_id

    def removal_lock(self) -> BaseFileLock:
        """Whoever holds this decides whether files are removed: a backup holds it to keep them."""
        return FileLock(self.root / "removals.lock")

    @contextmanager
    def receiving(self, name: str, stream: IO[bytes], limit: int) -> Iterator[Received]:
        """Copy and hash `stream`. The copy is gone after the block, unless it is kept."""
        with tempfile.TemporaryDirectory(dir=self.incoming) as folder:
            path = Path(folder, _stored_name(name))
            digest, size = hashlib.sha256(), 0
            with path.open("wb") as file:
                while chunk := stream.read(MEGABYTE):
                    size += len(chunk)
                    if size > limit:
                        raise too_large(limit, path.name)
                    digest.update(chunk)
                    file.write(chunk)
            _sync(path)
            yield Received(path, digest.hexdigest(), size)

    @contextmanager
    def zipping(self, members: Iterable[tuple[str, IO[bytes]]]) -> Iterator[IO[bytes]]:
        """Its entries have no dates, so the same files give the same zip, and a cached job."""
        with tempfile.TemporaryFile(dir=self.incoming) as packed:
            with zipfile.ZipFile(packed, "w") as zipped:
                for name, stream in members:
                    with zipped.open(zipfile.ZipInfo(name), "w") as entry:
                        shutil.copyfileobj(stream, entry)
            packed.seek(0)
            yield packed

    def keep(self, received: Received) -> None:
        target = self.root / received.location
        if not target.exists():
            target.parent.mkdir(exist_ok=True)
            received.path.replace(target)
            self.make_durable([target])

    def make_durable(self, paths: Iterable[Path]) -> None:
        """Put files, and the folders that name them, on the disk before the ledger names them."""
        entries = {entry for path in paths for entry in (path, *path.parents)}
        for entry in entries:
            if entry.is_relative_to(self.root):
                _sync(entry)


def _sync(path: Path) -> None:
    if os.name == "nt" and path.is_dir():
        return  # Windows cannot open a folder, and journals its entries itself
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove_tree(folder: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)
