"""A survey job's findings as tables."""

from collections.abc import Iterator, Sequence

import pandas as pd

from entreval.language import _
from entreval_jobs.surveys.blocks import grade_of
from entreval_jobs.surveys.checks import Findings
from entreval_jobs.surveys.notes import own_model_note

_RANKS = ("rank", "rank_low", "rank_high")
_BY_ITEM = ("item_total", "alpha_without", "looks_reversed")


def in_brief(findings: Findings) -> Findings:
    """What `result.json` holds of a university; its own `findings.json` has the rest."""
    kept = ("institution", "suppressed", "respondents", "scores", "screening")
    return {name: findings[name] for name in kept if name in findings} | {
        "note": own_model_note(findings)
    }


def _scores(findings: Findings) -> Findings:
    row: Findings = {"respondents": findings.get("respondents")}
    for at, entry in enumerate(findings.get("scores", [])):
        name = entry["name"]
        row |= {name: entry["score"], f"{name}_low": entry["low"], f"{name}_high": entry["high"]}
        if not at and "membership" in findings:
            row["grade"] = grade_of(entry["score"]).text
        row |= {(f"{name}_" if at else "") + rank: entry[rank] for rank in _RANKS}
    return row


def _items(findings: Findings) -> Iterator[Findings]:
    reliable = {
        item: {name: topic[name][at] for name in _BY_ITEM}
        for topic in findings["reliability"]
        for at, item in enumerate(topic["items"])
    }
    return (item | reliable.get(item["item"], {}) for item in findings["items"])


def _parts(findings: Findings) -> dict[str, list[Findings]]:
    if findings["suppressed"]:
        return {}
    metrics = findings["model"].get("metrics", {})
    return {
        "screening.csv": [{k: v for k, v in findings["screening"].items() if k != "numbered"}],
        "reliability.csv": [
            {k: v for k, v in topic.items() if k not in _BY_ITEM} | {"items": len(topic["items"])}
            for topic in findings["reliability"]
        ],
        "items.csv": list(_items(findings)),
        "change.csv": findings["change"],
        "metrics.csv": [{"method": method, **figures} for method, figures in metrics.items()],
    }


def result_tables(province: Findings, universities: Sequence[Findings]) -> dict[str, pd.DataFrame]:
    """Each file's table. All but `scores.csv` start with the rows of all respondents together."""
    everyone = province | {"institution": _("All respondents")}
    rows: dict[str, list[Findings]] = {}
    for findings in (everyone, *universities):
        for name, part in _parts(findings).items():
            rows.setdefault(name, [])
            rows[name] += [{"institution": findings["institution"], **row} for row in part]
    blank = dict.fromkeys(_scores(province))
    scores = [
        {"institution": each["institution"], **blank, **_scores(each), "note": own_model_note(each)}
        for each in universities or [everyone]
    ]
    found = {name: pd.DataFrame(part).round(4) for name, part in rows.items() if part}
    found["scores.csv"] = pd.DataFrame(scores).round(2)
    whole = r"(^|_)(rank|rank_low|rank_high)$|^(respondents|speeding)$"
    return {
        name: table.astype(dict.fromkeys(table.filter(regex=whole), "Int64"))
        for name, table in found.items()
    }
