"""Words that the province's report and the universities' share."""

from collections.abc import Sequence

from entreval.language import _
from entreval.scoring.grades import GRADES
from entreval.scoring.profiles import Scale
from entreval_jobs.reports.document import amount, percent


def default_title() -> str:
    return _("Entrepreneurship education evaluation")


def rank_range(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}–{high}"


def interval_name(sensitivity: bool) -> str:
    return _("Sensitivity range of rank") if sensitivity else _("90% rank interval")


def interval_meaning(sensitivity: bool) -> str:
    if sensitivity:
        return _(
            "The range holds the rank in 90% of draws in which fixed weights move by up to 25%. "
            "It shows how sensitive a rank is to the weights, and is not a probability."
        )
    return _(
        "The interval holds the rank in 90% of draws with the experts and the answers resampled. "
        "Where two intervals overlap widely, the order of the two is not firm."
    )


def share_text(share: float) -> str:
    """A share of draws. One that is nearly certain is not shown as certain."""
    return ">99%" if 0.995 <= share < 1 else "<1%" if 0 < share <= 0.005 else percent(share)


def scoring_rules(cutoffs: Sequence[float] | None) -> list[str]:
    """The rules that every report states. A provisional run has no `cutoffs`."""
    rules = [
        _(
            "A measured indicator scores from 0 at its worst value to 100 at its best. Reviewers' "
            "and students' answers count from 0 (very poor) to 100 (very good). A blank scores 0."
        ),
        _(
            "The score is the weighted sum of the indicators' scores. Ranks are within the peer "
            "group and follow the score as printed, so equal scores share a rank."
        ),
    ]
    if cutoffs:
        steps = (f"{_(grade)} ≥ {cutoff:g}" for grade, cutoff in zip(GRADES, cutoffs, strict=False))
        rules.append(_("Grades: {steps}; otherwise very poor.", steps=", ".join(steps)))
    return rules


def goalposts_text(scale: Scale) -> str:
    sign = "%" if scale.in_percent else ""
    worst, best, best_to = (
        amount(post) + sign for post in (scale.worst, scale.best, scale.best_to)
    )
    text = f"{worst} → {best}"
    if scale.direction == "target":
        band = "–".join(dict.fromkeys([best, best_to]))
        text = _("Best at {band}; 0 at {distance} from it", band=band, distance=worst)
    return f"{text} (÷ {scale.per})" if scale.per else text
