"""The report on a tree."""

from collections.abc import Mapping, Sequence

from entreval.language import _
from entreval.privacy import FEWEST_STUDENTS
from entreval.trees.model import Model
from entreval_jobs.kinds.tree.findings import Findings
from entreval_jobs.reports.charts import bars, intervals
from entreval_jobs.reports.document import (
    Bar,
    Block,
    Bullets,
    Cell,
    Facts,
    Heat,
    Note,
    Section,
    Table,
    Text,
    percent,
)
from entreval_jobs.reports.drawing import IN_REPORT, tree_chart

_MOST_RULES = 15
_MOST_ATTRIBUTES = 15
_MOST_CLASSES = 20


def tree_blocks(model: Model, findings: Findings) -> list[Block]:
    facts = [
        (_("Held-out accuracy"), percent(findings["accuracy"], 1)),
        (_("Majority-class baseline"), percent(findings["baseline"], 1)),
        (_("Rows"), f"{findings['rows']:,}"),
        (_("Leaves"), f"{findings['leaves']:,}"),
    ]
    caution = _("A tree shows what goes with a result, not what causes it. It enters no grade.")
    blocks: list[Block] = [Facts(facts), *(Note(note, warning=True) for note in findings["notes"])]
    drawing = tree_chart(model, IN_REPORT, findings.get("fewest_shown", FEWEST_STUDENTS))
    blocks += [Section(_("The tree"), [Text(caution), drawing]), _rules(findings)]
    blocks += [_importance(findings)] if findings["importance"] else []
    blocks += [_accuracy(findings)] if findings["validation"] else []
    return blocks + ([_comparison(findings)] if findings["comparison"] else [])


def universities_section(universities: Sequence[Findings], asides: Mapping[str, str]) -> Section:
    columns = [_("University"), _("Main attribute"), _("Rows"), _("Leaves"), _("Held-out accuracy")]
    columns += [_("Majority-class baseline"), _("Clearly better")]
    rows = [
        [
            own["institution"],
            own["main_attribute"] or "–",
            f"{own['rows']:,}",
            f"{own['leaves']:,}",
            percent(own["accuracy"], 1),
            percent(own["baseline"], 1),
            _("Yes") if own["beats_baseline"] else _("No"),
        ]
        for own in universities
    ]
    blocks: list[Block] = [
        Text(_("Each university's tree learned from its own rows alone, and has its own report.")),
        Table(columns, rows, "llr"),
    ]
    if asides:
        reasons = [_("Set aside {name}: {reason}", name=n, reason=r) for n, r in asides.items()]
        blocks.append(Bullets(reasons))
    return Section(_("Each university"), blocks)


def _rules(findings: Findings) -> Section:
    numbered = list(enumerate(findings["rules"], 1))
    widest = sorted(numbered, key=lambda pair: -(pair[1]["rows"] or 0))[:_MOST_RULES]
    rows: list[list[Cell]] = [
        [str(number), rule["if"], rule["then"], *_measures(rule)]
        for number, rule in sorted(widest, key=lambda pair: pair[0])
    ]
    rows.append(["", _("no rule applies"), findings["default_class"], "", "", ""])
    text = _(
        "The first rule that a row meets decides. Support is the share of all rows that meet a "
        "rule; confidence is the share of those that it gets right. Both are measured on the rows "
        "that the tree learned from, so new rows will fit a little less well."
    )
    columns = ["#", _("If"), _("Then"), _("Rows"), _("Support"), _("Confidence")]
    blocks: list[Block] = [Text(text), Table(columns, rows, "rllrrl")]
    if len(numbered) > len(widest):
        more = _("These are the widest of {count} rules; rules.txt has all.", count=len(numbered))
        blocks.append(Text(more))
    return Section(_("Rules"), blocks)


def _measures(rule: Findings) -> list[Cell]:
    if rule["rows"] is None:
        return [f"< {FEWEST_STUDENTS}", "–", "–"]
    confidence = Bar(percent(rule["confidence"], 1), rule["confidence"])
    return [f"{rule['rows']:,}", percent(rule["support"], 1), confidence]


def _importance(findings: Findings) -> Section:
    names = list(findings["importance"])[:_MOST_ATTRIBUTES]
    chart = bars(
        names,
        [100 * findings["importance"][name] for name in names],
        axis=_("Share of the information gained (%)"),
        caption=_("The attributes whose tests do most to separate the classes."),
        decimals=1,
    )
    return Section(_("What matters most"), [chart])


def _accuracy(findings: Findings) -> Section:
    validation, classes = findings["validation"], findings["classes"]
    if validation["folds"] > 1:
        method = _(
            "Each row was judged by a tree that had not seen it, in {folds} folds.", **validation
        )
    elif findings["training_rows"] < findings["rows"]:
        method = _("The tree was tested on {rows:,} rows that were kept from it.", **validation)
    else:
        method = _(
            "A second tree was tested on {rows:,} rows that were kept from it.", **validation
        )
    low, high = validation["interval"]
    spread = _("The accuracy's 95% interval is {low:.1%} to {high:.1%}.", low=low, high=high)
    wide = len(classes) > _MOST_CLASSES
    rows: list[list[Cell]] = [
        [
            name,
            *(Heat(f"{count:,}", count / max(sum(counts), 1)) for count in counts if not wide),
            percent(counts[at] / sum(counts) if sum(counts) else None, 1),
        ]
        for at, (name, counts) in enumerate(zip(classes, findings["confusion"], strict=True))
    ]
    columns = [_("True class"), *([] if wide else classes), _("Share found")]
    caption = "" if wide else _("Held-out rows by true class (down) and predicted class (across).")
    table = Table(columns, rows, "lc", caption, dense=len(classes) > 8)
    return Section(_("How well it predicts"), [Text(f"{method} {spread}"), table])


def _comparison(findings: Findings) -> Section:
    tested = findings["comparison"]
    chart = intervals(
        [row["criterion"] for row in tested],
        [100 * row["accuracy"] for row in tested],
        *([100 * row["interval"][end] for row in tested] for end in (0, 1)),
        axis=_("Held-out accuracy (%)"),
        caption=_(
            "Each criterion on the same {folds} folds of {rows:,} rows, with its 95% interval.",
            **tested[0],
        ),
    )
    rows = [[r["criterion"], percent(r["accuracy"], 1), f"{r['leaves']:,.1f}"] for r in tested]
    table = Table([_("Criterion"), _("Held-out accuracy"), _("Mean leaves")], rows)
    return Section(_("The four criteria"), [table, chart])
