"""Training the quality model on the province, and on each university."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from entreval.errors import InputError
from entreval.language import N_, _
from entreval.surveys.logit import held_out_logit
from entreval.surveys.metrics import measure
from entreval.surveys.patterns import answered_mean, filled
from entreval.surveys.quality import QualityIndexModel
from entreval.surveys.questionnaires import quality_items
from entreval_jobs.kinds.quality import QualityParams
from entreval_jobs.kinds.quality.report import findings_blocks
from entreval_jobs.kinds.quality.scores import named, scores_of
from entreval_jobs.surveys import stages
from entreval_jobs.surveys.checks import Findings, item_findings
from entreval_jobs.surveys.design import Arrays, Design
from entreval_jobs.surveys.intake import take_in
from entreval_jobs.surveys.training import (
    FEWEST_OWN,
    model_findings,
    obstacle,
    outcome_of,
    shortfall,
    trainable,
)
from entreval_jobs.unit import Unit

# A university's own model ranks nobody, and on a topic's few items more trees add no accuracy.
POOLED_TREES, OWN_TREES = 100, 20


METHOD = stages.Method(
    "quality", "tqe", N_("The quality of entrepreneurship education"), findings_blocks, named
)


def _train(
    rows: pd.DataFrame, design: Design, trees: int, seed: int
) -> tuple[QualityIndexModel, Findings]:
    """The model, and what it found. Rows that the pooled model has scored are a university's."""
    known = trainable(rows)
    answers, outcome = design.answers(known), outcome_of(known)
    model = QualityIndexModel(design.topics, n_estimators=trees, random_state=seed)
    model.fit(answers, outcome)
    plain = held_out_logit(
        filled(answers, np.nan_to_num(answered_mean(answers, 0))), outcome, model.folds_
    )
    pooled = known["held_out"].to_numpy() if "held_out" in known else None
    found = model_findings(outcome, {"indices": model.held_out_, "logit": plain}, "indices", pooled)
    falls = dict(zip(model.items_, model.importances(answers, outcome).tolist(), strict=True))
    items = [
        item | {"importance": falls[at]} for at, item in enumerate(item_findings(rows, design))
    ]
    return model, {"model": found, "items": items}


def pool(params: QualityParams, unit: Unit) -> None:
    intake = take_in(params, unit, quality_items)
    design, rows = intake.design, intake.rows
    known = trainable(rows)
    if lack := shortfall(outcome_of(known), design):
        advice = _(
            "There are no indices without one. To score the answers themselves, run mentality "
            "with a table of these topics."
        )
        # The faults of the universities that were set aside may be the cause.
        raise InputError(f"{lack} {advice}", *unit.outcome.set_aside.values())
    model, found = _train(rows, design, POOLED_TREES, unit.seed)
    indices = np.empty((len(rows), len(design.topics)))
    indices[known.index] = model.indices_
    if len(others := rows.index.difference(known.index)):
        indices[others] = model.model_.of(design.answers(rows)[others])
    rows = rows.join(scores_of(model.model_, indices, design))
    rows["held_out"] = pd.Series(model.held_out_, known.index)
    found["informative"] = found["model"]["informative"]
    found["opposed"] = measure(
        ~outcome_of(known), answered_mean(design.answers(known), 1)
    ).informative
    found["too_small"] = len(known) < FEWEST_OWN
    alone = np.where(np.isnan(model.indices_), model.model_.usual_indices, model.indices_)
    found["topics"] = [asdict(measure(outcome_of(known), index)) for index in alone.T]
    found["upside_down"] = found["opposed"] and not params.positive and params.cut is None
    # An index that predicts nothing is noise, however narrow its interval.
    sound = found["informative"] and not found["upside_down"]
    ranked = [sound and each["informative"] for each in (found, *found["topics"])]
    stages.write_pooled(
        METHOD, unit, replace(intake, rows=rows), found, model.model_.arrays(), ranked
    )


def university(params: QualityParams, unit: Unit) -> None:
    def study(rows: pd.DataFrame, design: Design) -> tuple[Findings, Arrays]:
        if why := obstacle(outcome_of(trainable(rows))):
            return {"model": {"status": why}, "items": item_findings(rows, design)}, {}
        model, found = _train(rows, design, OWN_TREES, unit.seed)
        return found, model.model_.arrays()

    stages.visit_university(METHOD, params, unit, study)


def summary(params: QualityParams, unit: Unit) -> None:
    stages.sum_up(METHOD, params, unit)
