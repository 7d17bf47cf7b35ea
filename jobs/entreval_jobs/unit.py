"""A unit of work: what it may read, where it writes, and what it leaves behind."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

SCRATCH = "scratch/"
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Task:
    """Names one unit of a stage, and the university that it works for, if any."""

    key: str = ""
    institution: str | None = None


@dataclass(frozen=True)
class Outcome:
    """What a unit left in its folder, and whom it set aside, with the reasons.

    `files` maps each name to its owner: a university, or None for the province.
    Names under `scratch/` are for later stages alone, and are no part of the result.
    """

    files: dict[str, str | None] = field(default_factory=dict)
    set_aside: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Workspace:
    """What the earlier stages of a job left: files by name, and universities set aside."""

    files: Mapping[str, Path]
    asides: Mapping[str, str]
    prefix: str = ""
    """The subfolder that names are relative to, when one kind runs another's stages."""

    def has(self, name: str) -> bool:
        return SCRATCH + self.prefix + name in self.files or self.prefix + name in self.files

    def earlier(self, name: str) -> Path:
        """An earlier stage's scratch or output file. Its path ends in `name`; never change it."""
        return self.files.get(SCRATCH + self.prefix + name) or self.files[self.prefix + name]

    def earlier_json(self, name: str) -> Any:
        return json.loads(self.earlier(name).read_text(encoding="utf-8"))


@dataclass(frozen=True, kw_only=True)
class Unit(Workspace):
    """One run of a task. It must be pure: the same inputs and `seed` give the same files."""

    task: Task
    job_seed: int
    folder: Path
    outcome: Outcome = field(default_factory=Outcome)

    @property
    def key(self) -> str:
        return self.task.key

    @property
    def seed(self) -> int:
        """A seed of this task's own, which no other task's presence or order changes."""
        digest = hashlib.sha256(f"{self.job_seed}/{self.key}".encode()).digest()
        return int.from_bytes(digest[:4], "big")

    def output(self, name: str, owner: str | None = None) -> Path:
        """Where to write a file of the result. A university may read only the files it owns."""
        return self._claim(self.prefix + name, owner)

    def scratch(self, name: str) -> Path:
        """Where to write a file for later stages."""
        return self._claim(SCRATCH + self.prefix + name, None)

    def set_aside(self, institution: str, reason: str) -> None:
        """Leave a university out of this job, which will end `partial`."""
        self.outcome.set_aside[institution] = reason

    def _claim(self, name: str, owner: str | None) -> Path:
        if name.startswith("/") or "\\" in name or ".." in PurePosixPath(name).parts:
            raise ValueError(f"{name!r} would leave the job's folder")
        self.outcome.files[name] = owner
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def file_stem(text: str) -> str:
    """A file name for a user's text, safe on every system and different for different texts."""
    stem = re.sub(r"[^\w\-.() （）]|^[. \-]|[. ]$", "_", text)
    if stem == text and 0 < len(stem.encode()) <= 120 and not _RESERVED.match(stem):
        return stem
    return f"_{stem[:36]}~{hashlib.sha256(text.encode()).hexdigest()[:10]}"
