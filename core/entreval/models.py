"""Saved models: a JSON description beside an `.npz` of arrays. Nothing is ever unpickled."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entreval.errors import InputError, Place, Problem
from entreval.language import _

MODEL_FORMAT = 1


def save_model(
    path: Path, method: str, description: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    """Write `path` (a `.json` file) and the `.npz` file of the same name."""
    content = {"format": MODEL_FORMAT, "method": method, "model": description}
    path.write_text(json.dumps(content, ensure_ascii=False, indent=1), encoding="utf-8")
    np.savez(path.with_suffix(".npz"), allow_pickle=False, **arrays)


def load_model(path: Path, method: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The description and the arrays that `save_model` wrote for `method`."""
    place = Place(path.name)
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        newer, found, model = content["format"] > MODEL_FORMAT, content["method"], content["model"]
        with path.with_suffix(".npz").open("rb") as file, np.load(file) as stored:
            arrays = dict(stored)
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        message = _("This is not a whole saved model: {reason}", reason=error)
        raise InputError(Problem(message, place)) from error
    if newer:
        raise InputError(Problem(_("A newer entreval wrote this file. Upgrade to open it."), place))
    if found != method:
        message = _("This is a {found} model, not a {method} model.", found=found, method=method)
        raise InputError(Problem(message, place))
    return model, arrays
