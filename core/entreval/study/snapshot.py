"""A snapshot: exactly what was scored, in one zip that evaluates to the same figures again.

It holds `snapshot.json` and NumPy arrays. Answers are bare scores, sorted within each institution,
so it identifies no student and no reviewer.
"""

import io
import json
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from entreval.errors import InputError, Place, Problem
from entreval.hashes import file_hash
from entreval.language import _
from entreval.study.limits import out_of_range
from entreval.study.model import Answers, Figures, Roster, Study, Year
from entreval.study.scheme import Node, Scheme
from entreval.study.settings import Settings
from entreval.study.unpacking import damaged_zip
from entreval.tables import limits
from entreval.tables.damage import refusing_damage
from entreval.weights.group import Comparisons, Ratings
from entreval.weights.panel import Panel

STUDY_FORMAT = 1
SNAPSHOT = "snapshot.zip"
_INDEX = "snapshot.json"
# NumPy reads an array's header as Python, and allocates whatever size it declares.
_DAMAGE = (
    LookupError,
    TypeError,
    AttributeError,
    SyntaxError,
    TokenError,
    MemoryError,
    OverflowError,
)


def is_snapshot(path: Path) -> bool:
    if path.suffix.lower() != ".zip" or not zipfile.is_zipfile(path):
        return False
    with refusing_damage(damaged_zip, Place(path.name)), zipfile.ZipFile(path) as archive:
        return _INDEX in archive.namelist()


def save_snapshot(study: Study, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:

        def put(name: str, content: bytes) -> str:
            # A ZipInfo has a fixed date, so equal studies give equal files.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
            return name

        def keep(array: NDArray[Any]) -> str:
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            return put(f"{len(archive.filelist)}.npy", buffer.getvalue())

        scheme, panel = study.scheme, study.panel
        nodes = [asdict(scheme.nodes[at]) for at in scheme.written]
        index = {
            "format": STUDY_FORMAT,
            "settings": study.settings.model_dump(mode="json"),
            "scheme": [{name: v for name, v in node.items() if v == v} for node in nodes],
            "origins": dict(zip(scheme.leaf_index, study.origins, strict=True)),
            "experts": panel.experts,
            "excluded": panel.excluded,
            "awaited": panel.awaited,
            "panel": {
                scheme.nodes[at].code: keep(a.ratings if isinstance(a, Ratings) else a.matrices)
                for at, a in panel.branches.items()
            },
            "years": [_year_index(year, scheme, keep) for year in study.years],
            "notices": [asdict(notice) for notice in study.notices],
        }
        put(_INDEX, json.dumps(index, ensure_ascii=False, allow_nan=False).encode())


def _year_index(year: Year, scheme: Scheme, keep: Callable[[NDArray[Any]], str]) -> dict[str, Any]:
    figures = year.figures
    return {
        "label": year.label,
        "roster": asdict(year.roster),
        "names": figures.names,
        "columns": [asdict(column) for column in figures.columns],
        "figures": {
            name: keep(getattr(figures, name))
            for name in ("values", "not_applicable", "percent", "cells")
        },
        "answers": [
            {
                "origin": answers.origin,
                "leaves": [scheme.leaves[leaf].code for leaf in answers.leaves],
                "place": asdict(answers.place),
                "arrays": {
                    name: keep(getattr(answers, name))
                    for name in ("scores", "starts", "not_applicable")
                },
            }
            for answers in year.answers
        ],
    }


def load_snapshot(path: Path) -> Study:
    place = Place(path.name)
    with refusing_damage(_damaged, place, *_DAMAGE), zipfile.ZipFile(path) as archive:
        limits.check_archive(archive, limits.ZIP_BYTES, place)
        index = json.loads(archive.read(_INDEX))
        if index["format"] > STUDY_FORMAT:
            message = _("A newer entreval wrote this file. Upgrade to open it.")
            raise InputError(Problem(message, place))
        study = _study(
            index,
            lambda name: np.load(io.BytesIO(archive.read(name))),
            {path.name: file_hash(path)},
        )
        if not all(_fits(study)):
            raise ValueError(_("its parts do not fit together"))
        return study


def _damaged(error: Exception) -> str:
    return _("The snapshot is damaged: {reason}", reason=repr(error))


def _fits(study: Study) -> Iterator[bool]:
    """Whether each array has the type and the shape that the index implies, and sound numbers."""

    def fit(array: NDArray[Any], kind: str, *shape: int) -> bool:
        sound = array.dtype.kind == kind and array.shape == shape
        return sound and (kind != "f" or not out_of_range(array).any())

    def between(array: NDArray[Any], low: float, high: float) -> bool:
        return not ((array < low) | (array > high)).any()

    yield len(study.years) > 0
    yield not any(out_of_range(node.numbers).any() for node in study.scheme.nodes)
    yield all(year.figures.names == study.years[0].figures.names for year in study.years)
    for branch, given in study.panel.branches.items():
        experts, size = len(study.panel.experts), len(study.scheme.tree.children[branch])
        if isinstance(given, Ratings):
            yield fit(given.ratings, "f", experts, size) and between(given.ratings, 1, 100)
            yield not np.isnan(given.ratings).all(axis=0).any()
        else:
            yield fit(given.matrices, "f", experts, size, size) and between(given.matrices, 0.1, 10)
    for year in study.years:
        count, figures = len(year.roster), year.figures
        shape = count, len(figures.names)
        yield count == len(year.roster.names) == len(year.roster.groups) > 0
        yield fit(figures.values, "f", *shape) and fit(figures.cells, "i", *shape, 2)
        yield fit(figures.not_applicable, "b", *shape) and fit(figures.percent, "b", *shape)
        yield bool((figures.cells[..., 0] < len(figures.columns)).all())
        for answers in year.answers:
            yield fit(answers.starts, "i", count + 1)
            yield bool((np.diff(answers.starts, prepend=0) >= 0).all())
            yield fit(answers.scores, "f", answers.starts[-1], len(answers.leaves))
            yield between(answers.scores, 0, 100)
            yield fit(answers.not_applicable, "b", count, len(answers.leaves))


def _study(index: Any, array: Callable[[str], Any], hashes: dict[str, str]) -> Study:
    def arrays(names: dict[str, str]) -> dict[str, Any]:
        return {field: array(name) for field, name in names.items()}

    settings = Settings(**index["settings"])
    scheme = Scheme(TypeAdapter(list[Node]).validate_python(index["scheme"]))
    branches = {
        scheme.index[code]: Ratings(a) if a.ndim == 2 else Comparisons(a, settings.random_index)
        for code, a in arrays(index["panel"]).items()
    }
    roster = TypeAdapter(Roster).validate_python
    years = [
        Year(
            year["label"],
            roster(year["roster"]),
            Figures(
                year["names"],
                columns=[Place(**column) for column in year["columns"]],
                **arrays(year["figures"]),
            ),
            [
                Answers(
                    answers["origin"],
                    [scheme.leaf_index[code] for code in answers["leaves"]],
                    place=Place(**answers["place"]),
                    **arrays(answers["arrays"]),
                )
                for answers in year["answers"]
            ],
        )
        for year in index["years"]
    ]
    return Study(
        settings,
        scheme,
        Panel(tuple(index["experts"]), branches, tuple(index["excluded"]), tuple(index["awaited"])),
        [index["origins"][leaf.code] for leaf in scheme.leaves],
        years,
        [Problem(notice["message"], Place(**notice["place"])) for notice in index["notices"]],
        hashes,
    )
