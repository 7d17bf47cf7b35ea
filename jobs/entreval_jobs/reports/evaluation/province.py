"""The province's report."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from entreval.language import _
from entreval.scoring.evaluation import Evaluation
from entreval.scoring.flags import KIND_NAMES
from entreval.scoring.grades import GRADES
from entreval_jobs.reports.document import (
    Block,
    Bullets,
    Facts,
    Note,
    Report,
    Section,
    Table,
    Text,
    figure,
)
from entreval_jobs.reports.evaluation.standings import heat_map, ranking, trends
from entreval_jobs.reports.evaluation.weights import panel, weights
from entreval_jobs.reports.evaluation.wording import default_title, scoring_rules
from entreval_jobs.reports.separation import separation_blocks

_FLAGS_SHOWN = 150
_NOTICES_SHOWN = 30


def province_report(evaluation: Evaluation, findings: Sequence[Section] = ()) -> Report:
    """`findings` are other jobs' sections, which follow the standings."""
    card = evaluation.card
    standing = _("Provisional scores and ranks") if card.provisional else _("Grades and ranks")
    sections = [
        Section(_("Ranking"), ranking(evaluation)),
        Section(_("Scores by branch"), heat_map(card)),
        Section(_("Over the years"), trends(evaluation)),
        Section(_("What separates the grades"), _separation(evaluation)),
        *findings,
        Section(_("Weights and goalposts"), weights(card)),
        Section(_("The expert panel"), panel(evaluation)),
        Section(_("Data flags"), _flags(evaluation)),
        Section(_("Method"), method(evaluation)),
    ]
    notes = [
        Note(note, warning=card.provisional and not at) for at, note in enumerate(evaluation.notes)
    ]
    return Report(
        card.study.settings.title or default_title(),
        " · ".join(filter(None, (standing, card.year.label))),
        [_facts(evaluation), *notes, *(section for section in sections if section.blocks)],
        card.study.settings.synthetic,
    )


def _facts(evaluation: Evaluation) -> Facts:
    card = evaluation.card
    facts = [
        (_("Institutions"), figure(len(card.published), 0)),
        (_("Indicators"), figure(len(card.study.scheme.leaves), 0)),
        (_("Median score"), figure(float(np.median(card.published)) / 100)),
        (_("Highest score"), figure(card.published.max() / 100)),
        (_("Lowest score"), figure(card.published.min() / 100)),
        (_("Data flags"), figure(len(evaluation.flags), 0)),
    ]
    return Facts(facts)


def _separation(evaluation: Evaluation) -> list[Block]:
    card = evaluation.card
    if card.provisional:
        return []
    scores = pd.DataFrame(
        card.leaf_scores, columns=[leaf.label for leaf in card.study.scheme.leaves]
    )
    grades = pd.Categorical.from_codes(card.grades, [_(grade) for grade in GRADES])
    return separation_blocks(scores, pd.Series(grades), evaluation.seed)


def _flags(evaluation: Evaluation) -> list[Block]:
    flags, notices = evaluation.flags, evaluation.card.study.notices
    roster = evaluation.card.year.roster
    blocks: list[Block] = [Text(_("No figure is missing or looks suspect."))]
    if flags:
        counts = Counter(_(KIND_NAMES[flag.kind]) for flag in flags).most_common()
        rows = [
            (
                roster.called(roster.index[f.institution])
                if f.institution in roster.index
                else f.institution,
                f.code,
                _(KIND_NAMES[f.kind]),
                f.message,
                str(f.place),
            )
            for f in flags[:_FLAGS_SHOWN]
        ]
        columns = [_("Institution"), _("Indicator"), _("Flag"), _("Detail"), _("Where")]
        cut = _("The first {count}; flags.csv lists them all.", count=_FLAGS_SHOWN)
        blocks = [
            Text(_("These figures are missing or look suspect. No flag has changed a figure.")),
            Text(" · ".join(f"{kind} {count:,}" for kind, count in counts)),
            Table(columns, rows, "l", cut if len(flags) > len(rows) else "", dense=True),
        ]
    if notices:
        listed = Bullets([str(notice) for notice in notices[:_NOTICES_SHOWN]])
        blocks.append(Section(_("How the files were read"), [listed]))
    return blocks


def method(evaluation: Evaluation) -> list[Block]:
    card, spread = evaluation.card, evaluation.uncertainty
    rules = scoring_rules(None if card.provisional else card.study.settings.cutoffs)
    if spread:
        rules.append(
            _(
                "Intervals come from {draws:,} draws, with the seed {seed}.",
                draws=spread.draws,
                seed=evaluation.seed,
            )
        )
        if card.weighting.resampled:
            rules.append(_("Each draw resamples the experts, and weighs again."))
        if spread.sensitivity:
            rules.append(_("Each draw moves every fixed weight by up to 25% either way."))
        if card.year.answers:
            rules.append(_("Each draw resamples every institution's reviewers and students."))
    hashes = list(card.study.hashes.items())
    caption = _("The files that were read. result.json gives every hash in full.")
    files = Table(
        [_("File"), "SHA-256"],
        [(n, h[:32] + "…") for n, h in hashes[:20]],
        "l",
        caption,
        dense=True,
    )
    return [Bullets(rules), files]
