"""Where a study's tables are: in a folder, in a zip of one, or in a workbook."""

import os
import re
import tempfile
import time
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from shutil import copyfileobj

from entreval.errors import InputError, Place, Problem, Problems
from entreval.hashes import file_hash
from entreval.language import _
from entreval.study import limits
from entreval.study.settings import Settings, read_settings, settings_from_sheet
from entreval.tables import limits as file_limits
from entreval.tables import workbooks
from entreval.tables.layout import find_table
from entreval.tables.reading import SUFFIXES, check_file, open_table
from entreval.tables.table import Table
from entreval.tables.text import decode, key, suggestion

SETTINGS_FILE = "study.toml"
RETURNS_FOLDER = "returns"
_NAMES = {
    "scheme": ("指标体系", "评价指标体系"),
    "indicators": ("indicator", "指标数据", "指标值", "填报数据"),
    "experts": ("expert", "专家", "专家判断", "专家打分"),
    "reviews": ("review", "评审", "专家评审"),
    "survey": ("surveys", "问卷", "问卷调查", "调查"),
    "topics": ("主题",),
    "ratings": ("课程评分",),
    "students": ("学生",),
    "courses": ("课程",),
    "settings": ("设置",),
}
_TABLE_OF = {key(name): table for table, others in _NAMES.items() for name in (table, *others)}
_UTF8_NAME = 0x800


@dataclass(frozen=True)
class Entry:
    """A file, or one sheet of a workbook. `name` is the file's name within the study."""

    name: str
    path: Path
    sheet: str | None = None

    @property
    def title(self) -> str:
        return PurePosixPath(self.name).name.partition(".")[0] if self.sheet is None else self.sheet

    @property
    def place(self) -> Place:
        return Place(self.name, self.sheet or "")


class Source:
    """A study's tables by name. `hashes` records each file that was read."""

    def __init__(self, files: dict[str, Path], place: Place) -> None:
        self.files, self.place = files, place
        self.hashes: dict[str, str] = {}
        self._books: dict[str, workbooks.Workbook] = {}

    def _book(self, name: str) -> workbooks.Workbook:
        if name not in self._books:
            check_file(self.files[name], Place(name))
            self._books[name] = workbooks.Workbook(self.files[name], name)
        return self._books[name]

    @cached_property
    def entries(self) -> list[Entry]:
        """The files. A workbook whose sheets are named after tables stands for those sheets."""
        entries = []
        for name, path in self.files.items():
            if "/" in name or PurePosixPath(name).suffix.lower() not in SUFFIXES:
                continue
            entry, sheets = Entry(name, path), []
            if workbooks.is_workbook(path) and (len(self.files) == 1 or not _table_of(entry)):
                with suppress(*(() if len(self.files) == 1 else (InputError,))):
                    sheets = [Entry(name, path, sheet) for sheet in self._book(name).sheets]
            entries += sheets if any(map(_table_of, sheets)) else [entry]
        return entries

    @cached_property
    def settings(self) -> Settings:
        for name, path in self.files.items():
            if name.casefold() in (SETTINGS_FILE, SETTINGS_FILE + ".txt"):
                self.hashes[name] = file_hash(path)
                return read_settings(path, Place(name))
        sheet = self._only("settings", [e for e in self.entries if _table_of(e) == "settings"])
        return settings_from_sheet(self.read(sheet, ("setting", "value"))) if sheet else Settings()

    def entry(self, table: str) -> Entry | None:
        """Where the table of this name is, if the study has it."""
        if (mapped := self.settings.tables.get(table)) is None:
            return self._only(table, [e for e in self.entries if _table_of(e) == table])
        found = [e for e in self.entries if key(mapped) in (key(e.name), key(e.title))]
        if not found:
            message = _("[tables] names {name}, which is not in the study.", name=mapped)
            titles = (entry.sheet or entry.name for entry in self.entries)
            raise InputError(Problem(message + suggestion(mapped, titles), Place(SETTINGS_FILE)))
        return self._only(table, found)

    def _only(self, table: str, found: list[Entry]) -> Entry | None:
        if len(found) > 1:
            places = "; ".join(str(entry.place) for entry in found)
            message = _(
                "The table {table} is there twice: {places}. Keep one.", table=table, places=places
            )
            raise InputError(Problem(message, self.place))
        return found[0] if found else None

    def read(self, entry: Entry, expect: Collection[str] = ()) -> Table:
        if entry.sheet is None:
            table = open_table(entry.path, expect=expect, name=entry.name)
        else:
            table = find_table(self._book(entry.name).page(entry.sheet), expect)
        if entry.name not in self.hashes:
            self.hashes[entry.name] = file_hash(entry.path)
        return table

    def returns(self) -> list[Entry]:
        """The filled forms in `returns/` and its subfolders, in the order that they were saved."""
        forms = [
            Entry(name, path)
            for name, path in self.files.items()
            if name.casefold().startswith(RETURNS_FOLDER + "/")
            and PurePosixPath(name).suffix.lower() in SUFFIXES
        ]
        return sorted(forms, key=lambda form: (*_saved(form), form.name))

    def check_strays(self, problems: Problems) -> None:
        """A table that is nearly named as one that the study lacks must not be passed over."""
        used = {self.entry(table) for table in _NAMES if table != "settings"}
        for entry in self.entries:
            if entry in used or _table_of(entry) == "settings":
                continue
            words = re.findall(r"[a-zA-Z]+|[\u4e00-\u9fff]+", entry.title)
            near = next((_TABLE_OF[key(w)] for w in words if key(w) in _TABLE_OF), None)
            if near in ("experts", "reviews", "survey") and self.entry(near) is None:
                message = _(
                    "This looks like the table {table}. Rename it so, name it under [tables], or "
                    "move it out of the study.",
                    table=near,
                )
                problems.add(message, entry.place)
            elif near:
                problems.notice(
                    _("This is not the table {table}, and was not read.", table=near), entry.place
                )


def _table_of(entry: Entry) -> str | None:
    """`scheme.csv`, and `scheme.csv.txt` as Notepad saves it; not `scheme.old.csv`."""
    suffixes = PurePosixPath(entry.name).suffixes if entry.sheet is None else []
    return _TABLE_OF.get(key(entry.title)) if {s.lower() for s in suffixes} <= SUFFIXES else None


def _saved(form: Entry) -> tuple[float, float]:
    """A workbook records when it was saved, which copying the file does not change."""
    on_disk = form.path.stat().st_mtime
    with suppress(InputError):
        if workbooks.is_workbook(form.path) and (saved := workbooks.Workbook(form.path).saved):
            return saved.timestamp(), on_disk
    return on_disk, on_disk


def _wanted(name: str) -> bool:
    """Whether a file may be part of a study, and is no lock file or system litter."""
    parts = PurePosixPath(name).parts
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in parts)
    return not hidden and PurePosixPath(name).suffix.lower() in {*SUFFIXES, ".toml"}


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    place = Place(path.resolve().name)
    if path.is_dir():
        folders = [f for f in path.iterdir() if f.name.casefold() == RETURNS_FOLDER]
        found = [*path.iterdir(), *(file for folder in folders for file in folder.rglob("*"))]
        names = {file.relative_to(path).as_posix(): file for file in sorted(found)}
        yield Source({n: file for n, file in names.items() if _wanted(n) and file.is_file()}, place)
        return
    check_file(path, Place(str(path)) if not path.exists() else place)
    if path.suffix.lower() != ".zip":
        yield Source({path.name: path}, place)
        return
    with tempfile.TemporaryDirectory(prefix="entreval-") as folder:
        try:
            files = _unzipped(path, Path(folder), place)
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            RuntimeError,
            NotImplementedError,
        ) as error:
            message = _("The zip is damaged, or has a password: {reason}", reason=error)
            raise InputError(Problem(message, place)) from error
        yield Source(files, place)


def _unzipped(path: Path, folder: Path, place: Place) -> dict[str, Path]:
    """The files, from below any folders that wrap them all. None lands under its own name."""
    with zipfile.ZipFile(path) as archive:
        file_limits.check_archive(archive, file_limits.ZIP_BYTES, place)
        members = {n: m for n, m in _named(archive, place) if _wanted(n) and not m.is_dir()}
        limits.check(
            max((n.count("/") for n in members), default=0), limits.ZIP_DEPTH, _("levels"), place
        )
        while len({n.partition("/")[0] for n in members}) == 1 and all("/" in n for n in members):
            members = {name.partition("/")[2]: member for name, member in members.items()}
        files = {}
        for at, (name, member) in enumerate(sorted(members.items())):
            if "/" not in name or name.casefold().startswith(RETURNS_FOLDER + "/"):
                files[name] = folder / f"{at}{PurePosixPath(name).suffix}"
                with archive.open(member) as packed, files[name].open("wb") as unpacked:
                    copyfileobj(packed, unpacked)
                saved = time.mktime((*member.date_time, 0, 0, -1))
                os.utime(files[name], (saved, saved))
        return files


def _named(archive: zipfile.ZipFile, place: Place) -> Iterator[tuple[str, zipfile.ZipInfo]]:
    """Windows zips names in the machine's own encoding, which `zipfile` reads as CP437."""
    members = archive.infolist()
    unmarked = [member for member in members if not member.flag_bits & _UTF8_NAME]
    names = decode("\n".join(m.filename for m in unmarked).encode("cp437"), place).split("\n")
    decoded = dict(zip(unmarked, names, strict=False))
    for member in members:
        yield decoded.get(member, member.filename).replace("\\", "/").removeprefix("./"), member


def is_study(path: Path) -> bool:
    """Whether `path` is meant as a study, sound or not, rather than as one table."""
    if path.is_dir() or path.suffix.lower() == ".zip":
        return True
    with open_source(path) as source:
        return any(e.sheet is not None and _table_of(e) == "scheme" for e in source.entries)
