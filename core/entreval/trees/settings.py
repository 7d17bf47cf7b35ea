"""The choices that shape a tree."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, get_args

from entreval.errors import Problems
from entreval.language import _

Criterion = Literal["gain_ratio", "log_free", "log_free_m", "balanced"]
CRITERIA: tuple[Criterion, ...] = get_args(Criterion)


@dataclass(frozen=True)
class Settings:
    """The defaults are C4.5's."""

    criterion: Criterion = "gain_ratio"
    min_leaf: float = 2
    max_depth: int | None = None
    prune: bool = True
    confidence: float = 0.25
    raising: bool = True

    def __post_init__(self) -> None:
        problems = Problems()
        if self.criterion not in CRITERIA:
            problems.add(_("criterion must be one of {names}.", names=", ".join(CRITERIA)))
        if not (isinstance(self.min_leaf, Real) and self.min_leaf > 0):
            problems.add(_("min_leaf must be a number above 0."))
        depth = self.max_depth
        if depth is not None and not (isinstance(depth, Integral) and depth > 0):
            problems.add(_("max_depth must be a whole number above 0, or None."))
        if not (isinstance(self.confidence, Real) and 0 < self.confidence <= 0.5):
            problems.add(_("confidence must be above 0, and at most 0.5."))
        problems.raise_any()

    @property
    def depth_limit(self) -> int:
        return min(int(self.max_depth or 2**30), 2**30)
