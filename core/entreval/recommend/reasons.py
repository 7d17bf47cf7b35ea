"""Why a course is on a list, in words. No reason names or counts other students."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Literal

from entreval.language import N_, _
from entreval.recommend.links import FROM_COHORT

Basis = Literal["history", "attributes", "fallback"]


class Ground(IntEnum):
    """What put a course on a list. A ground of 0 or more is a course that the student took."""

    COHORT = FROM_COHORT
    NEIGHBOURS = -2
    FACTORS = -3
    POPULAR = -4
    NO_RECORD = -5
    OPTED_OUT = -6
    UNTRIED = -7


_WORDS = {
    Ground.NEIGHBOURS: N_("Predicted from the students most like you who took it."),
    Ground.FACTORS: N_("Among the best predicted matches for you."),
    Ground.POPULAR: N_("Among the most popular courses open to you."),
    Ground.NO_RECORD: N_(
        "Among the most popular courses open to you: nothing personal is known to go on yet."
    ),
    Ground.OPTED_OUT: N_(
        "Among the most popular courses open to you: you opted out of personalisation."
    ),
    Ground.UNTRIED: N_("A new course, which nobody has taken yet."),
}


def basis(ground: int) -> Basis:
    if ground == Ground.COHORT:
        return "attributes"
    return "history" if ground >= Ground.FACTORS else "fallback"


def reason(ground: int, category: str, names: Sequence[str], attributes: Sequence[str]) -> str:
    """`category` is that of a new course that its category stands in for, and otherwise empty."""
    if ground >= 0 and category:
        return _(
            "New in {category}, a category that goes with {course}, which you took.",
            category=category,
            course=names[ground],
        )
    if ground >= 0:
        return _("Because you took {course}.", course=names[ground])
    if ground != Ground.COHORT:
        return _(_WORDS[Ground(ground)])
    if category:
        return _(
            "New in {category}, a category that suits students like you in: {attributes}.",
            category=category,
            attributes=", ".join(attributes),
        )
    return _("Suits students like you in: {attributes}.", attributes=", ".join(attributes))
