"""Saved models: a JSON description beside an `.npz` of arrays. Nothing is ever unpickled."""

import hashlib
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entreval.errors import InputError, Place, Problem
from entreval.language import _

MODEL_FORMAT = 2


def save_model(
    path: Path, method: str, description: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    """Write `path` and its arrays: `NAME.npz` for `NAME.json`, else `PATH.arrays.npz`."""
    content = {
        "format": MODEL_FORMAT,
        "method": method,
        "arrays": _digest(arrays),
        "model": description,
    }
    path.write_text(json.dumps(content, ensure_ascii=False, indent=1), encoding="utf-8")
    np.savez(_arrays_path(path), allow_pickle=False, **arrays)


def load_model(path: Path, method: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The description and the arrays that `save_model` wrote for `method`."""
    place = Place(path.name)
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        newer, found, model = content["format"] > MODEL_FORMAT, content["method"], content["model"]
        first = content["format"] == 1
        if not newer:
            beside = path.with_suffix(".npz") if first else _arrays_path(path)
            with beside.open("rb") as file, np.load(file) as stored:
                arrays = dict(stored)
            if not first and content["arrays"] != _digest(arrays):
                raise ValueError(_("its two files do not belong together"))
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise damaged_model(path, error) from error
    if newer:
        raise InputError(Problem(_("A newer entreval wrote this file. Upgrade to open it."), place))
    if found != method:
        message = _("This is a {found} model, not a {method} model.", found=found, method=method)
        raise InputError(Problem(message, place))
    return model, arrays


def damaged_model(path: Path, error: Exception) -> InputError:
    message = _("This is not a whole saved model: {reason}", reason=error)
    return InputError(Problem(message, Place(path.name)))


def _arrays_path(path: Path) -> Path:
    return path.with_suffix(".npz" if path.suffix == ".json" else f"{path.suffix}.arrays.npz")


def _digest(arrays: Mapping[str, NDArray[Any]]) -> str:
    """By which a description knows its own arrays."""
    digest = hashlib.sha256()
    for name in sorted(arrays):
        array = np.asarray(arrays[name], order="C")
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
