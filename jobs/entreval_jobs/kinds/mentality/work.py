"""Profiling every student, and comparing the models on the province and on each university."""

from dataclasses import replace

import pandas as pd

from entreval.errors import InputError
from entreval.language import N_, _
from entreval.privacy import FEWEST_STUDENTS
from entreval.surveys.comparison import Comparison, compare
from entreval.surveys.outcome import cut_scale
from entreval.surveys.questionnaires import mentality_items
from entreval_jobs.kinds.mentality import MentalityParams
from entreval_jobs.kinds.mentality.report import findings_blocks
from entreval_jobs.kinds.mentality.scores import MEMBERSHIPS, named, profiles_of
from entreval_jobs.surveys import stages
from entreval_jobs.surveys.checks import Findings, item_findings
from entreval_jobs.surveys.design import Arrays, Design
from entreval_jobs.surveys.intake import take_in
from entreval_jobs.surveys.training import (
    model_findings,
    obstacle,
    outcome_of,
    shortfall,
    trainable,
)
from entreval_jobs.unit import Unit

# Folds are tested until they hold this many rows.
_POOLED_TEST, _OWN_TEST = 2000, 400


METHOD = stages.Method(
    "mentality", "score", N_("Entrepreneurial mentality"), findings_blocks, named
)


def _profile_findings(params: MentalityParams, rows: pd.DataFrame, design: Design) -> Findings:
    total = sum(item.weight for item in design.items)
    items = zip(item_findings(rows, design), design.items, strict=True)
    return {
        "membership": rows.loc[rows["used"] & rows["counted"], MEMBERSHIPS].mean().tolist(),
        "items": [found | {"weight": item.weight / total} for found, item in items],
        "derived": params.compare and not params.target,
        "model": {"status": "none"},
    }


def _compare(
    params: MentalityParams, known: pd.DataFrame, design: Design, seed: int
) -> tuple[Comparison, Findings]:
    """Rows that the pooled model has scored are a university's."""
    outcome, own = outcome_of(known), "held_out" in known
    enough = _OWN_TEST if own else _POOLED_TEST
    found = compare(
        design.answers(known), outcome, seed, hidden=params.hidden, enough=enough, every_row=not own
    )
    held_out = {method: scores[found.tested] for method, scores in found.held_out.items()}
    pooled = known["held_out"].to_numpy()[found.tested] if own else None
    return found, model_findings(outcome[found.tested], held_out, found.best, pooled)


def pool(params: MentalityParams, unit: Unit) -> None:
    intake = take_in(params, unit, mentality_items)
    design = replace(intake.design, operator=params.operator)
    rows = intake.rows.join(profiles_of(design.answers(intake.rows), design))
    if rows["used"].sum() < FEWEST_STUDENTS:
        raise InputError(
            _("Fewer than {count} respondents: no figure is shown.", count=FEWEST_STUDENTS)
        )
    found = _profile_findings(params, rows, design) | {"informative": None}
    if found["derived"]:
        scores = rows["s0"].where(rows["used"] & rows["counted"]).round(9).to_numpy()
        halves = cut_scale(_("Mentality score"), scores, params.cut)
        rows["outcome"], design = halves.yes, replace(design, outcome=halves.rule)
    arrays: Arrays = {}
    known = trainable(rows)
    if design.outcome and (lack := shortfall(outcome_of(known), design)):
        intake.cautions.append(_("No model was fitted, so there are only profiles.") + f" {lack}")
        design = replace(design, outcome="")
    if design.outcome:
        comparison, model = _compare(params, known, design, unit.seed)
        found |= {"model": model, "informative": model["informative"]}
        chances = comparison.predictor.probability(design.answers(rows))
        chances[known.index] = comparison.held_out[comparison.best]
        rows["held_out"], arrays = chances, comparison.predictor.arrays()
    scored = replace(intake, design=design, rows=rows)
    stages.write_pooled(METHOD, unit, scored, found, arrays, [True] * len(design.score_columns))


def university(params: MentalityParams, unit: Unit) -> None:
    def study(rows: pd.DataFrame, design: Design) -> tuple[Findings, Arrays]:
        found, known = _profile_findings(params, rows, design), trainable(rows)
        if not design.outcome:
            return found, {}
        if why := obstacle(outcome_of(known)):
            return found | {"model": {"status": why}}, {}
        comparison, model = _compare(params, known, design, unit.seed)
        return found | {"model": model}, comparison.predictor.arrays()

    stages.visit_university(METHOD, params, unit, study)


def summary(params: MentalityParams, unit: Unit) -> None:
    stages.sum_up(METHOD, params, unit)
