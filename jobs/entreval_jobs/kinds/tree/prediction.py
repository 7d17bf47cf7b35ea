"""Applying a tree job's saved trees to a table."""

from pathlib import Path

import numpy as np
import pandas as pd

from entreval.errors import Problems
from entreval.tables.headers import IDENTIFIERS
from entreval.tables.reading import open_table
from entreval.tables.table import Table
from entreval.tables.text import key
from entreval.trees.attributes import Column, column_of
from entreval.trees.model import Model
from entreval.trees.prediction import predict_columns
from entreval_jobs import grouping
from entreval_jobs.kinds.tree import MODEL
from entreval_jobs.results import read_result


def predict(folder: Path, path: Path) -> pd.DataFrame:
    """Each row's identifiers, class and probabilities: by its university's own tree, if any."""
    result, pooled = read_result(folder), Model.load(folder / MODEL)
    table = open_table(path, expect=[attribute.name for attribute in pooled.attributes])
    probabilities = _probabilities(pooled, table)
    names = [n for n in table.columns if key(n) in IDENTIFIERS or n in result["left_out"]]
    used: dict[str, np.ndarray] = {}
    if by := result["params"]["by"]:
        institutions = grouping.institutions_of(table, by, required=False).to_numpy()
        names, used["tree"] = [*names, table.need(by)], np.full(len(table), "pooled", object)
        for institution, rows in pd.Series(institutions).groupby(institutions).indices.items():
            if (own := f"{grouping.folder_of(institution)}/{MODEL}") in result["files"]:
                found = _probabilities(Model.load(folder / own), table.take(rows))
                probabilities.iloc[rows] = found.reindex(columns=pooled.classes, fill_value=0.0)
                used["tree"][rows] = "own"
    likeliest = np.array(pooled.classes, object)[probabilities.to_numpy().argmax(axis=1)]
    parts = [
        pd.DataFrame({"row": table.cells.index, **{n: table.texts(n).to_numpy() for n in names}}),
        pd.DataFrame({"prediction": likeliest, **used}),
        probabilities.round(6).add_prefix("probability_"),
    ]
    return pd.concat(parts, axis=1)


def _probabilities(model: Model, table: Table) -> pd.DataFrame:
    """Only the columns that the tree tests are needed."""
    problems = Problems()
    columns: dict[int, Column] = {}
    for at in model.tree.tested:
        with problems.gathering():
            attribute = model.attributes[at]
            name = attribute.name if attribute.name in table.columns else table.need(attribute.name)
            if attribute.nominal:
                columns[at] = column_of(attribute, table.cells[name])
            else:
                columns[at] = table.numbers(name, problems).values
    problems.raise_any()
    return pd.DataFrame(predict_columns(model.tree, columns, len(table)), columns=model.classes)
