"""A study's settings: `study.toml`, or a workbook's `settings` sheet."""

import re
import tomllib
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.scoring.fuzzy import Operator
from entreval.scoring.grades import CUTOFFS
from entreval.study import limits
from entreval.tables.limits import check_bytes
from entreval.tables.table import Table
from entreval.tables.text import decode, key, suggestion, tidy_cell
from entreval.validation import reason_of
from entreval.weights.random_index import RandomIndex

DEFAULT_DRAWS = 10_000


def _listed(value: Any) -> Any:
    """A cell of a settings sheet gives a list as `E1, E2`."""
    if isinstance(value, str):
        return [item.strip() for item in re.split("[,，、;]", value) if item.strip()]
    return [value] if type(value) is int else value


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Settings(BaseModel):
    """docs/study.md describes each setting."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    title: str = ""
    synthetic: bool = False
    year: str | None = None
    draws: int = Field(DEFAULT_DRAWS, ge=0, le=limits.DRAWS)
    weighting: Literal["scheme", "entropy"] = "scheme"
    operator: Operator = "weighted-average"
    cutoffs: Annotated[tuple[float, float, float, float], BeforeValidator(_listed)] = CUTOFFS
    random_index: RandomIndex = "saaty-1980"
    importance_scale: int = Field(5, ge=2, le=100)
    accept_experts: Names = ()
    exclude_experts: Names = ()
    survey_points: Literal[5, 7] | None = None
    reversed_items: Names = ()
    labels: dict[str, int] = {}
    columns: dict[str, str | tuple[str, ...]] = {}
    tables: dict[str, str] = {}
    quality: dict[str, Any] = {}
    mentality: dict[str, Any] = {}
    recommend: dict[str, Any] = {}
    tree: dict[str, Any] = {}
    cluster: dict[str, Any] = {}

    @field_validator("cutoffs")
    @classmethod
    def _descend(cls, cutoffs: tuple[float, ...]) -> tuple[float, ...]:
        if not all(high > low for high, low in pairwise((100.001, *cutoffs, 0))):
            raise ValueError(_("give four scores from 100 down to above 0, the highest first"))
        return cutoffs

    def headers(self, name: str) -> tuple[str, ...]:
        """The headers that `[columns]` gives for a column or an indicator."""
        mapped = next((to for known, to in self.columns.items() if key(known) == key(name)), ())
        return (mapped,) if isinstance(mapped, str) else mapped

    def find(self, table: Table, name: str) -> str | None:
        """The table's column for `name`: the one that it is mapped to, else its usual one."""
        return table.find(*self.headers(name), name)

    def need(self, table: Table, name: str) -> str:
        return table.need(*self.headers(name), name)


def read_settings(path: Path, place: Place) -> Settings:
    check_bytes(path.stat().st_size, limits.SETTINGS_BYTES, place)
    text = tidy_cell(decode(path.read_bytes(), place).replace("\u3000", " "))
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        message = _(
            'This is not valid TOML: {reason}. Write each line as name = "text", with straight '
            "quotes, and put quotes around a name that is not plain letters and digits.",
            reason=error,
        )
        raise InputError(Problem(message, place)) from error
    return _validated(values, place)


def settings_from_sheet(table: Table) -> Settings:
    """Rows of `setting, value`; `columns.name` stands for `name` under `[columns]`."""
    values: dict[str, Any] = {}
    names, cells = (table.texts(table.need(name)) for name in ("setting", "value"))
    for name, cell in zip(names, cells, strict=True):
        section, dot, inner = name.partition(".")
        if cell and dot and isinstance(values.setdefault(section, {}), dict):
            values[section][inner] = cell
        elif cell:
            values[name] = int(cell) if re.fullmatch("[1-9][0-9]{0,8}", cell) else cell
    return _validated(values, table.origin)


def _validated(values: Mapping[str, Any], place: Place) -> Settings:
    known = {key(name): name for name in Settings.model_fields}
    named = {known.get(key(name).replace("-", ""), name): value for name, value in values.items()}
    try:
        settings = Settings(**named)
    except ValidationError as error:
        raise InputError(*(Problem(_fault(fault), place) for fault in error.errors())) from error
    # In TOML, a line written below `[columns]` falls inside it.
    for section in ("columns", "tables", "labels"):
        for name in set(getattr(settings, section)) & set(Settings.model_fields) - {"year"}:
            message = _("Move the setting {name} above [{section}].", name=name, section=section)
            raise InputError(Problem(message, place))
    return settings


def _fault(fault: Any) -> str:
    name = str(fault["loc"][0])
    if fault["type"] == "extra_forbidden":
        return _("There is no setting {name}.", name=name) + suggestion(name, Settings.model_fields)
    name = ".".join(map(str, fault["loc"][:2]))
    return _(
        "{name} cannot be {value}: {reason}.",
        name=name,
        value=repr(fault["input"]),
        reason=reason_of(fault),
    )
