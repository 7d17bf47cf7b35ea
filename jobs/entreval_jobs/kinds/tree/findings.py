"""What a tree job found, as `result.json` holds it."""

from collections.abc import Sequence
from typing import Any

from entreval.errors import Problem
from entreval.language import _
from entreval.privacy import too_few, withholding_note
from entreval.tables.text import listed
from entreval.trees.analysis import Analysis
from entreval.trees.attributes import Attribute, look_alikes
from entreval.trees.datasets import EXACT_VALUES, Dataset
from entreval.trees.identifiers import identifier_note
from entreval.trees.validation import Validation
from entreval.trees.wording import premise_words

Findings = dict[str, Any]

_SUMMARY = ("rows", "leaves", "accuracy", "baseline", "beats_baseline", "main_attribute")


def findings_of(
    dataset: Dataset, analysis: Analysis, notices: Sequence[Problem], fewest: int
) -> Findings:
    """A rule of under `fewest` rows gets no figures."""
    model, validation, rules = analysis.model, analysis.validation, analysis.rules
    shares = zip(model.attributes, model.importances.tolist(), strict=True)
    importance = sorted(((a.name, share) for a, share in shares if share), key=lambda p: -p[1])
    return {
        "target": model.target,
        "classes": model.classes,
        "rows": dataset.size,
        "dropped_rows": dataset.dropped,
        "training_rows": round(float(model.tree.weight[0])),
        "left_out": dataset.identifiers,
        "binned": dataset.binned,
        "passes": analysis.passes,
        "leaves": model.tree.leaves,
        "nodes": len(model.tree),
        "depth": int(model.tree.depths.max()),
        "accuracy": validation and validation.accuracy,
        "baseline": validation and validation.baseline,
        "beats_baseline": bool(validation and validation.beats_baseline),
        "validation": validation and _validation(validation),
        "confusion": validation and validation.confusion.tolist(),
        "main_attribute": importance[0][0] if importance else None,
        "importance": dict(importance),
        "rules": [
            {
                "if": premise_words(model, rule),
                "then": model.classes[rule.label],
                "rows": round(rule.covered) if shown else None,
                "support": rules.support(rule) if shown else None,
                "confidence": rule.confidence if shown else None,
            }
            for rule in rules.rules
            for shown in [rule.covered >= fewest]
        ],
        "fewest_shown": fewest,
        "default_class": model.classes[rules.default],
        "comparison": [
            {"criterion": criterion, "accuracy": tested.accuracy, **_validation(tested)}
            for criterion, tested in analysis.comparison.items()
        ],
        "notes": [*map(str, notices), *_notes(dataset, analysis, fewest)],
    }


def summary_of(findings: Findings) -> Findings:
    return {name: findings[name] for name in _SUMMARY}


def headline(findings: Findings) -> list[str]:
    lines = [_("Rows: {rows:,}. Leaves: {leaves:,}. Nodes: {nodes:,}. Depth: {depth}.", **findings)]
    if findings["validation"]:
        text = _(
            "Held-out accuracy: {accuracy:.1%}, against {baseline:.1%} for the majority class.",
            **findings,
        )
        lines.append(text)
    return lines


def _validation(validation: Validation) -> Findings:
    names = ("folds", "rows", "interval", "leaves")
    return {name: getattr(validation, name) for name in names}


def _notes(dataset: Dataset, analysis: Analysis, fewest: int) -> list[str]:
    notes = [identifier_note(name) for name in dataset.identifiers]
    for attribute in (*dataset.attributes, Attribute(dataset.target, dataset.classes)):
        if alike := look_alikes(attribute.categories or ()):
            text = _(
                "In the column “{name}”, “{one}” and “{other}” count as different values. If they "
                "are one, spell them alike.",
                name=attribute.name,
                one=alike[0],
                other=alike[1],
            )
            notes.append(text)
    if dataset.dropped:
        notes.append(_("Rows dropped for having no target: {count:,}.", count=dataset.dropped))
    if dataset.binned:
        text = _(
            "Thresholds on {names} fall on quantiles, since there are over {limit:,} different "
            "values. With --engine memory they are exact.",
            names=listed(dataset.binned),
            limit=EXACT_VALUES,
        )
        notes.append(text)
    if too_few(analysis.model.tree.weight, fewest).any():
        notes.append(withholding_note())
    if len(dataset.classes) == 1:
        notes.append(_("Every row is in one class, so there is nothing to tell apart."))
    elif analysis.validation and not analysis.validation.beats_baseline:
        text = _(
            "On held-out rows the tree is not clearly better than always answering the majority "
            "class. Do not rely on its rules."
        )
        notes.append(text)
    return notes
