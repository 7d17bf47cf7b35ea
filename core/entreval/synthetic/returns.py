"""The synthetic universities' returns and reviews, and a synthetic panel."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from entreval.arrays import Floats
from entreval.scoring.grades import GRADES
from entreval.study.scheme import Node, Scheme
from entreval.study.template import standard_scheme
from entreval.weights.mending import SCALE, judgment_text
from entreval.weights.pairwise import ahp

YEARS = (2023, 2024, 2025)
EXPERTS = 9
REVIEWERS = 5
# Each measured leaf's worst and best. Those with `per` are counts or sums for each student.
_PER_STUDENT = {
    "C12": (0.001, 0.005), "C33": (0.0, 0.002), "I11": (0.002, 0.008), "I12": (0.001, 0.007),
    "I13": (0.0002, 0.0016), "I21": (60, 400), "I22": (20, 160), "I31": (0.1, 0.7),
    "I32": (0.001, 0.006), "P23": (0.0002, 0.0014), "P*11": (0.001, 0.009), "P*12": (0.0, 0.003),
}  # fmt: skip
_PLAIN = {
    "I14": (10, 45), "I33": (30, 80), "P11": (2, 9), "P12": (2, 8), "P13": (2, 8),
    "P31": (80, 96), "P32": (15, 65), "P*22": (0.5, 4),
}  # fmt: skip


def example_scheme() -> Scheme:
    """The standard scheme, with goalposts, and with its weights left to the panel."""

    def fitted(node: Node) -> Node:
        worst, best = (_PER_STUDENT | _PLAIN).get(node.code, (np.nan, np.nan))
        per = "students" if node.code in _PER_STUDENT else ""
        node = replace(node, worst=float(worst), best=float(best), best_to=float(best))
        return replace(node, weight=np.nan, per=per, allow_na=node.code == "I22")

    scheme = standard_scheme()
    return Scheme([fitted(scheme.nodes[at]) for at in scheme.written])


def indicators(
    universities: pd.DataFrame, scheme: Scheme, random: np.random.Generator
) -> pd.DataFrame:
    """Counts and money are log-normal, so that a few universities tower over the rest."""
    count = len(universities)
    leaves = [scheme.leaves[at] for at in scheme.written_leaves if scheme.leaves[at].has_goalposts]
    strengths = {code: random.normal(0, 0.45, count) for code in "CIP"}
    quirks = {leaf.code: random.normal(0, 0.45, count) for leaf in leaves}
    growth = random.normal(0.08, 0.12, count)
    tables = []
    for year in YEARS:
        ago = YEARS[-1] - year
        table = universities[["institution", "name", "group"]].assign(year=year)
        table["students"] = (universities["size"] * (1 - 0.02 * ago)).round().astype(int)
        for leaf in leaves:
            level = universities["quality"] + strengths[leaf.code[0]] + quirks[leaf.code]
            level += random.normal(0, 0.12, count) - ago * growth
            span = leaf.best - leaf.worst
            if leaf.per:
                rate = (leaf.worst + 0.5 * span) * np.exp(0.5 * level)
                table[leaf.code] = (rate * table["students"]).round().astype("Int64")
            else:
                figure = leaf.worst + span * (0.53 + 0.27 * level)
                table[leaf.code] = figure.clip(0.6 * leaf.worst, 99.5).round(1)
        tables.append(table)
    latest = tables[-1]
    # Real returns have gaps, so one in twenty of these has too.
    for row in random.choice(count, count // 20, replace=False):
        latest.loc[row, random.choice([leaf.code for leaf in leaves])] = np.nan
    latest["I22"] = latest["I22"].astype("str").mask(random.random(count) < 0.03, "n/a")
    return pd.concat(tables[::-1])


def judgments(scheme: Scheme, random: np.random.Generator) -> pd.DataFrame:
    """Each expert leans their own way, but none is inconsistent."""
    rows = []
    for nodes in scheme.tree.children.values():
        shared = random.normal(0, 0.3, len(nodes))
        for expert in range(1, EXPERTS + 1):
            matrix = _consistent_matrix(shared, random)
            for a, b in combinations(range(len(nodes)), 2):
                pair = (scheme.nodes[nodes[a]].code, scheme.nodes[nodes[b]].code)
                rows.append((f"SYN-E{expert}", *pair, judgment_text(matrix[a, b])))
    return pd.DataFrame(sorted(rows, key=lambda row: row[0]), columns=["expert", "a", "b", "value"])


def _consistent_matrix(shared: Floats, random: np.random.Generator) -> Floats:
    while True:
        logs = shared + random.normal(0, 0.4, len(shared))
        matrix = SCALE[np.abs((logs[:, None] - logs)[..., None] - np.log(SCALE)).argmin(axis=-1)]
        if ahp(matrix).consistent:
            return np.asarray(matrix)


def reviews(
    universities: pd.DataFrame, scheme: Scheme, random: np.random.Generator
) -> pd.DataFrame:
    codes = [leaf.code for leaf in scheme.leaves if leaf.source == "judged"]
    reviewers = [f"SYN-R{number}" for number in range(1, REVIEWERS + 1)]
    axes = {"institution": universities["institution"], "code": codes, "reviewer": reviewers}
    count = len(universities)
    level = universities["quality"].to_numpy()[:, None, None]
    level = level + random.normal(0, 0.4, (count, len(codes), 1))
    level = level + random.normal(0, 0.3, (count, 1, REVIEWERS))
    tables = []
    for year in YEARS[::-1]:
        drift = random.normal(0.08 * (year - YEARS[-1]), 0.4, level.shape)
        grades = np.array(GRADES)[np.clip(np.rint(1.8 - level - drift), 0, 4).astype(int)]
        table = pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(
            index=False
        )
        tables.append(table.assign(grade=grades.ravel(), year=year))
    return pd.concat(tables)
