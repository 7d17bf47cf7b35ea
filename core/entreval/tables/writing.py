"""CSV files that a spreadsheet opens with its text intact and inert."""

from pathlib import Path

import pandas as pd

from entreval.errors import InputError, Place, Problem
from entreval.language import _

_FORMULA = r"^([=+\-@\t\r])"


def write_csv(
    frame: pd.DataFrame, path: Path, *, decimals: int | None = None, append: bool = False
) -> None:
    """Write UTF-8 with a byte-order mark. Text that would run as a formula gets a leading `'`.

    `read_table` takes that mark off again. With `append`, the rows join a file written before.
    """
    inert = frame.set_axis(_inert(pd.Series(frame.columns)), axis=1)
    for at, kind in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            inert.isetitem(at, _inert(frame.iloc[:, at]))
    inert.to_csv(
        path,
        mode="a" if append else "w",
        header=not append,
        index=False,
        encoding="utf-8" if append else "utf-8-sig",
        lineterminator="\r\n",
        float_format=None if decimals is None else f"%.{decimals}f",
    )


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


def _inert(cells: pd.Series) -> pd.Series:
    text = cells.astype("str")
    number = text.str.fullmatch(r"-[0-9.]+(e[+-]?[0-9]+)?")
    return text.where(number, text.str.replace(_FORMULA, r"'\1", regex=True))
