"""A table's columns as a tree's attributes: numbers, or the codes of categories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.tables.table import number_text
from entreval.trees.decimals import as_typed

MOST_CLASSES = 1000
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")
BLANKS = ("", "?")
"""A question mark is how C4.5's own files write a missing value."""

Column = NDArray[Any]
"""Numbers of any type, NaN where missing. A nominal attribute's are its categories' positions."""


@dataclass(frozen=True)
class Attribute:
    name: str
    categories: tuple[str, ...] | None = None
    """None if it is continuous."""

    @property
    def nominal(self) -> bool:
        return self.categories is not None


def is_nominal(cells: pd.Series) -> bool:
    """Text, categories, truth values and dates are; numbers are not."""
    if cells.dtype == object:
        return types.infer_dtype(cells) not in _NUMBERS
    return cells.dtype.kind not in "iuf"


def is_single(cells: pd.Series) -> bool:
    """Whether the column's numbers are in single precision."""
    return bool(getattr(cells.dtype, "numpy_dtype", cells.dtype) == np.float32)


def label_of(value: object) -> str:
    """A category as text, so that 3, 3.0 and "3" are one."""
    return number_text(float(value)) if isinstance(value, float | np.floating) else str(value)


def labelled(cells: pd.Series) -> tuple[list[str], NDArray[Any]]:
    """The column's categories, declared or found, and each row's place among them: -1 if blank."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        places, found = cells.array.codes, cells.dtype.categories
    else:
        places, found = pd.factorize(cells)
    labels = found.tolist()
    return labels if found.dtype == "str" else [label_of(label) for label in labels], places


def in_order(labels: Sequence[str], declared: bool) -> tuple[str, ...]:
    """Distinct categories: as declared, or sorted with whole numbers by size."""
    distinct = [label for label in dict.fromkeys(labels) if label not in BLANKS]
    if not declared:
        distinct.sort(key=lambda label: (len(label) if label.isdecimal() else np.inf, label))
    return tuple(distinct)


def positions(labels: Sequence[str], places: NDArray[Any], categories: Sequence[str]) -> Column:
    """Each row's position in `categories`; NaN if it is blank, or none of them."""
    lookup = {category: at for at, category in enumerate(categories)}
    found = [lookup.get(label, np.nan) for label in labels]
    if any(label not in lookup and label not in BLANKS for label in labels):
        spellings = Counter(map(_loosely, categories))
        loose = {_loosely(c): at for c, at in lookup.items() if spellings[_loosely(c)] == 1}
        found = [lookup.get(label, loose.get(_loosely(label), np.nan)) for label in labels]
    return np.array([*found, np.nan], np.float32).take(places)


def look_alikes(categories: Sequence[str]) -> list[str]:
    """The first categories that differ only in case, width or a full stop. They may be one."""
    spellings: dict[str, list[str]] = {}
    for category in categories:
        spellings.setdefault(_loosely(category).rstrip(".。"), []).append(category)
    return next((alike for alike in spellings.values() if len(alike) > 1), [])


def _loosely(label: str) -> str:
    """A category without what a spreadsheet may change: its case, `.0`, midnight, or 1 for true."""
    folded = unicodedata.normalize("NFKC", label).strip().casefold()
    folded = {"true": "1", "false": "0"}.get(folded, folded)
    return re.sub(r"(?<=\d)(\.0+| 00:00:00)$", "", folded)


def column_of(attribute: Attribute, cells: pd.Series) -> Column:
    """A column's values for an attribute that is known."""
    if attribute.categories is not None:
        return positions(*labelled(cells), attribute.categories)
    if cells.dtype.kind not in "iufb":
        numbers = pd.to_numeric(cells.astype(object), errors="coerce")
        if (words := numbers.isna() & cells.notna() & ~cells.isin(BLANKS)).any():
            message = _(
                "“{value}” is not a number, but the tree learned this column as numbers.",
                value=cells[words].iloc[0],
            )
            raise InputError(Problem(message, Place(column=attribute.name)))
        cells = numbers
    if is_single(cells):
        return as_typed(np.require(cells.to_numpy(np.float32, na_value=np.nan), None, ["C", "W"]))
    if isinstance(cells.dtype, np.dtype):
        return np.asarray(cells.to_numpy())
    return np.asarray(cells.to_numpy(np.float64, na_value=np.nan))


def refuse_infinity(values: Column, place: Place) -> None:
    if np.isinf(values).any():
        message = _("It holds an infinite value. Enter a number, or leave the cell blank.")
        raise InputError(Problem(message, place))


def too_many_classes() -> str:
    return _(
        "The target has too many different values to be classes. Choose a column with a few, "
        "such as a grade, or group these into bands."
    )
