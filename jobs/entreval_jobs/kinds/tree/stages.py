"""The tree job's units: the whole table's tree, each university's, and the summary."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.privacy import FEWEST_STUDENTS
from entreval.tables.reading import open_table
from entreval.tables.table import Table
from entreval.tables.typed import table_of
from entreval.tables.writing import write_csv
from entreval.trees.analysis import analyse
from entreval.trees.datasets import Dataset
from entreval.trees.model import Model
from entreval.trees.statistics import statistics_of
from entreval.trees.wording import rule_lines, tree_lines
from entreval_jobs import grouping
from entreval_jobs.engines import chosen_engine, open_engine
from entreval_jobs.kinds.tree import MODEL, TreeParams
from entreval_jobs.kinds.tree.findings import Findings, findings_of, headline, summary_of
from entreval_jobs.kinds.tree.reading import columns_of, in_batches, in_memory, typed
from entreval_jobs.kinds.tree.report import tree_blocks, universities_section
from entreval_jobs.reports.document import Report
from entreval_jobs.reports.drawing import WHOLE_PAGE, tree_chart
from entreval_jobs.reports.html import write_html
from entreval_jobs.results import RESULT, RESULT_FORMAT, write_json, write_result
from entreval_jobs.unit import SCRATCH, Unit

_FINDINGS = "findings.json"
_ARRAYS = Path(MODEL).with_suffix(".npz").name


def learn(params: TreeParams, unit: Unit) -> None:
    engine_name = chosen_engine(params)
    with open_engine(params, unit.folder) as engine:
        whole = engine_name == "memory"
        dataset, table = _read_whole(params, unit) if whole else in_batches(params, engine)
        _model, findings = _write_tree(params, dataset, table.notices, unit.output)
    write_json(findings | {"engine": engine_name}, unit.scratch(_FINDINGS))


def learn_own(params: TreeParams, unit: Unit) -> None:
    rows = grouping.own_rows(unit)
    for name in rows.select_dtypes("category"):
        # The categories were declared for the whole table, and may be other universities'.
        rows[name] = rows[name].cat.remove_unused_categories()
    table = table_of(rows, Place(params.table.name))
    own = params.model_copy(update={"by": None, "ignore": (), "nominal": _kept(params, table)})
    dataset = in_memory(table, columns_of(own, table), params.seed)
    if dataset.size < FEWEST_STUDENTS:
        raise InputError(_("It has fewer than {count} rows with a target.", count=FEWEST_STUDENTS))
    output = partial(grouping.own_output, unit)
    model, findings = _write_tree(params, dataset, (), output)
    report = Report(unit.key, _title(model), tree_blocks(model, findings), params.synthetic)
    write_html(report, output("report.html"))
    path = output(RESULT)
    files = sorted(Path(name).name for name in unit.outcome.files if not name.startswith(SCRATCH))
    write_json({"format": RESULT_FORMAT, "kind": "tree", "files": files, **findings}, path)
    write_json(summary_of(findings), grouping.own_scratch(unit, _FINDINGS))


def summarise(params: TreeParams, unit: Unit) -> None:
    findings: Findings = unit.earlier_json(_FINDINGS)
    model = Model.load(unit.earlier(MODEL))
    blocks, lines = tree_blocks(model, findings), headline(findings)
    if params.by:
        findings["universities"] = own = [
            {"institution": name, **unit.earlier_json(f"{grouping.folder_of(name)}/{_FINDINGS}")}
            for name in grouping.sizes(unit)
        ]
        columns = ["institution", *summary_of(findings)]
        write_csv(pd.DataFrame(own, columns=columns), unit.output("universities.csv"), decimals=4)
        blocks.append(universities_section(own, unit.asides))
        lines.append(_("Universities with a tree of their own: {count}", count=len(own)))
    report = Report(_title(model), params.table.name, blocks, params.synthetic)
    write_html(report, unit.output("report.html"))
    notes = findings.pop("notes")
    write_result(unit, "tree", params, findings, headline=lines, notes=notes)


def _kept(params: TreeParams, table: Table) -> tuple[str, ...]:
    """The nominal columns that were not also left out."""
    return tuple(name for name in params.nominal if table.find(name))


def _title(model: Model) -> str:
    return _("What predicts {target}", target=model.target)


def _read_whole(params: TreeParams, unit: Unit) -> tuple[Dataset, Table]:
    table = open_table(params.table, expect=[params.target])
    columns = columns_of(params, table)
    if not params.by:
        table = typed(table, columns)
        return in_memory(table, columns, params.seed), table
    institutions = grouping.institutions_of(table, params.by)
    if institutions.value_counts().max() < FEWEST_STUDENTS:
        message = _(
            "No value of it has {count} rows. Name the column that holds the university.",
            count=FEWEST_STUDENTS,
        )
        raise InputError(Problem(message, table.place(column=table.need(params.by))))
    read = partial(typed, columns=columns)
    table, institutions = grouping.read_sound(unit, table, institutions, read)
    dataset = in_memory(table, columns, params.seed)
    # One university's few rows may not show an identifier for what it is.
    rows = table.cells.drop(columns=list(dataset.identifiers), errors="ignore")
    grouping.split(unit, institutions, rows)
    return dataset, table


def _write_tree(
    params: TreeParams, dataset: Dataset, notices: Sequence[Problem], output: Callable[[str], Path]
) -> tuple[Model, Findings]:
    analysis = analyse(dataset, params.settings, params.seed, compare=params.compare)
    model, fewest = analysis.model, 0 if params.exact_counts else FEWEST_STUDENTS
    statistics = statistics_of(dataset, params.settings, fewest)
    output(_ARRAYS)
    model.save(output(MODEL))
    _write_lines(tree_lines(model, fewest), output("tree.txt"))
    _write_lines(rule_lines(model, analysis.rules, fewest), output("rules.txt"))
    _write_lines([tree_chart(model, WHOLE_PAGE, fewest).svg], output("tree.svg"))
    write_csv(statistics.attributes.assign(importance=model.importances), output("attributes.csv"))
    write_csv(statistics.counts, output("counts.csv"))
    return model, findings_of(dataset, analysis, notices, fewest)


def _write_lines(lines: Iterable[str], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(line + "\n" for line in lines)
