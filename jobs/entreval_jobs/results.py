"""`result.json`: what a job found, with all that is needed to run it again."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any

import entreval
from entreval.errors import InputError, Place, Problem
from entreval.hashes import hashes_of
from entreval.language import _
from entreval_jobs.kind import Params
from entreval_jobs.unit import SCRATCH, Unit

RESULT_FORMAT = 1
RESULT = "result.json"
WITHHELD = "withheld.txt"


def plain(value: Any) -> Any:
    """`value` in JSON's own types. NaN and infinity, which JSON lacks, become null."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        return plain(asdict(value))
    return plain(value.tolist()) if hasattr(value, "tolist") else value


def write_json(content: Any, path: Path) -> None:
    text = json.dumps(plain(content), ensure_ascii=False, indent=1)
    path.write_text(text + "\n", encoding="utf-8", newline="\n")


def write_result(
    unit: Unit,
    kind: str,
    params: Params,
    findings: Mapping[str, Any],
    *,
    headline: Sequence[str],
    notes: Sequence[str] = (),
) -> None:
    """Write `result.json`. Call it last, since it lists the result's files.

    `headline` is what the job found, in a few lines; `notes` are what a reader should be wary of.
    """
    path = unit.output(RESULT)
    inputs = params.inputs()
    names = {*unit.files, *unit.outcome.files}
    set_aside = {**unit.asides, **unit.outcome.set_aside}
    content = {
        "format": RESULT_FORMAT,
        "kind": kind,
        "entreval": entreval.__version__,
        "status": "partial" if set_aside else "succeeded",
        "seed": params.seed,
        "params": params.model_dump(mode="json") | {n: p.resolve().name for n, p in inputs.items()},
        "inputs": findings.get("inputs") or {name: hashes_of(p) for name, p in inputs.items()},
        "files": sorted(
            name.removeprefix(unit.prefix)
            for name in names
            if name.startswith(unit.prefix) and not name.startswith(SCRATCH)
        ),
        "set_aside": dict(sorted(set_aside.items())),
        "headline": headline,
        "notes": notes,
        **findings,
    }
    write_json(content, path)


def read_result(folder: Path) -> dict[str, Any]:
    """The `result.json` in a job's folder."""
    place = Place(str(folder))
    try:
        result: dict[str, Any] = json.loads((folder / RESULT).read_text(encoding="utf-8"))
        newer, _kind, _files = result["format"] > RESULT_FORMAT, result["kind"], result["files"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        message = _("This folder holds no result of entreval's: it lacks a sound result.json.")
        raise InputError(Problem(message, place)) from error
    if newer:
        raise InputError(Problem(_("A newer entreval wrote this file. Upgrade to open it."), place))
    return result
