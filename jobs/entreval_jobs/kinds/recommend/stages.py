"""Training one model, or one for each university, and gathering what they wrote."""

import json
import shutil
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import pandas as pd

from entreval.batches.engine import Engine
from entreval.errors import InputError
from entreval.language import _
from entreval.recommend import saving
from entreval.recommend.comparison import compare
from entreval.recommend.queries import recommendations
from entreval.recommend.records import Records
from entreval.recommend.settings import Settings
from entreval.recommend.training import train
from entreval.tables.writing import write_csv
from entreval_jobs import grouping
from entreval_jobs.engines import open_engine
from entreval_jobs.kinds.recommend import LISTS, MODEL, ROLL, RecommendParams, inputs, report
from entreval_jobs.kinds.recommend.findings import Findings, Tally, findings_of, headline, totals
from entreval_jobs.reports.document import Block, Report
from entreval_jobs.reports.html import write_html
from entreval_jobs.results import write_json, write_result
from entreval_jobs.unit import Unit

_FINDINGS, _REPORT = "findings.json", "report.html"


def start(params: RecommendParams, unit: Unit) -> None:
    if params.by is not None:
        notes = [str(notice) for notice in inputs.split(params, params.by, unit)]
        write_json({"notes": notes}, unit.scratch(_FINDINGS))
        return
    records, homes = inputs.whole(params)
    _write_roll(homes.index, homes.array, unit.output(ROLL))
    with open_engine(params, unit.folder) if params.uses_engine else nullcontext() as engine:
        found = _recommend(params, records, unit, unit.output, engine)
    write_json(found, unit.scratch(_FINDINGS))


def university(params: RecommendParams, unit: Unit) -> None:
    records = inputs.own(params, unit)
    output = partial(grouping.own_output, unit)
    found = _recommend(params, records, unit, output, None)
    _write_roll(records.ratings.students, unit.key, grouping.own_scratch(unit, ROLL))
    write_json(found, output(_FINDINGS))
    _write_report(params, unit.key, report.model_blocks(found), output(_REPORT))


def _write_roll(students: pd.Index, institutions: object, path: Path) -> None:
    pd.DataFrame({"student": students, "institution": institutions}).to_parquet(path, index=False)


def _recommend(
    params: RecommendParams,
    records: Records,
    unit: Unit,
    output: Callable[[str], Path],
    engine: Engine | None,
) -> Findings:
    neighbours = params.neighbours, params.similarity, params.neighbourhood
    settings = Settings(params.method, *neighbours, params.clusters, unit.seed)
    model, columns = train(records, settings, engine), inputs.columns_of(params)
    output(str(Path(MODEL).with_suffix(".npz")))
    parameters = params.model_dump(include={"similarity", "neighbourhood", "attributes"})
    parameters |= {"n_neighbors": params.neighbours, "n_clusters": params.clusters}
    saving.save(model, columns, output(MODEL), parameters)
    tally = Tally(model)
    for part, lists in enumerate(recommendations(model, columns, None, None, params.top)):
        tally.add(lists)
        if params.by is not None:
            lists = lists.assign(institution=unit.key)
        write_csv(lists, output(LISTS), append=part > 0)
    found = findings_of(model, tally, params.top) | {"notes": list(map(str, records.notices))}
    if params.compare:
        try:
            measures = compare(records, settings, engine)
        except InputError as error:  # too little to compare on is still enough to recommend from
            found["notes"].append(str(error))
        else:
            write_csv(measures, output("comparison.csv"), decimals=4)
            found["comparison"] = json.loads(measures.to_json(orient="records"))
    return found


def summarise(params: RecommendParams, unit: Unit) -> None:
    found = unit.earlier_json(_FINDINGS)
    notes = found["notes"]
    if params.by is None:
        blocks = report.model_blocks(found)
    else:
        found = _gather(unit)
        blocks = report.province_blocks(found, notes, unit.asides)
        if noted := sum(bool(own["notes"]) for own in found["universities"].values()):
            notes.append(_("{count:,} universities' own reports have notes.", count=noted))
    _write_report(params, params.ratings.name, blocks, unit.output(_REPORT))
    write_result(
        unit, "recommend", params, found | {"notes": notes}, headline=headline(found), notes=notes
    )


def _gather(unit: Unit) -> Findings:
    """Join the universities' lists and rolls into the province's, and sum up their findings."""
    paths = {name: partial(grouping.earlier_of, unit, name) for name in grouping.sizes(unit)}
    if not paths:
        raise InputError(*dict.fromkeys(unit.asides.values() or [_("It holds no ratings.")]))
    with unit.output(LISTS).open("wb") as joined:
        for at, path in enumerate(paths.values()):
            with path(LISTS).open("rb") as own:
                header = own.readline()
                joined.write(b"" if at else header)
                shutil.copyfileobj(own, joined)
    roll = pd.concat([pd.read_parquet(path(ROLL)) for path in paths.values()])
    roll.to_parquet(unit.output(ROLL), index=False)
    return totals({name: json.loads(path(_FINDINGS).read_bytes()) for name, path in paths.items()})


def _write_report(
    params: RecommendParams, subtitle: str, blocks: Sequence[Block], path: Path
) -> None:
    write_html(Report(_("Course recommendations"), subtitle, blocks, params.synthetic), path)
