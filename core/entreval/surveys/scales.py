"""Telling which scale each column of a questionnaire is on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from entreval.arrays import Mask
from entreval.surveys import labels as words
from entreval.surveys.cells import Cells

# Rarer than this, a 0, a 6 or a 7 is a slip of the hand, and must not rescale everyone's answers.
_STRAY = 0.02
# So many answers on one point, with none beyond, are no accident: in all items, and in one.
_MANY, _MANY_IN_AN_ITEM = 20, 50
# So many answers that a longer scale would have drawn are not missing by chance.
_MISSED = 10


@dataclass(frozen=True)
class Scale:
    """How one column was read. A saved model keeps these, to read later files alike."""

    points: int = 5
    first: int = 1
    """The lowest code: 1, or 0."""
    descending: bool = False
    """Whether the file's own value labels put the best answer at the lowest code."""
    labels: dict[str, int] = field(default_factory=dict)


def find_scales(
    cells: Mapping[str, Cells], points: int | None, own: Mapping[str, int], ordinal: bool
) -> dict[str, Scale]:
    """Each column's scale. `own` has the user's labels, by their keys."""
    senses = {column: found for column, each in cells.items() if (found := each.senses())}
    ladders = words.choose_ladders(senses, dict.fromkeys(cells, points))
    if not (points or own or ordinal):
        ladders |= words.forced_choices(
            {c: senses[c] for c in senses if cells[c].all_words}, ladders
        )
    scales = _coded_scales(cells, points)
    for column, coded in scales.items():
        ladder = ladders.get(column, {})
        least = 0 if ladder and cells[column].all_words else coded.points
        size = points or max(least, *ladder.values(), *own.values(), 0)
        if ladder and least > words.points_of(ladder):
            ladder = words.choose_ladders({column: senses[column]}, {column: size})[column]
        scales[column] = labelled(cells[column], replace(coded, points=size), ladder, own)
    return scales


def carry_scales(
    cells: Mapping[str, Cells], earlier: Sequence[Scale], own: Mapping[str, int]
) -> dict[str, Scale]:
    """The scales that another file had, with the labels that this one uses."""
    scales = dict(zip(cells, earlier, strict=True))
    senses = {column: found for column, each in cells.items() if (found := each.senses())}
    ladders = words.choose_ladders(senses, {column: s.points for column, s in scales.items()})
    return {c: labelled(cells[c], scale, ladders.get(c, {}), own) for c, scale in scales.items()}


def labelled(cells: Cells, scale: Scale, ladder: words.Ladder, own: Mapping[str, int]) -> Scale:
    """The scale with the points of this column's labels, and the direction that they show."""
    known = {words.label_key(label): point for label, point in scale.labels.items()} | dict(own)
    labels = {
        word: point
        for word in cells.worded.values()
        if (point := known.get(words.label_key(word), ladder.get(words.sense_of(word) or "")))
    }
    return replace(scale, descending=_descending(cells, scale), labels=labels)


def _heights(cells: Cells) -> dict[float, int]:
    """The rough place, from 1 to 5, of each code that the file gives a known name."""
    senses = {code: words.sense_of(cells.named[code]) for code in sorted(cells.named)}
    return {code: words.height(sense) for code, sense in senses.items() if sense}


def _descending(cells: Cells, scale: Scale) -> bool:
    heights = _heights(cells)
    if not heights:
        return scale.descending
    low, high = min(heights), max(heights)
    if heights[low] != heights[high]:
        return heights[low] > heights[high]
    # One label shows the direction only if it is an extreme, which belongs at an end.
    side = low - scale.first - (scale.points - 1) / 2
    return side * (heights[low] - 3) < 0 if heights[low] in (1, 5) else scale.descending


def _named_scale(cells: Cells) -> Scale | None:
    """The scale whose two ends the file names: of 5 or 7 points, or between two extremes."""
    if not cells.named or (low := min(cells.named)) not in (0, 1):
        return None
    high, heights = max(cells.named), _heights(cells)
    extremes = {heights.get(low), heights.get(high)} == {1, 5} and high - low in (3, 5)
    ends_there = extremes and not (cells.numbers > high).any()
    return Scale(int(high - low) + 1, int(low)) if high - low in (4, 6) or ends_there else None


def _coded_scales(cells: Mapping[str, Cells], points: int | None) -> dict[str, Scale]:
    """The scale of each column's numbers."""

    def common(*codes: float) -> bool:
        shares = [c.share(*codes) for c in cells.values() if not np.isnan(c.numbers).all()]
        count = sum(c.count(*codes) for c in cells.values())
        return count > 1 and (sum(shares) / len(shares) >= _STRAY or max(shares) >= 10 * _STRAY)

    seen = {code for c in cells.values() for code in c.numbers.tolist()}
    size = points or (7 if common(6, 7) else 5)
    first = 0 if common(0) and size not in seen and (points or size - 1 in seen) else 1
    counts = [
        (c.count(*range(8)), c.count(4 + first), c.count(5 + first, 6 + first))
        for c in cells.values()
    ]
    answered, fives, above = np.reshape(counts, (-1, 3)).T
    stops = stops_at_five(answered, fives, above)
    # An item with too few fives to tell goes with most of those that can be told.
    if stops.sum() >= max((above > 0).sum(), 1):
        stops = above == 0
    if points:
        return dict.fromkeys(cells, Scale(points, first))
    return {
        column: _named_scale(c) or Scale(5 if stopped or c.all_words else size, first)
        for (column, c), stopped in zip(cells.items(), stops, strict=True)
    }


def stops_at_five(answers: ArrayLike, fives: ArrayLike, above: ArrayLike) -> Mask:
    """Whether so many answers are 5, with none above, that the scale must end there."""
    many = np.greater_equal(fives, np.maximum(_MANY, np.multiply(answers, 0.05)))
    return np.asarray(many & np.equal(above, 0))


def piles_up(last: ArrayLike, before: ArrayLike) -> Mask:
    """Whether the last point used has clearly more answers than the one before it."""
    return np.asarray(np.subtract(last, before) > 2 * np.sqrt(np.add(last, before)))


def _breaks_off(counts: Sequence[int]) -> bool:
    """Whether counts that went on falling as these do would put many answers on the next point."""
    third, second, last = [0, *counts][-3:]
    fall = min(last / max(second, 1), 1)
    steepening = min(fall * third / second, 1) if third and second else 1
    return last * fall * steepening >= _MISSED


def early_ends(
    cells: Mapping[str, Cells], scales: Mapping[str, Scale]
) -> dict[tuple[int, bool], list[str]]:
    """The columns of bare numbers that stop short of their scales' tops.

    Each is listed under the code that it ends on, and whether a shorter scale is the likelier
    cause. The other cause is students who thought little of the course.
    """
    counts: dict[tuple[int, int], dict[str, list[int]]] = {}
    for column, each in cells.items():
        first, points = scales[column].first, scales[column].points
        if not each.worded and first + points - 1 not in each.named:
            codes = np.ceil(each.numbers)
            by_point = [int(each.counts[codes == first + at].sum()) for at in range(points)]
            counts.setdefault((first, points), {})[column] = by_point
    ends: dict[tuple[int, bool], list[str]] = {}
    for (first, points), columns in counts.items():
        whole = np.sum(list(columns.values()), axis=0)
        for at in range(1, points - 1):
            # A stray higher answer among hundreds on this point is a slip of the hand.
            everywhere = whole[at] >= max(_MANY, 100 * whole[at + 1 :].sum()) and whole[:at].any()
            for column, n in columns.items():
                alone = n[at] >= max(_MANY_IN_AN_ITEM, 0.15 * sum(n)) and not any(n[at + 1 :])
                if everywhere:
                    shorter = _breaks_off(whole[: at + 1].tolist())
                elif not (alone and any(n[:at])):
                    continue
                elif at == points - 2:  # other items reach the top, and this one is next to it
                    shorter = bool(piles_up(n[at], n[at - 1]))
                else:
                    shorter = _breaks_off(n[: at + 1])
                ends.setdefault((first + at, shorter), []).append(column)
    return ends
