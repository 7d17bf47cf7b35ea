"""The last stages: evaluate the study, with the other jobs' findings in its reports."""

from dataclasses import replace
from importlib import import_module
from typing import Any

from entreval.language import N_, _
from entreval.privacy import FEWEST_STUDENTS
from entreval.study.model import Study
from entreval.study.opinions import known_institutions
from entreval.study.snapshot import SNAPSHOT, load_snapshot
from entreval.tables.text import key, listed
from entreval_jobs import grouping
from entreval_jobs.kinds.evaluate import reporting, stages
from entreval_jobs.kinds.province import ProvinceParams
from entreval_jobs.kinds.province.options import as_settings
from entreval_jobs.kinds.province.parts import PARTS, PLAN, is_running
from entreval_jobs.reports.document import Block, Bullets, Note, Section, Table, Text, percent
from entreval_jobs.results import RESULT, write_json
from entreval_jobs.unit import Unit

_TITLES = {
    "quality": N_("Students' view of quality"),
    "mentality": N_("Students' entrepreneurial mentality"),
    "recommend": N_("Course recommendations"),
    "tree": N_("Rules behind the outcome"),
    "cluster": N_("Groups of students"),
}
_SURVEYS = ("quality", "mentality")
# A survey's first sections give its scores, and its ranking or drivers.
_SURVEY_SECTIONS = 2
_NOTES_SHOWN = _RULES_SHOWN = 5
_NAMES = "names.json"


def _findings_of(part: str, institution: str) -> str:
    return f"{part}/{grouping.folder_of(institution)}/findings.json"


def _survey_blocks(part: str, findings: dict[str, Any]) -> list[Block]:
    blocks = import_module(f"entreval_jobs.kinds.{part}.report").findings_blocks(findings)
    sections = [block for block in blocks if isinstance(block, Section)]
    notes = [replace(b, text=as_settings(part, b.text)) for b in blocks if isinstance(b, Note)]
    rule = findings.get("outcome")
    outcome = [Text(_("The outcome: {rule}", rule=as_settings(part, rule)))] if rule else []
    return [*outcome, *notes, *sections[:_SURVEY_SECTIONS]]


def _rule_blocks(tree: dict[str, Any]) -> list[Block]:
    """The outcome and its widest rules, which neither describe nor leave over a small group."""
    rules = sorted((r for r in tree["rules"] if r["rows"]), key=lambda r: -r["rows"])[:_RULES_SHOWN]
    if 0 < tree["rows"] - sum(rule["rows"] for rule in rules) < FEWEST_STUDENTS:
        rules = rules[:-1]
    rows = [[r["if"], r["then"], f"{r['rows']:,}", percent(r["confidence"], 1)] for r in rules]
    caption = _(
        "The widest rules. Confidence is the share of a rule's rows that it gets right. Rules show "
        "what goes with the outcome, and not what causes it."
    )
    table = Table([_("If"), _("Then"), _("Rows"), _("Confidence")], rows, "llrr", caption)
    return [Text(_("The outcome: {rule}", rule=tree["target"])), *([table] if rows else [])]


def _province_section(part: str, unit: Unit) -> Section:
    if part in unit.asides:
        text = _("This job could not run: {reason}", reason=unit.asides[part])
        return Section(_(_TITLES[part]), [Note(text, warning=True)])
    result = unit.earlier_json(f"{part}/{RESULT}")
    blocks: list[Block] = [Bullets(result["headline"][: 2 if part in _SURVEYS else None])]
    if names := list(result["set_aside"]):
        blocks.append(
            Note(
                _("Set aside for faults in their data: {names}.", names=listed(names)), warning=True
            )
        )
    if part in _SURVEYS:
        files = (_findings_of(part, each["institution"]) for each in result["universities"])
        universities = list(map(unit.earlier_json, files))
        blocks += _survey_blocks(part, result["province"] | {"universities": universities})
    else:
        blocks += _rule_blocks(result) if part == "tree" else []
        blocks += (Note(as_settings(part, note)) for note in result["notes"][:_NOTES_SHOWN])
    file = f"{part}/report.html"
    text = _("These findings enter no grade. Their full report is {file}.", file=file)
    text += " " + _("That file is in the draft, and a published edition leaves it out.")
    return Section(_(_TITLES[part]), [*blocks, Text(text)])


def _names_of(study: Study, year: str | None) -> dict[str, list[str]]:
    """What a survey may call each university: its code, or a name that means no other."""
    known, roster = known_institutions(study.years), study.year(year).roster
    return {
        code: [code, name] if known.get(name, known.get(key(name))) == code else [code]
        for code, name in zip(roster.ids, roster.names, strict=True)
    }


def score(params: ProvinceParams, unit: Unit) -> None:
    plan = unit.earlier_json(PLAN)
    study = replace(
        load_snapshot(unit.earlier(SNAPSHOT)), hashes=dict(sorted(plan["inputs"].items()))
    )
    write_json(_names_of(study, params.year), unit.scratch(_NAMES))
    stages.score(params, unit, study, [_province_section(part, unit) for part in plan["parts"]])


def report(params: ProvinceParams, unit: Unit) -> None:
    names = unit.earlier_json(_NAMES)[unit.key]
    sections = []
    for part in filter(lambda part: is_running(part, unit), _SURVEYS):
        files = (_findings_of(part, name) for name in names)
        if file := next(filter(unit.has, files), None):
            sections.append(
                Section(_(_TITLES[part]), _survey_blocks(part, unit.earlier_json(file)))
            )
    reporting.report(params, unit, sections)


def summarise(params: ProvinceParams, unit: Unit) -> None:
    findings = unit.earlier_json(stages.FINDINGS)
    findings["notes"] += unit.earlier_json(PLAN)["notes"]
    findings["parts"] = {
        part: unit.earlier_json(f"{part}/{RESULT}")["headline"]
        for part in PARTS
        if is_running(part, unit)
    }
    findings["headline"] += [
        f"{p}: {line}" for p, lines in findings["parts"].items() for line in lines[:1]
    ]
    stages.conclude("province", params, unit, findings)
