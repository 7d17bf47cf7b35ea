"""Where a study's tables are: in a folder, in a zip of one, or in a workbook."""

import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from entreval.errors import InputError, Place, Problem, Problems
from entreval.hashes import file_hash
from entreval.language import _
from entreval.study.settings import Settings, read_settings, settings_from_sheet
from entreval.study.unpacking import RETURNS_FOLDER, unpacked
from entreval.tables import workbooks
from entreval.tables.layout import find_table
from entreval.tables.reading import SUFFIXES, check_file, open_table
from entreval.tables.table import Table
from entreval.tables.text import key, suggestion

SETTINGS_FILE = "study.toml"
_NAMES = {
    "scheme": ("指标体系", "评价指标体系"),
    "indicators": ("indicator", "指标数据", "指标值", "填报数据"),
    "experts": ("expert", "专家", "专家判断", "专家打分"),
    "reviews": ("review", "评审", "专家评审"),
    "survey": ("surveys", "问卷", "问卷调查", "调查"),
    "topics": ("主题",),
    "factors": ("因素",),
    "ratings": ("课程评分",),
    "students": ("学生",),
    "courses": ("课程",),
    "settings": ("设置",),
}
_TABLE_OF = {key(name): table for table, others in _NAMES.items() for name in (table, *others)}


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
    """A study's tables by name. `hashes` records each file that was read.

    `forms` are kept outside the study, at the path that the user `named`. If that is one form,
    it is read whatever its extension.
    """

    def __init__(
        self,
        files: dict[str, Path],
        place: Place,
        forms: dict[str, Path],
        named: Path | None = None,
    ) -> None:
        self.files, self.place, self.forms, self.named = files, place, forms, named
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
        self.note_hash(entry)
        return table

    def note_hash(self, entry: Entry) -> None:
        if entry.name not in self.hashes:
            self.hashes[entry.name] = file_hash(entry.path)

    def returns(self) -> list[Entry]:
        """The filled forms, the oldest first: those in `returns/`, and then the further ones."""
        folder = RETURNS_FOLDER + "/"
        own = {
            name: path for name, path in self.files.items() if name.casefold().startswith(folder)
        }
        forms: list[Entry] = []
        for files in (own, self.forms):
            found = [Entry(name, path) for name, path in files.items()]
            forms += sorted(found, key=lambda form: (*_saved(form), form.name))
        return forms

    def check_strays(self, problems: Problems) -> None:
        """A table that is nearly named as one that the study lacks must not be passed over."""
        self._check_table_names(problems)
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

    def _check_table_names(self, problems: Problems) -> None:
        """A job's section may call a further table by a name of its own."""
        settings = self.settings
        jobs = (value for name, value in settings if isinstance(value, dict) and name != "tables")
        named = [*_NAMES, *(value for options in jobs for value in options.values())]
        for name in settings.tables:
            if name not in named:
                message = _("[tables] maps {name}, which is no table of a study.", name=name)
                hint = suggestion(_TABLE_OF.get(key(name), name), _NAMES)
                problems.add(message + hint, Place(SETTINGS_FILE))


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


@contextmanager
def open_source(path: Path, returns: Path | None = None) -> Iterator[Source]:
    """`returns` holds further filled forms, or is one. They count after the study's own."""
    with unpacked(path) as files, ExitStack() as opened:
        forms = opened.enter_context(unpacked(returns, nested=True)) if returns else {}
        if returns and returns.is_file() and not forms:
            message = _("This zip holds no form. If it is a workbook, end its name in .xlsx.")
            raise InputError(Problem(message, Place(returns.name)))
        yield Source(files, Place(path.resolve().name), forms, returns)


def is_study(path: Path) -> bool:
    """Whether `path` is meant as a study, sound or not, rather than as one table."""
    if path.is_dir() or path.suffix.lower() == ".zip":
        return True
    with open_source(path) as source:
        return any(e.sheet is not None and _table_of(e) == "scheme" for e in source.entries)
