"""Listing a package's modules with their summaries, without paying to import them."""

from pathlib import Path
from types import ModuleType


def summaries(package: ModuleType) -> dict[str, str]:
    """Each public module or subpackage by name, with the first line of its docstring."""
    folder = Path(package.__path__[0])
    found = {path.stem: path for path in folder.glob("[a-z]*.py")}
    found |= {path.parent.name: path for path in folder.glob("[a-z]*/__init__.py")}
    return {name: _first_line(path) for name, path in sorted(found.items())}


def _first_line(path: Path) -> str:
    with path.open(encoding="utf-8") as file:
        return file.readline().strip().strip('"')
