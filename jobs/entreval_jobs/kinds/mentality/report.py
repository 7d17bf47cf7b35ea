"""The mentality report, for the province or for one university."""

from entreval.language import _
from entreval.scoring.grades import GRADES
from entreval_jobs.reports.document import (
    Bar,
    Block,
    Cell,
    Note,
    Section,
    Table,
    Text,
    figure,
    percent,
)
from entreval_jobs.surveys import blocks
from entreval_jobs.surveys.check_blocks import checks
from entreval_jobs.surveys.checks import Findings
from entreval_jobs.surveys.notes import own_model_note


def findings_blocks(findings: Findings) -> list[Block]:
    """A university's `findings.json` as blocks, for its own report or as part of another."""
    if findings["suppressed"]:
        return [Note(own_model_note(findings))]
    meaning = _(
        "Each student's answers are weighed into a score for each set of factors, and the sets "
        "into one. The best answer scores 100 and the worst 0. These are the students' means."
    )
    shares = zip(GRADES, findings["membership"], strict=True)
    grades = Table(
        [_("Grade"), _("Membership (%)")],
        [[_(grade), Bar(figure(100 * share, 1), share)] for grade, share in shares],
        "ll",
        _("How far the answers as a whole belong to each grade."),
    )
    return [
        *blocks.opening(findings),
        Section(_("Mentality profile"), [Text(meaning), blocks.scores(findings, {}), grades]),
        *blocks.ranking(findings),
        _factors(findings),
        *blocks.model(findings, curves=True),
        *checks(findings),
    ]


def _factors(findings: Findings) -> Section:
    shown = [item for item in findings["items"] if item["mean"] is not None]
    rows: list[list[Cell]] = [
        [
            blocks.item_name(item),
            item["topic"],
            percent(item["weight"], 1),
            Bar(figure(item["mean"], 1), item["mean"] / 100),
        ]
        for item in sorted(shown, key=lambda item: item["mean"])
    ]
    columns = [_("Factor"), _("Topic"), _("Weight"), _("Mean answer (0 to 100)")]
    return Section(_("Factors, weakest first"), [Table(columns, rows, "llrl", dense=True)])
