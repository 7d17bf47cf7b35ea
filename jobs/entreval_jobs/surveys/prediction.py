"""Applying the models that a survey job saved to another file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from entreval.arrays import Floats
from entreval.errors import InputError, Problems
from entreval.models import damaged_model, load_model
from entreval.surveys.exports import open_export
from entreval_jobs import grouping
from entreval_jobs.surveys.design import MODEL, Arrays, Design
from entreval_jobs.surveys.identities import identities, universities, who
from entreval_jobs.surveys.scales import refuse_shorter_scale


@contextmanager
def _saved(path: Path, kind: str) -> Iterator[tuple[Design, Arrays]]:
    """A model to use within the block. Parts that are missing or do not fit show only in use."""
    description, arrays = load_model(path, kind)
    try:
        yield Design.from_json(description), arrays
    except InputError:
        raise
    except (LookupError, TypeError, ValueError) as error:
        raise damaged_model(path, error) from error


def apply_model(
    kind: str,
    folder: Path,
    path: Path,
    columns: Callable[[Floats, Design, Arrays], pd.DataFrame],
    own: str,
) -> pd.DataFrame:
    """The pooled model's `columns` for each response, and `own` from its university's too."""
    with _saved(folder / MODEL, kind) as (design, arrays):
        export = open_export(path, [item.name for item in design.items], every_row=True)
        problems = Problems()
        answers = design.read(export, problems).shares
        by = design.by and (export.find(design.by) or export.institution())
        institutions = universities(export, by or "")
        rows = identities(export, institutions, export.student_like(design.student), problems)
        problems.raise_any()
        refuse_shorter_scale(answers, design, export.table.origin, predicting=True)
        rows, predicted = rows.reset_index(drop=True), columns(answers, design, arrays)
    for name, at in rows.groupby("institution").indices.items():
        if name and (model := folder / grouping.folder_of(name) / MODEL).is_file():
            with _saved(model, kind) as saved:
                predicted.loc[at, f"own_{own}"] = columns(answers[at], *saved)[own].to_numpy()
    predicted = predicted.where(pd.Series(~np.isnan(answers).all(axis=1)), axis=0)
    return pd.concat([who(rows), predicted], axis=1)
