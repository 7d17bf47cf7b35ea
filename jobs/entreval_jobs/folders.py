"""A folder of results on disk: reading it by name, and replacing one result by the next."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval_jobs.results import RESULT, read_result
from entreval_jobs.unit import SCRATCH

EDITION = "edition.json"


class FolderFiles(Mapping[str, Path]):
    """The files under a folder, by their relative names."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def __getitem__(self, name: str) -> Path:
        if not (self.root / name).is_file():
            raise KeyError(name)
        return self.root / name

    def __iter__(self) -> Iterator[str]:
        files = (path for path in self.root.rglob("*") if path.is_file())
        return iter(sorted(path.relative_to(self.root).as_posix() for path in files))

    def __len__(self) -> int:
        return sum(1 for _name in self)


def move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def refuse_editions(out: Path) -> None:
    if (out / EDITION).exists():
        message = _("This folder holds an edition, which never changes. Choose another.")
        raise InputError(Problem(message, Place(str(out))))


def install(files: Mapping[str, Path], out: Path) -> None:
    """Move a finished result into `out`, in place of the earlier one. Other files stay as they are.

    The earlier `result.json` says which files are entreval's to replace or remove.
    """
    refuse_editions(out)
    names = [name for name in files if not name.startswith(SCRATCH)]
    earlier: set[str] = set()
    with suppress(InputError):
        listed = read_result(out)["files"]
        earlier = {name for name in listed if (out / name).resolve().is_relative_to(out.resolve())}
    if taken := [name for name in names if name not in earlier and (out / name).exists()]:
        message = _(
            "The result would overwrite {names}, which no earlier result lists. "
            "Move them, or choose another folder.",
            names=", ".join(taken[:5]),
        )
        raise InputError(Problem(message, Place(str(out))))
    for name in earlier:
        # A file that is open in Excel fails here, while the earlier result is still whole.
        with suppress(FileNotFoundError):
            (out / name).open("r+b").close()
    for name in sorted(names, key=lambda name: name == RESULT):
        move(files[name], out / name)
    for name in earlier.difference(names):
        (out / name).unlink(missing_ok=True)
        for folder in Path(name).parents[:-1]:
            with suppress(OSError):
                (out / folder).rmdir()
