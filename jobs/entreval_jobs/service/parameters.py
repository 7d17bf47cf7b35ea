"""A kind's parameters as the service takes them: with a data set in place of each path."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from entreval.language import _
from entreval_jobs.kind import ColumnOf, Params, Source
from entreval_jobs.kinds import kind_summaries, load_kind
from entreval_jobs.ledger.database import Row
from entreval_jobs.service.refusals import Fault, Invalid, field_faults, invalid


class KindDescription(BaseModel):
    name: str
    summary: str
    params: dict[str, Any]


@dataclass(frozen=True)
class Checked:
    """Every parameter in JSON's types, defaults too, and the data set behind each input."""

    kind: str
    values: dict[str, Any]
    inputs: dict[str, Row]

    def naming_inputs_by(self, column: str) -> dict[str, Any]:
        return self.values | {name: getattr(row, column) for name, row in self.inputs.items()}


def model_of(kind: str) -> type[Params]:
    if kind not in kind_summaries():
        kinds = ", ".join(kind_summaries())
        raise invalid("kind", _("No job is of this kind. The kinds are: {kinds}.", kinds=kinds))
    model: type[Params] = load_kind(kind).params
    return model


def describe_kinds(references: str = "#/$defs/{model}") -> list[KindDescription]:
    return [
        KindDescription(name=name, summary=_(summary), params=_schema(model_of(name), references))
        for name, summary in kind_summaries().items()
    ]


def _schema(model: type[Params], references: str) -> dict[str, Any]:
    schema = model.model_json_schema(ref_template=references)
    fields = schema["properties"]
    for field in fields.values():
        field["description"] = field.get("description", "") and _(field["description"])
    for name, source in model.marked(Source).items():
        description = fields[name]["description"]
        fields[name] = {"type": "string", "description": description, "x-dataset": source.holds}
    for name, column in model.marked(ColumnOf).items():
        fields[name]["x-column-of"] = column.source
    return schema


def check_parameters(
    kind: str, given: Mapping[str, Any], find: Callable[[str], Row | None], absent: str
) -> Checked:
    """Refuse with every fault at once. `find` looks up the data set that an input names, and
    `absent` is what to say when there is none."""
    model = model_of(kind)
    _check_storable(given)
    faults: list[Fault] = []
    inputs: dict[str, Row] = {}
    paths: dict[str, Path] = {}
    for name, source in model.marked(Source).items():
        if (value := given.get(name)) is None:
            continue
        dataset = find(value) if isinstance(value, str) else None
        paths[name] = Path(dataset.name if dataset else name)
        if dataset is None:
            faults.append(Fault(field=f"params.{name}", message=absent))
        elif source.holds == "study" and dataset.holds != "study":
            message = _("This data set is one table. A study is a zip or a workbook of tables.")
            faults.append(Fault(field=f"params.{name}", message=message))
        elif source.holds == "table" and _is_zipped_study(dataset):
            message = _("This data set is a zipped study. Upload the table that you mean alone.")
            faults.append(Fault(field=f"params.{name}", message=message))
        else:
            inputs[name] = dataset
    try:
        params = model.model_validate({**given, **paths})
    except ValidationError as error:
        raise Invalid(*faults, *field_faults(error, "params")) from error
    # A path that is no data set would let a caller read the server's own files.
    faults += [
        Fault(field=f"params.{name}", message=_("The service takes no path here."))
        for name, value in params
        if name in given and name not in paths and _holds_path(value)
    ]
    if faults:
        raise Invalid(*faults)
    _check_storable(params.model_dump())
    return Checked(kind, params.model_dump(mode="json"), inputs)


def _is_zipped_study(dataset: Row) -> bool:
    """A study in a workbook can serve as a table, since a job takes the sheet that it expects."""
    return bool(dataset.holds == "study" and dataset.name.lower().endswith(".zip"))


def _check_storable(values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        try:
            json.dumps([name, value], allow_nan=False, ensure_ascii=False, default=str).encode()
        except (ValueError, RecursionError) as error:
            field = f"params.{name.encode(errors='replace').decode()}"
            raise invalid(field, _("Give a finite number, or valid Unicode text.")) from error


def _holds_path(value: object) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_holds_path, value))
    return isinstance(value, Path)
