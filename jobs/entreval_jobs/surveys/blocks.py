"""The parts of a survey report that show scores and models, from findings as JSON holds them."""

from collections.abc import Mapping, Sequence

import numpy as np

from entreval.language import N_, _
from entreval.scoring.grades import CUTOFFS, GRADES, grades_of, hundredths
from entreval_jobs.reports import charts
from entreval_jobs.reports.document import (
    Badge,
    Block,
    Bullets,
    Cell,
    Facts,
    Heat,
    Note,
    Section,
    Span,
    Table,
    Text,
    figure,
    percent,
)
from entreval_jobs.surveys.checks import Findings
from entreval_jobs.surveys.notes import found_nothing, own_model_note, university_notes, warnings_of

_METHODS = {
    "indices": N_("Forests and logit"),
    "logit": N_("Plain logit"),
    "ga-bp": N_("GA-BP"),
    "bp": N_("Plain BP"),
    "pooled": N_("Pooled model"),
}
_WHOLES = {"quality": N_("Total quality (TQE)"), "mentality": N_("Mentality score")}


def grade_of(score: float) -> Badge:
    grade = int(grades_of(hundredths(np.array([score])), CUTOFFS)[0])
    return Badge(_(GRADES[grade]), grade)


def between(low: float | None, high: float | None, decimals: int = 2) -> str:
    if low is None or high is None:
        return "–"
    return _("{low} to {high}", low=figure(low, decimals), high=figure(high, decimals))


def _has_no_tqe(findings: Findings) -> bool:
    """Forests that learned nothing give everyone the share of yes, with a narrow interval."""
    return findings["kind"] == "quality" and found_nothing(findings)


def headline(province: Findings, universities: Sequence[Findings]) -> list[str]:
    whole = province["scores"][0]
    lines = [
        _(
            "{name}: {score} ({interval}), from {count:,} respondents",
            name=_(_WHOLES[province["kind"]]),
            score=figure(whole["score"]),
            interval=between(whole["low"], whole["high"]),
            count=province["respondents"],
        )
    ]
    if _has_no_tqe(province):
        lines[0] = _(
            N_("No usable TQE: {count:,} respondents are too few for the forests")
            if province["too_small"]
            else N_("No usable TQE: the model found nothing, in {count:,} respondents"),
            count=province["respondents"],
        )
    if metrics := province["model"].get("metrics"):
        areas = [f"{_(_METHODS[name])} {each['auc']:.3f}" for name, each in metrics.items()]
        lines.append(_("Held-out AUC: {areas}", areas=", ".join(areas)))
    for each in universities[:5]:
        if not each["suppressed"] and (entry := each["scores"][0])["rank"]:
            lines.append(f"{entry['rank']:>3}  {figure(entry['score']):>6}  {each['institution']}")
    return lines


def opening(findings: Findings) -> list[Block]:
    whole = findings["scores"][0]
    facts = [
        (_(_WHOLES[findings["kind"]]), figure(None if _has_no_tqe(findings) else whole["score"]))
    ]
    if "membership" in findings and whole["score"] is not None:
        facts.append((_("Grade"), grade_of(whole["score"]).text))
    if whole["rank"]:
        facts.append((_("Rank"), f"{whole['rank']} / {whole['ranked']}"))
    facts.append((_("Respondents"), f"{findings['respondents']:,}"))
    if findings.get("universities"):
        facts.append((_("Universities"), str(len(findings["universities"]))))
    if findings["model"]["status"] == "pooled":
        model = findings["model"]
        facts.append((_("Held-out AUC"), figure(model["metrics"][model["kept"]]["auc"], 3)))
    return [Facts(facts), *(Note(warning, warning=True) for warning in warnings_of(findings))]


def _span(entry: Findings) -> Cell:
    if entry["score"] is None:
        return "–"
    ends = (entry["low"] / 100, entry["score"] / 100, entry["high"] / 100)
    return Span(figure(entry["score"]), *ends)


def _rank(entry: Findings) -> str:
    return f"{entry['rank']} ({entry['rank_low']}–{entry['rank_high']})" if entry["rank"] else "–"


def scores(findings: Findings, more: Mapping[str, Sequence[Cell]]) -> Table:
    """The whole's score and each topic's, with `more` columns after them."""
    entries = findings["scores"]
    names = [_(_WHOLES[findings["kind"]]), *(entry["name"] for entry in entries[1:])]
    columns: dict[str, Sequence[Cell]] = {
        _("Topic"): names,
        _("Score"): [_span(entry) for entry in entries],
        _("95% interval"): [between(entry["low"], entry["high"]) for entry in entries],
    }
    if any(entry["rank"] for entry in entries):
        columns[_("Rank (90% range)")] = [_rank(entry) for entry in entries]
    if any(entry["province"] is not None for entry in entries):
        columns[_("All respondents")] = [figure(entry["province"]) for entry in entries]
    columns |= more
    return Table(list(columns), list(zip(*columns.values(), strict=True)), "llr")


def ranking(findings: Findings) -> list[Block]:
    """The province's table of universities, with each one's rank on each topic."""
    shown = [each for each in findings.get("universities", []) if not each["suppressed"]]
    notes = [Note(note) for note in university_notes(findings.get("universities", []))]
    if not shown:
        return list(notes)
    whole, topics = _(_WHOLES[findings["kind"]]), [e["name"] for e in findings["scores"][1:]]
    rows = [
        [
            each["institution"],
            f"{each['respondents']:,}",
            figure(each["scores"][0]["score"]),
            _rank(each["scores"][0]),
            *map(_heat, each["scores"][1:]),
        ]
        for each in shown
    ]
    columns = [_("University"), _("Respondents"), whole, _("Rank (90% range)"), *topics]
    caption = _("Each topic's score, with its rank in brackets. A darker cell is a better rank.")
    ends = shown if len(shown) <= 30 else shown[:15] + shown[-15:]
    chart = charts.intervals(
        [each["institution"] for each in ends],
        *([each["scores"][0][name] for each in ends] for name in ("score", "low", "high")),
        axis=whole,
        caption=_("Each university's score, with its 95% interval.")
        if ends is shown
        else _("The 15 highest and the 15 lowest scores, with their 95% intervals."),
    )
    table = Table(columns, rows, "lrrrc", caption, dense=True)
    return [Section(_("Universities"), [chart, table, *notes])]


def _heat(entry: Findings) -> Cell:
    if not entry["rank"]:
        return figure(entry["score"], 1)
    share = 1 - (entry["rank"] - 1) / (entry["ranked"] - 1)
    return Heat(f"{figure(entry['score'], 1)} ({entry['rank']})", 0.75 * share)


def model(findings: Findings, *, curves: bool) -> list[Block]:
    found = findings["model"]
    if found["status"] == "none":
        return []
    content: list[Block] = [Text(findings["outcome"])]
    if note := own_model_note(findings):
        content.append(Note(note))
    if metrics := found.get("metrics"):
        columns = [_("Method"), _("AUC"), _("95% interval"), _("Accuracy"), _("Sensitivity")]
        columns += [_("Specificity"), _("Youden's index"), _("Kappa")]
        rows = [
            [
                _(_METHODS[name]),
                figure(m["auc"], 3),
                between(m["auc_low"], m["auc_high"], 3),
                *(percent(m[share], 1) for share in ("accuracy", "sensitivity", "specificity")),
                figure(m["youden"], 3),
                figure(m["kappa"], 3),
            ]
            for name, m in metrics.items()
        ]
        caption = _(
            "On {count:,} responses that the models had not seen. An AUC of 0.5 is chance. "
            "The saved model: {method}.",
            count=metrics[found["kept"]]["rows"],
            method=_(_METHODS[found["kept"]]),
        )
        content.append(Table(columns, rows, caption=caption, dense=True))
    if metrics and curves:
        lines = {_(_METHODS[name]): tuple(curve) for name, curve in found["roc"].items()}
        chart = charts.lines(
            lines | {_("Chance"): ([0, 1], [0, 1])},
            x_axis=_("False positive rate"),
            y_axis=_("True positive rate"),
            caption=_("ROC curves on held-out responses."),
            domain=(0, 1),
            points=False,
        )
        content.append(chart)
    return [Section(_("How well the answers predict the outcome"), content)]


def item_name(item: Findings) -> str:
    return f"{item['item']} {item['label']}".strip()


def reading(how: Sequence[str], left_out: Sequence[str], asides: Mapping[str, str]) -> Section:
    content: list[Block] = [Bullets([*how, *left_out])]
    for name, reason in sorted(asides.items()):
        content.append(Note(_("Set aside {name}: {reason}", name=name, reason=reason), True))
    return Section(_("How the survey was read"), content)
