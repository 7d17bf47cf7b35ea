"""A snapshot: exactly what was scored, in one zip that evaluates to the same figures again.

It holds `snapshot.json` and NumPy arrays. Answers are bare scores, sorted within each institution,
so it identifies no student and no reviewer.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entreval.errors import InputError, Place, Problem
from entreval.hashes import file_hash
from entreval.language import _
from entreval.study.model import Answers, Figures, Roster, Study, Year
from entreval.study.scheme import Node, Scheme
from entreval.study.settings import Settings
from entreval.tables import limits
from entreval.weights.group import Comparisons, Ratings
from entreval.weights.panel import Panel

STUDY_FORMAT = 1
SNAPSHOT = "snapshot.zip"
_INDEX = "snapshot.json"
_DAMAGE = (KeyError, TypeError, ValueError, IndexError, MemoryError, zipfile.BadZipFile, zlib.error)


def is_snapshot(path: Path) -> bool:
    if path.suffix.lower() != ".zip" or not zipfile.is_zipfile(path):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return _INDEX in archive.namelist()
    except zipfile.BadZipFile:
        return False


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
    try:
        with zipfile.ZipFile(path) as archive:
            limits.check_archive(archive, limits.ZIP_BYTES, place)
            index = json.loads(archive.read(_INDEX))
            if index["format"] > STUDY_FORMAT:
                message = _("A newer entreval wrote this file. Upgrade to open it.")
                raise InputError(Problem(message, place))
            return _study(
                index,
                lambda name: np.load(io.BytesIO(archive.read(name))),
                {path.name: file_hash(path)},
            )
    except InputError:
        raise
    except _DAMAGE as error:
        message = _("The snapshot is damaged: {reason}", reason=repr(error))
        raise InputError(Problem(message, place)) from error


def _study(index: Any, array: Callable[[str], Any], hashes: dict[str, str]) -> Study:
    def arrays(names: dict[str, str]) -> dict[str, Any]:
        return {field: array(name) for field, name in names.items()}

    settings = Settings(**index["settings"])
    scheme = Scheme([Node(**node | {"place": Place(**node["place"])}) for node in index["scheme"]])
    branches = {
        scheme.index[code]: Ratings(a) if a.ndim == 2 else Comparisons(a, settings.random_index)
        for code, a in arrays(index["panel"]).items()
    }
    years = [
        Year(
            year["label"],
            Roster(**year["roster"]),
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
