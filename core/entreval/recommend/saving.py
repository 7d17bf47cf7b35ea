"""A model as JSON and arrays. The fields' names are the stored format: rename none."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from entreval.clusters.attributes import Encoder
from entreval.language import _
from entreval.models import damaged_model, load_model, save_model
from entreval.recommend.catalogue import Catalogue
from entreval.recommend.cohorts import Cohorts
from entreval.recommend.factors import Factors
from entreval.recommend.links import Links
from entreval.recommend.model import Model
from entreval.recommend.neighbours import Neighbours
from entreval.recommend.ratings import RatingColumns, Ratings

METHOD = "recommender"
_PARTS: dict[str, Any] = {
    "catalogue": Catalogue,
    "cohorts": Cohorts,
    "factors": Factors,
    "links": Links,
    "neighbours": Neighbours,
}


def save(model: Model, columns: RatingColumns, path: Path, parameters: dict[str, Any]) -> None:
    """`parameters` are the `Recommender`'s, less its method and its columns."""
    ratings, taken = model.ratings, model.ratings.taken
    description: dict[str, Any] = {
        "method": model.method,
        "columns": vars(columns),
        "parameters": parameters,
        "feedback": ratings.feedback,
        "repeats": ratings.repeats,
        "encoder": model.encoder.to_json(),
        "courses": ratings.courses.tolist(),
        "students": ratings.students.tolist(),
    }
    arrays = {"ratings": taken.data, "taken": taken.indices, "starts": taken.indptr}
    arrays |= {"opted_out": model.opted_out, "cohort": model.cohort}
    for name in _PARTS:
        if (part := getattr(model, name)) is not None:
            values = {field.name: getattr(part, field.name) for field in fields(part)}
            description[name] = {k: v for k, v in values.items() if not isinstance(v, np.ndarray)}
            arrays |= {f"{name}/{k}": v for k, v in values.items() if k not in description[name]}
    save_model(path, METHOD, description, arrays)


def load(path: Path) -> tuple[Model, RatingColumns, dict[str, Any]]:
    saved, arrays = load_model(path, METHOD)
    try:
        students, courses = (pd.Index(saved[name], dtype="str") for name in ("students", "courses"))
        stored = arrays["ratings"], arrays["taken"], arrays["starts"]
        taken = csr_array(stored, (len(students), len(courses)))
        ratings = Ratings(students, courses, taken, saved["feedback"], saved["repeats"])
        parts: dict[str, Any] = {
            name: kind(**saved[name], **_arrays_of(name, arrays))
            for name, kind in _PARTS.items()
            if name in saved
        }
        parts |= {name: arrays[name] for name in ("opted_out", "cohort")}
        encoder = Encoder.from_json(saved["encoder"])
        model = Model(saved["method"], ratings, encoder=encoder, **parts)
        _check(model)
        # Format 1 has no parameters, but a neighbour method's part opens with its three.
        names = "n_neighbors", "similarity", "neighbourhood"
        known = dict(zip(names, saved.get("neighbours", {}).values(), strict=False))
        return model, RatingColumns(**saved["columns"]), saved.get("parameters", known)
    except (KeyError, TypeError, ValueError) as error:
        raise damaged_model(path, error) from error


def _arrays_of(part: str, arrays: dict[str, Any]) -> dict[str, Any]:
    return {name.split("/")[1]: a for name, a in arrays.items() if name.startswith(f"{part}/")}


def _check(model: Model) -> None:
    """Compiled loops check no bounds, so one model's JSON must not pass with another's arrays."""
    model.ratings.taken.check_format()
    students, courses = model.ratings.taken.shape
    of_students = model.opted_out, model.cohort, model.factors.students
    of_courses = model.catalogue.offered, model.cohorts.popularity, model.factors.courses
    if {*map(len, of_students)} != {students} or {*map(len, of_courses)} != {courses}:
        raise ValueError(_("its two files do not belong together"))
