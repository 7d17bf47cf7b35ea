"""Formats that record each column's type: Parquet, ARFF and SPSS."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow as pa

from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.tables import limits
from entreval.tables.table import Table, distinct_names
from entreval.tables.text import decode, tidy_cell


def _parquet(path: Path, origin: Place) -> pd.DataFrame:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        limits.check_extent(
            file.metadata.num_rows, file.metadata.num_columns, limits.TABLE_CELLS, origin
        )
        frame = file.read().to_pandas()
    return frame.reset_index() if any(frame.index.names) else frame


def _arff(path: Path, origin: Place) -> pd.DataFrame:
    """A nominal attribute becomes a category column, with its values in their declared order."""
    import arff

    try:
        content = arff.loads("\n".join(decode(path.read_bytes(), origin).splitlines()))
    except arff.ArffException as error:
        raise ValueError(str(error)) from error
    names = distinct_names([name for name, _kind in content["attributes"]])
    frame = pd.DataFrame(content["data"], columns=names)
    for name, (_name, kind) in zip(names, content["attributes"], strict=True):
        scalar = "str" if kind == "STRING" else float
        frame[name] = frame[name].astype(
            pd.CategoricalDtype(kind) if isinstance(kind, list) else scalar
        )
    return frame


def _spss(path: Path, origin: Place) -> pd.DataFrame:
    """Answers stay as their codes; `attrs` holds the `labels` and the `value_labels`."""
    import pyreadstat

    try:
        _empty, about = pyreadstat.read_sav(path, metadataonly=True)
        limits.check_extent(
            about.number_rows or 0, about.number_columns or 0, limits.TABLE_CELLS, origin
        )
        answers, about = pyreadstat.read_sav(path)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise ValueError(str(error)) from error
    frame = pd.DataFrame(answers)
    frame.attrs = {
        "labels": about.column_names_to_labels,
        "value_labels": about.variable_value_labels,
    }
    return frame


READERS: dict[str, Callable[[Path, Place], pd.DataFrame]] = {
    ".parquet": _parquet,
    ".pq": _parquet,
    ".arff": _arff,
    ".sav": _spss,
    ".zsav": _spss,
}


def read_typed(path: Path, origin: Place) -> Table:
    try:
        frame = READERS[path.suffix.lower()](path, origin)
    except InputError:
        raise
    except (ValueError, OSError, pa.ArrowException) as error:
        reason = str(error).replace(str(path), origin.file)
        raise InputError(
            Problem(_("It cannot be read: {reason}", reason=reason), origin)
        ) from error
    return table_of(frame, origin)


def table_of(frame: pd.DataFrame, origin: Place) -> Table:
    """A DataFrame as a table, so that it is checked like a file. Its rows count from 1."""
    headers = [tidy_cell(str(name)) for name in frame.columns]
    names = distinct_names(headers)
    cells = frame.set_axis(names, axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    mixed = {name: "str" for name in names if cells[name].dtype == object}
    return Table(cells.astype(mixed), origin, dict(zip(names, headers, strict=True)), typed=True)
