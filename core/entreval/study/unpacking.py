"""The files of a study, by name, from a folder, a zip or one workbook."""

import os
import tempfile
import time
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from shutil import copyfileobj

from entreval.errors import Place
from entreval.language import _
from entreval.study import limits
from entreval.tables import limits as file_limits
from entreval.tables.damage import refusing_damage
from entreval.tables.reading import SUFFIXES, check_file
from entreval.tables.text import decode

RETURNS_FOLDER = "returns"
_LITTER = ("Thumbs.db", "desktop.ini", "")
_UTF8_NAME = 0x800


def _is_litter(name: str) -> bool:
    """Lock files, what systems leave in folders, and a zip's entries for the folders themselves."""
    parts = name.split("/")
    return any(p.startswith((".", "~$", "__MACOSX")) for p in parts) or parts[-1] in _LITTER


def _wanted(name: str, nested: bool) -> bool:
    parts = PurePosixPath(name).parts
    if _is_litter(name):
        return False
    if len(parts) > 1 and parts[0].casefold() == RETURNS_FOLDER:
        return True  # whatever is no form there gets a notice
    suffix = PurePosixPath(name).suffix.lower()
    return (nested or len(parts) == 1) and (suffix in SUFFIXES or suffix == ".toml")


@contextmanager
def unpacked(path: Path, *, nested: bool = False) -> Iterator[dict[str, Path]]:
    """Of subfolders, only `returns` is looked into, unless all are `nested`."""
    place = Place(path.name if path.exists() else str(path))
    if path.is_dir():
        folders = [f for f in path.iterdir() if nested or f.name.casefold() == RETURNS_FOLDER]
        found = [*path.iterdir(), *(file for folder in folders for file in folder.rglob("*"))]
        names = {file.relative_to(path).as_posix(): file for file in sorted(found)}
        yield {
            name: file for name, file in names.items() if _wanted(name, nested) and file.is_file()
        }
        return
    check_file(path, place)
    if path.suffix.lower() != ".zip":
        yield {path.name: path}
        return
    with tempfile.TemporaryDirectory(prefix="entreval-") as folder:
        with refusing_damage(damaged_zip, place):
            files = _unzipped(path, Path(folder), nested)
        yield files


def damaged_zip(error: Exception) -> str:
    return _("The zip is damaged, or has a password: {reason}", reason=error)


def _unzipped(path: Path, folder: Path, nested: bool) -> dict[str, Path]:
    """The files, from below any folders that wrap them all. None lands under its own name."""
    place = Place(path.name)
    with zipfile.ZipFile(path) as archive:
        file_limits.check_archive(archive, file_limits.ZIP_BYTES, place)
        members = {n: m for n, m in _named(archive, place) if not _is_litter(n)}
        depth = max((name.count("/") for name in members), default=0)
        limits.check(depth, limits.ZIP_DEPTH, _("levels"), place)
        while _is_wrapped(members, nested):
            members = {n.partition("/")[2]: member for n, member in members.items() if "/" in n}
        files = {}
        for at, (name, member) in enumerate(sorted(members.items())):
            if _wanted(name, nested):
                files[name] = folder / f"{at}{PurePosixPath(name).suffix}"
                with archive.open(member) as packed, files[name].open("wb") as file:
                    copyfileobj(packed, file)
                saved = time.mktime((*member.date_time, 0, 0, -1))
                os.utime(files[name], (saved, saved))
        return files


def _is_wrapped(names: Collection[str], nested: bool) -> bool:
    """Whether one folder holds everything, but for a note or a document beside a study."""
    folders = {name.partition("/")[0].casefold() for name in names if "/" in name}
    loose = [name for name in names if "/" not in name]
    if loose and (nested or RETURNS_FOLDER in folders):
        return False
    read = [PurePosixPath(name).suffix.lower() for name in loose if _wanted(name, nested)]
    return len(folders) == 1 and read in ([], [".txt"])


def _named(archive: zipfile.ZipFile, place: Place) -> Iterator[tuple[str, zipfile.ZipInfo]]:
    """Windows zips names in the machine's own encoding, which `zipfile` reads as CP437."""
    members = archive.infolist()
    unmarked = [member for member in members if not member.flag_bits & _UTF8_NAME]
    names = decode("\n".join(m.filename for m in unmarked).encode("cp437"), place).split("\n")
    decoded = dict(zip(unmarked, names, strict=False))
    for member in members:
        yield decoded.get(member, member.filename).replace("\\", "/").removeprefix("./"), member
