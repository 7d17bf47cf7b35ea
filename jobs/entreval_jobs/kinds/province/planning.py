"""The first stage: refuse a bad study before any model is trained, and decide which jobs run."""

import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd
from pydantic import ValidationError

from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import _
from entreval.scoring.scorecard import score_year
from entreval.study.indicators import match_headers
from entreval.study.loading import read_study
from entreval.study.model import Study
from entreval.study.opinions import known_institutions
from entreval.study.snapshot import SNAPSHOT, is_snapshot, save_snapshot
from entreval.study.source import SETTINGS_FILE, Source, open_source
from entreval.study.years import read_years, year_of
from entreval.surveys.exports import Export, export_of
from entreval.surveys.questionnaires import mentality_items, quality_items
from entreval.surveys.topics import read_topics
from entreval.tables.table import Table
from entreval.tables.text import key
from entreval.tables.writing import write_csv
from entreval.validation import reason_of
from entreval_jobs import kind
from entreval_jobs.engines import chosen_engine
from entreval_jobs.kinds import load_kind
from entreval_jobs.kinds.province import ProvinceParams
from entreval_jobs.kinds.province.options import takes_list
from entreval_jobs.kinds.province.parts import ON_ENGINE, PLAN
from entreval_jobs.results import write_json
from entreval_jobs.surveys.remainders import exposed
from entreval_jobs.unit import Unit

_OWN_ITEMS = {"quality": quality_items, "mentality": mentality_items}


def plan(params: ProvinceParams, unit: Unit) -> None:
    if is_snapshot(params.study):
        raise InputError(_("A snapshot holds no student's data. Replay it with evaluate."))
    with open_source(params.study, params.returns) as source:
        study = read_study(source, year=params.year)
        year = score_year(study, study.year(params.year)).year
        save_snapshot(study, unit.scratch(SNAPSHOT))
        planner = _Planner(source, study, params, unit, year_of(year.label))
        write_json(planner.plan() | {"inputs": source.hashes}, unit.scratch(PLAN))


def _column(export: Export, *names: str) -> str | None:
    return next(filter(None, map(export.find, names)), None)


class _Planner:
    def __init__(
        self, source: Source, study: Study, params: ProvinceParams, unit: Unit, year: int | None
    ) -> None:
        self.source, self.params, self.unit, self.year = source, params, unit, year
        self.copies: dict[str, tuple[str, Path]] = {}
        self.notes: list[str] = []
        self.scheme, self.known = study.scheme, known_institutions(study.years)

    def plan(self) -> dict[str, Any]:
        source, settings, problems = self.source, self.source.settings, Problems()
        survey = self._survey()
        wanted = {
            "quality": ({"survey": "survey", "topics": "topics"}, settings.quality),
            "mentality": ({"survey": "survey", "topics": "factors"}, settings.mentality),
            "recommend": (
                {"ratings": "ratings", "students": "students", "courses": "courses"},
                {"by": self._institution_in("ratings")} | settings.recommend,
            ),
            "tree": ({"table": "survey"}, settings.tree),
            "cluster": ({"table": "students"}, settings.cluster),
        }
        export = None if survey is None else export_of(survey)
        asked = export is not None and export.find(mentality_items()[0].name)
        has_data = {
            "quality": bool(settings.quality),
            "mentality": bool(settings.mentality or asked),
            "recommend": bool(settings.recommend or source.entry("ratings")),
            "tree": bool(settings.tree),
            "cluster": bool(settings.cluster or source.entry("students")),
        }
        if survey is not None and not settings.quality:
            self.notes.append(
                _("For quality indices, name the survey's outcome as target under [quality].")
            )
        parts = {}
        for part, (tables, options) in wanted.items():
            with problems.gathering():
                if has_data[part]:
                    given = {
                        name: [value]
                        if takes_list(part, name) and not isinstance(value, list)
                        else value
                        for name, value in options.items()
                    }
                    parts[part] = values = self._values(part, tables, given)
                    if survey is None or export is None:
                        continue
                    if part in _OWN_ITEMS and (tables | given)["survey"] == "survey":
                        values |= self._read_as_graded(part, values, export)
                    elif part == "tree" and (tables | given)["table"] == "survey":
                        values |= self._tree_on_survey(values, survey, export)
        problems.raise_any()
        return {"parts": parts, "notes": self.notes}

    def _survey(self) -> Table | None:
        """The survey, of which the jobs get only the graded year's rows; None if it has none."""
        if (entry := self.source.entry("survey")) is None:
            return None
        given = self.source.read(entry, ["institution"])
        table = self._spelled_alike(given)
        years, labels = read_years(table, self.source.settings.find(table, "year"), Problems())
        if labels and self.year and (years != self.year).any():
            table = table.take(years == self.year)
        if table is not given:
            self._write("survey", table)
        return table if len(table) else None

    def _spelled_alike(self, survey: Table) -> Table:
        """A university that is there under its code and its name too is one, as in grading."""
        by = self.source.settings.find(survey, "institution") or export_of(survey).institution()
        if by is None or by not in survey.columns:
            return survey
        homes = survey.identifiers(by, Problems(), required=False)
        codes = {n: self.known.get(n) or self.known.get(key(n)) or n for n in homes.unique()}
        if len(set(codes.values())) == len(codes):
            return survey
        return replace(survey, cells=survey.cells.assign(**{by: homes.map(codes).astype("str")}))

    def _read_as_graded(self, part: str, values: dict[str, Any], export: Export) -> dict[str, Any]:
        """The study's scale, labels and reversed items, as a survey job's options."""
        settings = self.source.settings
        labels = [f"{label}={n}" for label, n in settings.labels.items() if label and 1 <= n <= 11]
        leaves = {leaf.code: leaf for leaf in self.scheme.leaves}
        headed = match_headers(export.table.columns, leaves, settings)
        turned = [
            headed.get(name) or _column(export, *settings.headers(name), name)
            for name in settings.reversed_items
        ]
        items: set[str | None] = set()
        with suppress(InputError):  # the job itself reports a faulty table of topics
            files = dict(self.copies.values())
            own = read_topics(files[values["topics"]]) if "topics" in values else _OWN_ITEMS[part]()
            items = {_column(export, item.name, *item.aliases) for item in own}
        return {
            "points": values.get("points", settings.survey_points),
            "label": [*labels, *values.get("label", [])],
            "reverse": [*(c for c in turned if c and c in items), *values.get("reverse", [])],
        }

    def _tree_on_survey(
        self, values: dict[str, Any], survey: Table, export: Export
    ) -> dict[str, Any]:
        """A tree names questions as a survey job does, and omits the same small universities."""
        found: dict[str, Any] = {}
        for name in load_kind("tree").params.marked(kind.ColumnOf).keys() & values.keys():
            given = values[name]
            columns = [export.find(n) or n for n in (given if isinstance(given, list) else [given])]
            found[name] = columns if isinstance(given, list) else columns[0]
        if by := self.source.settings.find(survey, "institution") or export.institution():
            homes = survey.texts(by) if by in survey.columns else pd.Series("", survey.cells.index)
            if (hidden := exposed(homes != "", homes) & (homes != "")).any():
                self._write("tree/survey", survey.take(~hidden.to_numpy()))
                found["table"] = self.copies["tree/survey"][0]
        return found

    def _institution_in(self, name: str) -> str | None:
        entry = self.source.entry(name)
        return self.source.settings.find(self.source.read(entry), "institution") if entry else None

    def _values(self, part: str, tables: dict[str, str], options: dict[str, Any]) -> dict[str, Any]:
        """The part's parameters. A setting for an input names one of the study's tables."""
        model, place = load_kind(part).params, Place(SETTINGS_FILE)
        values = {"seed": self.params.seed, "language": self.params.language} | options
        if "synthetic" in model.model_fields:
            values["synthetic"] = self.source.settings.synthetic
        paths = {}
        for name in model.marked(kind.Source):
            table = str(values.pop(name, tables.get(name, "")))
            if copy := self._copy(table):
                values[name], paths[name] = copy
            elif name in options or model.model_fields[name].is_required():
                message = _(
                    "[{part}] needs the table {table}, which the study lacks.",
                    part=part,
                    table=table,
                )
                raise InputError(Problem(message, place))
        try:
            checked = model(**values | paths)
        except ValidationError as error:
            faults = (
                f"[{part}] {'.'.join(map(str, f['loc']))}: {reason_of(f)}" for f in error.errors()
            )
            raise InputError(*(Problem(fault, place) for fault in faults)) from error
        if part in ON_ENGINE and self.params.engine != "auto":
            values["engine"] = self.params.engine
        elif "engine" in model.model_fields and chosen_engine(checked) == "spark":
            values["engine"] = "local"  # a stage's queue is fixed before the study is read
        return values

    def _copy(self, name: str) -> tuple[str, Path] | None:
        """The table as a scratch file of its own, by that file's name and path."""
        entry = self.source.entry(name) if name and name not in self.copies else None
        if entry and entry.sheet is not None:
            self._write(name, self.source.read(entry))
        elif entry:
            self.source.note_hash(entry)
            shutil.copyfile(entry.path, self._claim(name, PurePosixPath(entry.name).name))
        return self.copies.get(name)

    def _write(self, name: str, table: Table) -> None:
        """Blank rows keep each row at the number that it has in the study, for messages."""
        rows = range(2, int(table.cells.index.max()) + 1) if len(table) else []
        cells = table.cells if table.typed else table.cells.reindex(rows)
        write_csv(cells, self._claim(name, f"{name}.csv"))

    def _claim(self, name: str, file: str) -> Path:
        self.copies[name] = f"tables/{file}", self.unit.scratch(f"tables/{file}")
        return self.copies[name][1]
