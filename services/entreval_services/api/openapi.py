"""What the OpenAPI document needs beyond the routes: each kind's parameters, and the errors."""

from typing import Any

from entreval_jobs.service.parameters import describe_kinds
from entreval_services.api.problems import MEDIA_TYPE, ProblemDetails
from entreval_services.api.requests import PREFIX

_SCHEMAS = "#/components/schemas/"


def gives(media_type: str, what: str, status: int = 200) -> dict[int | str, dict[str, Any]]:
    """Describes an answer that no model does."""
    return {status: {"description": what, "content": {media_type: {}}}}


def complete(spec: Any) -> Any:
    schemas = spec["components"]["schemas"]
    problem = ProblemDetails.model_json_schema(ref_template=_SCHEMAS + "{model}")
    schemas |= {**problem.pop("$defs"), "Problem": problem}
    spec["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for name in ("NewJob", "NewSchedule"):
        schemas[name] = _for_each_kind(schemas[name], schemas)
    error = {
        "description": "A refusal. `errors` names each field or cell at fault.",
        "content": {MEDIA_TYPE: {"schema": {"$ref": _SCHEMAS + "Problem"}}},
    }
    for path, operations in spec["paths"].items():
        for operation in operations.values():
            if path.startswith(PREFIX):
                operation["security"] = [{"token": []}]
                operation["responses"]["default"] = error
    operation = spec["paths"][f"{PREFIX}/jobs"]["post"]
    key = {"type": "string", "maxLength": 200}
    operation["parameters"].append({"in": "header", "name": "Idempotency-Key", "schema": key})
    return spec


def _for_each_kind(request: dict[str, Any], schemas: dict[str, Any]) -> dict[str, Any]:
    choices = []
    for kind in describe_kinds(_SCHEMAS + "{model}"):
        schemas |= {**kind.params.pop("$defs", {}), f"Params.{kind.name}": kind.params}
        own = {"kind": {"const": kind.name}, "params": {"$ref": f"{_SCHEMAS}Params.{kind.name}"}}
        described = {"title": kind.name, "description": kind.summary}
        choices.append(request | described | {"properties": request["properties"] | own})
    return {"oneOf": choices}
