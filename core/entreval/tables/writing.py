"""CSV files that a spreadsheet opens with its text intact and inert."""

from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from entreval.errors import InputError, Place, Problem
from entreval.language import _

_FORMULA = r"^[=+\-@\t\r]"
_NEGATIVE = r"^-[0-9.]+(?:e[+-]?[0-9]+)?$"
_ROWS_AT_ONCE = 200_000


def write_csv(
    frame: pd.DataFrame, path: Path, *, decimals: int | None = None, append: bool = False
) -> None:
    """Write UTF-8 with a byte-order mark. Text that would run as a formula gets a leading `'`.

    `read_table` takes that mark off again. With `append`, the rows join a file written before.
    """
    with path.open("ab" if append else "wb") as file:
        if not append:
            header = ",".join(_cells(pd.Series(frame.columns), None).to_pylist())
            file.write(f"{header}\r\n".encode("utf-8-sig"))
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            rows = frame.iloc[start : start + _ROWS_AT_ONCE]
            columns = [_cells(column, decimals) for _name, column in rows.items()]
            lines = pc.binary_join_element_wise(*columns, ",").to_pylist()
            file.write("\r\n".join([*lines, ""]).encode())


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write the file that a user named: a workbook if its name says so, else CSV."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsm", ".ods", ".zip", ".parquet") or path.is_dir():
        raise InputError(Problem(_("Name a .csv or .xlsx file to write."), Place(str(path))))
    path.parent.mkdir(parents=True, exist_ok=True)
    if suffix == ".xlsx":
        options = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
        frame.to_excel(
            path, sheet_name="table", index=False, engine="xlsxwriter", engine_kwargs=options
        )
    else:
        write_csv(frame, path)


def _cells(column: pd.Series, decimals: int | None) -> pa.Array:
    """The column as CSV text. Each distinct value is formatted once, which pandas does not do."""
    codes, distinct = pd.factorize(column.astype("str") if column.dtype == object else column)
    if decimals is not None and pd.api.types.is_float_dtype(column):
        texts = pa.array([f"{value:.{decimals}f}" for value in distinct.tolist()], pa.string())
    else:
        texts = pa.array(pd.Series(distinct).astype("str"), pa.string())
    if not pd.api.types.is_numeric_dtype(column):
        texts = _inert(texts)
    return texts.take(pa.array(codes, mask=codes < 0)).fill_null("")


def _inert(texts: pa.Array) -> pa.Array:
    matches, joined = partial(pc.match_substring_regex, texts), pc.binary_join_element_wise
    formula, quote = pc.and_not(matches(_FORMULA), matches(_NEGATIVE)), matches('[",\r\n]')
    texts = pc.if_else(formula, joined("'", texts, ""), texts)
    return pc.if_else(quote, joined('"', pc.replace_substring(texts, '"', '""'), '"', ""), texts)
