"""A kind's form, built from the JSON Schema of its parameters, and read back into them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from werkzeug.datastructures import MultiDict

from entreval_jobs.service.datasets import Dataset
from entreval_services.console import wording

Schema = Mapping[str, Any]
Control = Literal["one", "many", "flag", "number", "lines", "text"]
_FEW = 6
_PROMINENT = ("language", "target", "by")


@dataclass(frozen=True)
class Field:
    """`choices` map each value to its label. A `first` field is shown without being asked for."""

    name: str
    label: str
    hint: str = ""
    control: Control = "text"
    required: bool = False
    defaults: Sequence[str] = ()
    choices: Mapping[str, str] = field(default_factory=dict)
    limits: Mapping[str, Any] = field(default_factory=dict)
    first: bool = True
    has_default: bool = False

    @property
    def may_be_blank(self) -> bool:
        return not self.required and not self.has_default

    def read(self, form: MultiDict[str, str]) -> Any:
        """Text, which the parameter model parses; None leaves the default."""
        text = form.get(self.name, "").strip()
        if self.control == "flag":
            return self.name in form
        if self.control == "many":
            return form.getlist(self.name) or ([] if self.has_default else None)
        if self.control == "lines":
            lines = [line.strip() for line in text.splitlines() if line.strip()]
            return lines or ([] if self.has_default else None)
        return text or None


def inputs_of(schema: Schema) -> dict[str, Schema]:
    """The parameters that name a data set, the main one first."""
    return {name: one for name, one in schema["properties"].items() if "x-dataset" in one}


def options_of(schema: Schema, chosen: Mapping[str, Dataset], start: Schema) -> list[Field]:
    """A field for every other parameter, the required first. `start` fills some of them in."""
    names = [name for name in schema["properties"] if name not in inputs_of(schema)]
    required = schema.get("required", ())
    names.sort(key=lambda name: (name not in required, name in ("seed", "language")))
    fields = [_field(name, schema, chosen, start) for name in names]
    return (
        [replace(one, first=one.name != "seed") for one in fields] if len(names) <= _FEW else fields
    )


def values_of(fields: Sequence[Field], form: MultiDict[str, str]) -> dict[str, Any]:
    return {one.name: value for one in fields if (value := one.read(form)) is not None}


def _field(name: str, schema: Schema, chosen: Mapping[str, Dataset], start: Schema) -> Field:
    whole = schema["properties"][name]
    own = _plain(whole, schema)
    is_list = own.get("type") == "array"
    item = _plain(own.get("items", {}), schema) if is_list else own
    choices = {str(value): wording.value(value) for value in item.get("enum", ())}
    if source := chosen.get(whole.get("x-column-of", "")):
        choices = {column: column for column in source.columns}
    default = start.get(name, whole.get("default"))
    defaults = default if isinstance(default, list) else [default]
    required = name in schema.get("required", ())
    return Field(
        name,
        wording.parameter(name),
        whole.get("description", ""),
        _control(item.get("type"), is_list=is_list, listed=bool(choices)),
        required,
        [str(value) for value in defaults if value is not None and value is not False],
        choices,
        {
            "min": own.get("minimum"),
            "max": own.get("maximum"),
            "step": {"integer": "1", "number": "any"}.get(own.get("type", "")),
        },
        first=required or name in _PROMINENT or (name in start and default != whole.get("default")),
        has_default=whole.get("default") not in (None, []),
    )


def _plain(one: Schema, schema: Schema) -> Schema:
    """Without the reference, or the alternative of null, that wraps it."""
    if "$ref" in one:
        return _plain(schema["$defs"][one["$ref"].rpartition("/")[2]], schema)
    others = [option for option in one.get("anyOf", ()) if option.get("type") != "null"]
    return _plain(others[0], schema) if len(others) == 1 else one


def _control(kind: str | None, *, is_list: bool, listed: bool) -> Control:
    if listed:
        return "many" if is_list else "one"
    if is_list:
        return "lines"
    if kind == "boolean":
        return "flag"
    return "number" if kind in ("integer", "number") else "text"
