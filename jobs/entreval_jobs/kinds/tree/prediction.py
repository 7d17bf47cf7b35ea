"""Applying a tree job's saved trees to a table."""

from pathlib import Path

import numpy as np
import pandas as pd

from entreval.errors import Problems
from entreval.tables.headers import IDENTIFIERS
from entreval.tables.reading import open_table
from entreval.tables.table import Table
from entreval.tables.text import key
from entreval.trees.attributes import BLANKS, Column, column_of, is_single
from entreval.trees.model import Model
from entreval.trees.prediction import predict_columns
from entreval_jobs import grouping
from entreval_jobs.kinds.tree import MODEL
from entreval_jobs.results import read_result


def predict(folder: Path, path: Path) -> pd.DataFrame:
    """Each row's identifiers, class and probabilities: by its university's own tree, if any."""
    result, pooled = read_result(folder), Model.load(folder / MODEL)
    table = open_table(path, expect=[attribute.name for attribute in pooled.attributes])
    probabilities, unseen = _applied(pooled, table)
    names = [n for n in table.columns if key(n) in IDENTIFIERS or n in result["left_out"]]
    used: dict[str, np.ndarray] = {}
    # A university's own result has no parameters.
    if by := result.get("params", {}).get("by"):
        used["tree"] = np.full(len(table), "pooled", object)
    if by and (column := table.find(by)):
        names.append(column)
        institutions = grouping.institutions_of(table, by, required=False).to_numpy()
        for institution, rows in pd.Series(institutions).groupby(institutions).indices.items():
            if (own := f"{grouping.folder_of(institution)}/{MODEL}") in result["files"]:
                found, unseen[rows] = _applied(Model.load(folder / own), table.take(rows))
                probabilities.iloc[rows] = found.reindex(columns=pooled.classes, fill_value=0.0)
                used["tree"][rows] = "own"
    likeliest = np.array(pooled.classes, object)[probabilities.to_numpy().argmax(axis=1)]
    parts = [
        pd.DataFrame({"row": table.cells.index, **{n: table.texts(n).to_numpy() for n in names}}),
        pd.DataFrame({"prediction": likeliest, **used}),
        probabilities.round(6).add_prefix("probability_"),
        pd.DataFrame({"unseen": unseen}),
    ]
    return pd.concat(parts, axis=1)


def _applied(model: Model, table: Table) -> tuple[pd.DataFrame, np.ndarray]:
    """Each row's probabilities, and the columns in which it has a category new to the tree.

    Only the columns that the tree tests are needed.
    """
    problems = Problems()
    columns: dict[int, Column] = {}
    unseen = np.full(len(table), "", object)
    for at in model.tree.tested:
        with problems.gathering():
            attribute = model.attributes[at]
            name = attribute.name if attribute.name in table.columns else table.need(attribute.name)
            cells = table.cells[name]
            if attribute.nominal:
                columns[at] = column_of(attribute, cells)
                new = np.isnan(columns[at]) & (cells.notna() & ~cells.isin(BLANKS)).to_numpy()
                unseen[new] = [f"{others}; {name}" if others else name for others in unseen[new]]
            else:
                numbers = table.numbers(name, problems).values
                columns[at] = column_of(attribute, cells) if is_single(cells) else numbers
    problems.raise_any()
    probabilities = predict_columns(model.tree, columns, len(table))
    return pd.DataFrame(probabilities, columns=model.classes), unseen
