"""Synthetic tables for the tree benchmarks. Labels follow a few columns, with noise."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from benchmarks.harness import DATA

_GROUP_ROWS = 500_000


def answers(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """28 answers from 1 to 5, and three classes that ten of them explain in part."""
    random = np.random.default_rng(seed)
    values = random.integers(1, 6, (28, rows), np.int8)
    score = np.linspace(1, 0.3, 8) @ values[:8] + 1.5 * ((values[8] > 3) & (values[9] > 2))
    labels = np.searchsorted([14.6, 17.3], score + random.normal(0, 1.5, rows))
    return pd.DataFrame({f"q{at + 1}": column for at, column in enumerate(values)}), labels


def measurements(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """20 normal columns, and two classes that six of them explain in part."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(20, rows))
    score = x[0] + x[1] * x[2] + np.sin(2 * x[3]) + x[4] / 2 + np.abs(x[5]) / 2
    labels = (score + random.normal(0, 0.7, rows) > 0.4).astype(int)
    return pd.DataFrame({f"x{at + 1}": column for at, column in enumerate(x)}), labels


def answers_file(rows: int) -> Path:
    """A Parquet file of `answers` with the class in `label`, made once."""
    path = DATA / f"tree-answers-{rows}.parquet"
    if path.exists():
        return path
    DATA.mkdir(exist_ok=True)
    partial = path.with_suffix(".part")
    groups = (answers(_GROUP_ROWS, 1000 + at) for at in range(rows // _GROUP_ROWS))
    tables = (pa.Table.from_pandas(x.assign(label=y.astype(np.int8))) for x, y in groups)
    first = next(tables)
    with parquet.ParquetWriter(partial, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
    return partial.rename(path)
