"""Scoring each attribute at a node, and choosing the test.

An attribute is scored from a run of (code, class, weight) cells in order of code. A histogram is
such a run, and so are a node's rows in sorted order, so one scan serves both. The rules are those
of C4.5 Release 8, with the tolerances of Weka's J48.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.trees.branching import clear, total_and_most
from entreval.trees.coding import ENTRY, Entries, Layout
from entreval.trees.draft import MULTIWAY
from entreval.trees.kernels import inner
from entreval.trees.settings import CRITERIA, Settings

SMALL = 1e-6
_AVERAGE_SLACK = 1e-3
# Thresholds whose gains differ by less than this are tied, and the lowest wins.
_TIE = 1e-10
_TABLED_WEIGHTS = 2**18
_LOG_FREE, _LOG_FREE_M, _BALANCED = map(CRITERIA.index, ("log_free", "log_free_m", "balanced"))

SCORE = np.dtype(
    [(name, np.float64) for name in ("gain", "cost", "split", "ratio")]
    + [(name, np.int32) for name in ("below", "above", "branches")],
    align=True,
)
"""An attribute's best test, with no branches if it has none. A threshold falls between the codes
`below` and `above`, and its `cost` has been taken off its gain."""

Codes = NDArray[np.uint32]
Keys = NDArray[np.uint64]


class Cases(NamedTuple):
    """What is known of a node. The rows are needed only for attributes past the histogram's end."""

    counts: Floats
    histogram: Floats
    rows: Entries = np.empty(0, ENTRY)
    keys: Keys = np.empty((0, 0), np.uint64)
    """For each wide attribute, from `first_key` on: code << 32 | place in `rows`, in order."""
    first_key: int = 0


class Run(NamedTuple):
    codes: Codes
    labels: Codes
    weights: Floats


class Scorer(NamedTuple):
    """The settings, and one thread's working space."""

    criterion: int
    min_leaf: float
    max_depth: int
    table: Floats
    scores: NDArray[np.void]
    sums: Floats
    """Rows of class weights: known, left, and the terms of left and right."""
    cell_codes: Codes
    cell_labels: Codes
    gathered: Run


def scorer_for(layout: Layout, settings: Settings, *, rows: int, most_values: int) -> Scorer:
    """For up to `rows` sorted rows, and histograms of attributes with up to `most_values`."""
    cells = np.arange((most_values + 1) * layout.classes, dtype=np.uint32)
    return Scorer(
        CRITERIA.index(settings.criterion),
        float(settings.min_leaf),
        settings.depth_limit,
        _entropy_terms(),
        np.zeros(len(layout.sizes), SCORE),
        np.empty((4, layout.classes)),
        *np.divmod(cells, np.uint32(layout.classes)),
        Run(np.empty(rows, np.uint32), np.empty(rows, np.uint32), np.empty(rows)),
    )


@cache
def _entropy_terms() -> Floats:
    weights = np.arange(_TABLED_WEIGHTS, dtype=np.float64)
    return weights * np.log2(np.maximum(weights, 1))


@inner
def _term(weight: float, gini: bool, table: Floats) -> float:
    """What one class adds to an impurity: w log w, or for the log-free criteria w squared."""
    if gini:
        return weight * weight
    whole = np.int64(weight)
    if whole == weight and np.uint64(whole) < _TABLED_WEIGHTS:
        return float(table[np.uint64(whole)])
    return float(weight * np.log2(weight)) if weight > 0 else 0.0


@inner
def _impurity(weight: float, terms: float, gini: bool, table: Floats) -> float:
    """Entropy in bits, or the Gini index, times the weight."""
    if gini:
        return weight - terms / weight if weight > 0 else 0.0
    return _term(weight, gini, table) - terms


@inner
def _is_gini(scorer: Scorer) -> bool:
    return scorer.criterion == _LOG_FREE or scorer.criterion == _LOG_FREE_M


@inner
def _weigh(counts: Floats, gini: bool, table: Floats) -> tuple[float, float]:
    """The weight of these classes, and their impurity."""
    weight, terms = 0.0, 0.0
    for count in counts:
        weight, terms = weight + count, terms + _term(count, gini, table)
    return weight, _impurity(weight, terms, gini, table)


@inner
def _known_part(run: Run, missing: int, counts: Floats, known: Floats) -> Run:
    """The run without its missing values, which come last. `known` gets its class weights."""
    for label in range(len(counts)):
        known[label] = counts[label]
    end = len(run.weights)
    while end and run.codes[end - 1] == missing:
        end -= 1
        known[run.labels[end]] -= run.weights[end]
    return Run(run.codes[:end], run.labels[:end], run.weights[:end])


@inner
def _score_cuts(run: Run, total: float, classes: int, scorer: Scorer, score: np.void) -> None:
    """The threshold of most gain, less Release 8's cost of naming it among the candidates."""
    gini, table = _is_gini(scorer), scorer.table
    known, left = scorer.sums[0], scorer.sums[1]
    left_term, right_term = scorer.sums[2], scorer.sums[3]
    weight, left_weight, left_terms, right_terms = 0.0, 0.0, 0.0, 0.0
    for at in range(len(known)):
        left[at], left_term[at], right_term[at] = 0.0, 0.0, _term(known[at], gini, table)
        weight, right_terms = weight + known[at], right_terms + right_term[at]
    least = max(scorer.min_leaf, min(0.1 * weight / classes, 25.0)) - SMALL
    best = before = _impurity(weight, right_terms, gini, table)
    best_left, candidates, previous = 0.0, 0, np.uint32(0)
    for at in range(len(run.weights)):
        if run.weights[at] <= 0:
            continue
        code, label = run.codes[at], run.labels[at]
        if code != previous and left_weight >= least and left_weight > 0:
            if weight - left_weight < least:
                break
            candidates += 1
            after = _impurity(left_weight, left_terms, gini, table)
            after += _impurity(weight - left_weight, right_terms, gini, table)
            if after < best - _TIE * total:
                best, best_left = after, left_weight
                score["below"], score["above"] = previous, code
        previous, left_weight = code, left_weight + run.weights[at]
        moved = left[label] + run.weights[at]
        on_left, on_right = _term(moved, gini, table), _term(known[label] - moved, gini, table)
        left_terms += on_left - left_term[label]
        right_terms += on_right - right_term[label]
        left[label], left_term[label], right_term[label] = moved, on_left, on_right
    if best_left == 0:
        return
    # Equation 24 turns bits into units of Gini index by a factor of ln 2.
    cost = _term(float(candidates), False, table) / candidates * (np.log(2.0) if gini else 1.0)
    score["gain"], score["cost"] = (before - best - cost) / total, cost / total
    sizes = _term(best_left, gini, table) + _term(weight - best_left, gini, table)
    score["split"] = _impurity(total, sizes + _term(total - weight, gini, table), gini, table)
    score["branches"] = 2 if score["gain"] >= SMALL else 0


@inner
def next_branch(run: Run, at: int, below: int, counts: Floats) -> int:
    """Put in `counts` the branch that starts at cell `at`, and return where the next starts."""
    clear(counts)
    last = run.codes[at] if below == MULTIWAY else below if run.codes[at] <= below else 2**31
    while at < len(run.weights) and run.codes[at] <= last:
        counts[run.labels[at]] += run.weights[at]
        at += 1
    return at


@inner
def _score_values(run: Run, total: float, values: int, scorer: Scorer, score: np.void) -> None:
    """A branch for each value, of which two must hold enough."""
    gini, table, branch = _is_gini(scorer), scorer.table, scorer.sums[1]
    known, gain = _weigh(scorer.sums[0], gini, table)
    sizes, large, at = _term(total - known, gini, table), 0, 0
    while at < len(run.weights):
        at = next_branch(run, at, score["below"], branch)
        weight, impurity = _weigh(branch, gini, table)
        gain, sizes = gain - impurity, sizes + _term(weight, gini, table)
        large += weight > 0 and weight >= scorer.min_leaf - SMALL
    score["gain"] = gain / total if gain >= SMALL else 0.0
    score["split"] = _impurity(total, sizes, gini, table)
    score["branches"] = values if large >= 2 else 0


@inner
def run_of(layout: Layout, attribute: int, cases: Cases, scorer: Scorer) -> Run:
    """The attribute's known cells: from the histogram if that reaches it, else from the rows."""
    missing, start = layout.sizes[attribute], layout.starts[attribute] * layout.classes
    if start < len(cases.histogram):
        weights = cases.histogram[start : start + (missing + 1) * layout.classes]
        run = Run(scorer.cell_codes, scorer.cell_labels, weights)
    else:
        (codes, labels, weights), rows = scorer.gathered, cases.rows
        order = cases.keys[~layout.column[attribute]][cases.first_key :]
        for at in range(len(rows)):
            entry = rows[np.uint32(order[at])]
            codes[at], labels[at] = order[at] >> np.uint64(32), entry["label"]
            weights[at] = entry["weight"]
        run = Run(codes, labels, weights[: len(rows)])
    return _known_part(run, missing, cases.counts, scorer.sums[0])


@inner
def score_attributes(layout: Layout, cases: Cases, scorer: Scorer) -> None:
    """Fill `scorer.scores`."""
    total = total_and_most(cases.counts)[0]
    for attribute in range(len(layout.sizes)):
        score = scorer.scores[attribute]
        score["gain"], score["cost"], score["split"] = 0.0, 0.0, 0.0
        score["below"], score["branches"] = MULTIWAY, 0
        run = run_of(layout, attribute, cases, scorer)
        if layout.nominal[attribute]:
            _score_values(run, total, layout.sizes[attribute], scorer, score)
        else:
            _score_cuts(run, total, layout.declared_classes, scorer, score)
        score["ratio"] = score["gain"] * total / score["split"] if score["branches"] else 0.0
        score["split"] /= total
        if scorer.criterion == _LOG_FREE_M:
            score["ratio"] *= score["branches"]


@inner
def balance(layout: Layout, attribute: int, cases: Cases, scorer: Scorer) -> None:
    """Correct the attribute's ratio by the balance factor: equations 27 to 31."""
    run = run_of(layout, attribute, cases, scorer)
    score, known, branch = scorer.scores[attribute], scorer.sums[0], scorer.sums[1]
    weight, gini = total_and_most(known)[0], _is_gini(scorer)
    distance, entropies, at = 0.0, 0.0, 0
    while at < len(run.weights):
        at = next_branch(run, at, score["below"], branch)
        size, entropy = _weigh(branch, gini, scorer.table)
        entropies += entropy / size if size > 0 else 0.0
        for label in range(len(known)):
            distance += abs(branch[label] - size * known[label] / weight)
    score["ratio"] = abs(score["gain"] - distance / (2 * weight) * entropies) / score["split"]


@inner
def _winner(layout: Layout, scores: NDArray[np.void]) -> int:
    """The attribute of best ratio among those of at least average gain; -1 if there is none."""
    gains, tests = 0.0, 0
    for attribute in range(len(scores)):
        if scores[attribute]["branches"] and layout.averaged[attribute]:
            gains, tests = gains + scores[attribute]["gain"], tests + 1
    winner, best = -1, 0.0
    for attribute in range(len(scores) if tests else 0):
        score = scores[attribute]
        if score["ratio"] > best + SMALL and score["gain"] >= gains / tests - _AVERAGE_SLACK:
            winner, best = attribute, score["ratio"]
    return winner


@inner
def cut_of(layout: Layout, attribute: int, score: np.void) -> int:
    """C4.5's threshold: the largest value in the whole table that is not past the midpoint."""
    if score["below"] == MULTIWAY:
        return MULTIWAY
    values = layout.values[layout.starts[attribute] :]
    low, high = score["below"], score["above"]
    # A hair past the middle, so that 0.2 counts as halfway from 0.1 to 0.3.
    middle = values[low] + (values[high] / 2 - values[low] / 2) * (1 + 1e-9)
    while high - low > 1:
        probe = low + (high - low) // 2
        low, high = (probe, high) if values[probe] <= middle else (low, probe)
    return int(low)


@inner
def may_split(counts: Floats, depth: int, scorer: Scorer) -> bool:
    total, most = total_and_most(counts)
    enough = total >= 2 * scorer.min_leaf - SMALL
    return depth < scorer.max_depth and enough and total - most >= SMALL


@inner
def choose_test(layout: Layout, cases: Cases, scorer: Scorer, node: np.void) -> None:
    """Give the node its best test, or leave it a leaf."""
    score_attributes(layout, cases, scorer)
    scores = scorer.scores
    winner = _winner(layout, scores)
    if winner >= 0 and scorer.criterion == _BALANCED:
        most = 0
        for score in scores:
            most = max(most, score["branches"])
        if scores[winner]["branches"] == most:
            balance(layout, winner, cases, scorer)
            again = _winner(layout, scores)
            winner = again if again >= 0 else winner
    node["branches"] = 0
    if winner >= 0:
        node["attribute"], node["branches"] = winner, scores[winner]["branches"]
        node["cut"] = cut_of(layout, winner, scores[winner])
