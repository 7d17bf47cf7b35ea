"""The cluster job's units: all students' clusters, each university's, and the summary."""

import tempfile
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from entreval.clusters.model import Model, find_clusters
from entreval.clusters.profiles import Census, describe
from entreval.clusters.ratings import CourseSpace
from entreval.clusters.search import Settings
from entreval.clusters.students import Cohort
from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import _
from entreval.privacy import FEWEST_STUDENTS, withholding_note
from entreval.tables.reading import open_table
from entreval.tables.table import Table
from entreval.tables.typed import table_of
from entreval.tables.writing import write_csv
from entreval_jobs import grouping
from entreval_jobs.engines import chosen_engine, open_engine
from entreval_jobs.kinds.cluster import MODEL, ClusterParams
from entreval_jobs.kinds.cluster.findings import Findings, findings_of, headline
from entreval_jobs.kinds.cluster.reading import (
    Columns,
    columns_of,
    expected,
    in_batches,
    in_memory,
    typed,
    without_deleted,
)
from entreval_jobs.kinds.cluster.report import cluster_blocks, universities_section
from entreval_jobs.reports.document import Report
from entreval_jobs.reports.html import write_html
from entreval_jobs.results import write_json, write_result
from entreval_jobs.unit import Unit

_FINDINGS, _COLUMNS, _ROW = "findings.json", "columns.json", "\0row"
_BRIEF = ("students", "clusters", "silhouette")


def cluster_all(params: ClusterParams, unit: Unit) -> None:
    if params.by:
        findings = _write_clusters(params, _split(params, params.by, unit), unit.seed, unit.output)
    else:
        with (
            open_engine(params, unit.folder) as engine,
            tempfile.TemporaryDirectory(dir=unit.folder) as folder,
        ):
            cohort = in_batches(params, engine, Path(folder))
            findings = _write_clusters(params, cohort, unit.seed, unit.output)
    write_json(findings | {"engine": chosen_engine(params)}, unit.scratch(_FINDINGS))


def _split(params: ClusterParams, by: str, unit: Unit) -> Cohort:
    """Set aside the universities with bad rows, and keep the others' rows for their units."""
    table = open_table(params.table, expect=expected(params))
    columns = columns_of(params, table)
    table = without_deleted(params, table, columns)

    def read(rows: Table) -> tuple[Table, Cohort]:
        rows = typed(rows, columns)
        cohort = in_memory(rows, columns)
        # Some faults show only when the students are placed.
        cohort.students.fold(lambda batch: batch.size, max)
        return rows, cohort

    institutions = grouping.institutions_of(table, by)
    (table, cohort), institutions = grouping.read_sound(unit, table, institutions, read)
    if columns.student and (columns.course or table.cells[columns.student].duplicated().any()):
        cohort = in_memory(_told_apart(table, columns.student, institutions), columns)
    grouping.split(unit, institutions, table.cells.reset_index(names=_ROW))
    write_json(asdict(columns), unit.scratch(_COLUMNS))
    return cohort


def _told_apart(table: Table, student: str, institutions: pd.Series) -> Table:
    """Universities may give one id to different students, so each id gets its university's."""
    ids = institutions + "/" + table.identifiers(student, Problems())
    return replace(table, cells=table.cells.assign(**{student: ids}))


def cluster_own(params: ClusterParams, unit: Unit) -> None:
    rows = grouping.own_rows(unit).set_index(_ROW)
    table = table_of(rows, Place(params.table.name))
    table.cells.index = rows.index
    cohort = in_memory(table, Columns(**unit.earlier_json(_COLUMNS)))
    if cohort.students.size < FEWEST_STUDENTS:
        raise InputError(_("It has fewer than {count} students.", count=FEWEST_STUDENTS))
    output = partial(grouping.own_output, unit)
    findings = _write_clusters(params, cohort, unit.seed, output)
    report = Report(unit.key, _("Clusters of students"), cluster_blocks(findings), params.synthetic)
    write_html(report, output("report.html"))
    write_json({name: findings[name] for name in _BRIEF}, grouping.own_scratch(unit, _FINDINGS))


def summarise(params: ClusterParams, unit: Unit) -> None:
    findings: Findings = unit.earlier_json(_FINDINGS)
    blocks = cluster_blocks(findings)
    if params.by:
        findings["universities"] = own = [
            {"institution": name, **unit.earlier_json(f"{grouping.folder_of(name)}/{_FINDINGS}")}
            for name in grouping.sizes(unit)
        ]
        table = pd.DataFrame(own, columns=["institution", *_BRIEF])
        write_csv(table, unit.output("universities.csv"), decimals=4)
        blocks.append(universities_section(own, unit.asides))
    report = Report(_("Clusters of students"), params.table.name, blocks, params.synthetic)
    write_html(report, unit.output("report.html"))
    notes = findings.pop("notes")
    write_result(unit, "cluster", params, findings, headline=headline(findings), notes=notes)


def _write_clusters(
    params: ClusterParams, cohort: Cohort, seed: int, output: Callable[[str], Path]
) -> Findings:
    # Clusters too small to describe are of no use, so few students lower the most that are tried.
    fewest = 2 if params.exact_counts else FEWEST_STUDENTS
    most = min(params.max_clusters, max(cohort.students.size // fewest, 2))
    settings = Settings(None if params.clusters == "auto" else params.clusters, most, seed=seed)
    model, found = find_clusters(cohort, settings)
    output(Path(MODEL).with_suffix(".npz").name)
    model.save(output(MODEL))
    census: Census | None = None
    hashes = []
    for rows, counted in model.assign_all(cohort.students):
        write_csv(rows, output("clusters.csv"), append=census is not None)
        hashes.append(pd.util.hash_pandas_object(rows.iloc[:, 0], index=False, categorize=False))
        census = counted if census is None else census + counted
    assert census is not None
    features, courses = cohort.space.features, isinstance(cohort.space, CourseSpace)
    profiles, centres, hid = describe(census, features, courses=courses, exact=params.exact_counts)
    published = profiles.dropna(subset="students").drop(columns="leaning")
    write_csv(published, output("profiles.csv"), decimals=4)
    write_csv(centres, output("centres.csv"), decimals=4)
    findings = findings_of(cohort, settings, found, census, profiles, exact=params.exact_counts)
    if hid:
        findings["notes"].append(withholding_note())
    if params.choices and "student" not in rows:
        note = _(
            "With no column of students' ids, deleted students could not be left out. Name it "
            "with --student-column."
        )
        findings["notes"].append(note)
    if repeats := np.count_nonzero(np.diff(np.sort(np.concatenate(hashes))) == 0):
        note = _(
            "Rows that repeat an earlier row's student id: {count:,}. Each counts as a student. "
            "Keep one row for each, or use --by if universities share ids.",
            count=repeats,
        )
        findings["notes"].append(note)
    return findings


def assign(folder: Path, table: Path) -> pd.DataFrame:
    model = Model.load(folder / MODEL)
    rows = open_table(table, expect=model.space.headers)
    if not len(rows):
        raise InputError(Problem(_("It has a header, but no students."), rows.origin))
    return model.assign(model.space.place(rows))[0]
