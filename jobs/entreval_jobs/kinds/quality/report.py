"""The quality report, for the province or for one university."""

from statistics import fmean

from entreval.language import _
from entreval_jobs.reports.document import Bar, Block, Cell, Note, Section, Table, Text, figure
from entreval_jobs.surveys import blocks
from entreval_jobs.surveys.check_blocks import checks
from entreval_jobs.surveys.checks import Findings
from entreval_jobs.surveys.notes import own_model_note

_ITEMS_SHOWN = 10


def findings_blocks(findings: Findings) -> list[Block]:
    """A university's `findings.json` as blocks, for its own report or as part of another."""
    if findings["suppressed"]:
        return [Note(own_model_note(findings))]
    meaning = _(
        "A topic's index is the chance, out of 100, that a student's outcome is yes, judging by "
        "their answers on that topic alone. TQE is the same chance, judging by all the indices. "
        "One model, pooled over all respondents, gives every score. The intervals allow for which "
        "students happened to answer, and take that model as given."
    )
    return [
        *blocks.opening(findings),
        Section(_("Indices"), [Text(meaning), *_indices(findings)]),
        *blocks.ranking(findings),
        *_importance(findings),
        *blocks.model(findings, curves="institution" not in findings),
        *checks(findings),
    ]


def _indices(findings: Findings) -> list[Block]:
    means: dict[str, list[float]] = {entry["name"]: [] for entry in findings["scores"][1:]}
    for item in findings["items"]:
        means[item["topic"]] += [] if item["mean"] is None else [item["mean"]]
    answers = [figure(fmean(each) if each else None, 1) for each in means.values()]
    if "institution" in findings:
        unranked = findings["scores"][0]["rank"] and not all(e["rank"] for e in findings["scores"])
        text = _("A topic has no rank if its index predicts no better than chance.")
        table = blocks.scores(findings, {_("Mean answer (0 to 100)"): ["", *answers]})
        return [table, Text(text)] if unranked else [table]
    rows = [
        [
            name,
            answer,
            figure(each["auc"], 3),
            blocks.between(each["auc_low"], each["auc_high"], 3),
            _("Yes") if each["informative"] else _("No"),
        ]
        for name, answer, each in zip(means, answers, findings["topics"], strict=True)
    ]
    columns = [_("Topic"), _("Mean answer (0 to 100)"), _("Held-out AUC"), _("95% interval")]
    text = _(
        "Over all respondents, every index averages the share of yes, so only universities differ "
        "in it. The table shows how well each index predicts alone. Universities are ranked only "
        "on the topics that beat chance."
    )
    return [Text(text), Table([*columns, _("Beats chance")], rows)]


def _importance(findings: Findings) -> list[Block]:
    if not findings["model"].get("informative"):
        return []
    ordered = sorted(findings["items"], key=lambda item: -item["importance"])
    items = [item for item in ordered[:_ITEMS_SHOWN] if item["importance"] > 0]
    text = _(
        "How far the held-out AUC falls when an item's answers are shuffled. An item with a large "
        "fall and a low mean is a place to look first. This shows association, and not cause."
    )
    rows: list[list[Cell]] = [
        [
            blocks.item_name(item),
            item["topic"],
            Bar(figure(item["importance"], 3), item["importance"] / items[0]["importance"]),
            figure(item["mean"], 1),
        ]
        for item in items
    ]
    columns = [_("Item"), _("Topic"), _("Fall in AUC"), _("Mean answer (0 to 100)")]
    return [Section(_("The items that matter most"), [Text(text), Table(columns, rows, "lllr")])]
