"""Worked examples from the literature, each with its source."""

import numpy as np
import pytest

import entreval
from entreval.scoring.hierarchy import Hierarchy
from entreval.weights.random_index import random_index

NAN = np.nan


def upper(*rows):
    """A matrix from the judgments above its diagonal."""
    matrix = np.full((len(rows) + 1,) * 2, NAN)
    for at, row in enumerate(rows):
        matrix[at, at + 1 :] = row
    return matrix


AHP = {
    # Wikipedia's car example, as given in Griffith's AHPy.
    "car": (
        upper([3, 7, 3], [9, 1], [1 / 7]),
        "donegan-dodd",
        [0.51, 0.234, 0.041, 0.215],
        0.08,
        1e-3,
    ),
    # Saaty (2008), Int. J. Services Sciences 1(1), as given in AHPy.
    "drinks": (
        upper(
            [9, 5, 2, 1, 1, 1 / 2],
            [1 / 3, 1 / 9, 1 / 9, 1 / 9, 1 / 9],
            [1 / 3, 1 / 4, 1 / 3, 1 / 9],
            [1 / 2, 1, 1 / 3],
            [2, 1 / 2],
            [1 / 3],
        ),
        "saaty-2005",
        [0.177, 0.019, 0.042, 0.116, 0.19, 0.129, 0.327],
        0.022,
        1e-3,
    ),
    # AHPy's README, on missing comparisons.
    "filled": (
        upper([1, 5, 2], [3, 4], [0.75]),
        "donegan-dodd",
        [0.3742, 0.3917, 0.0991, 0.1349],
        0.0372,
        1e-4,
    ),
    # Bozóki, Fülöp and Rónyai (2010), as given in AHPy.
    "incomplete": (
        upper([1, 5, 2], [3, 4], [NAN]),
        "donegan-dodd",
        [0.3738, 0.392, 0.0985, 0.1357],
        0.0372,
        1e-4,
    ),
    # Zhang Jingxin, the mathmodels manual, section 2.2.
    "travel": (
        upper([1 / 2, 4, 3, 3], [7, 5, 5], [1 / 2, 1 / 3], [1]),
        "saaty-1980",
        [0.26360349, 0.47583538, 0.0538146, 0.09806829, 0.10867824],
        0.01609027,
        1e-6,
    ),
}


@pytest.mark.parametrize("name", AHP)
def test_ahp_gives_the_published_weights_and_ratio(name):
    matrix, table, weights, ratio, tolerance = AHP[name]
    result = entreval.ahp(matrix, random_index=table)
    assert result.weights == pytest.approx(weights, abs=tolerance)
    assert result.consistency_ratio == pytest.approx(ratio, abs=tolerance)


def test_a_missing_pair_is_filled_as_bozoki_fills_it():
    assert entreval.ahp(AHP["incomplete"][0]).matrix[2, 3] == pytest.approx(0.7303, abs=1e-4)


def test_four_experts_pool_as_in_dargahis_prize():
    group = entreval.ahp_group(
        [
            upper([2, 4, 5], [3, 4], [2]),
            upper([0.8, 2, 4], [5, 7], [2]),
            upper([2, 3, 5], [3, 5], [2]),
            upper([5, 6, 7], [4, 6], [1]),
        ]
    )
    # The source takes row geometric means, hence the width.
    assert group.weights == pytest.approx([0.46973, 0.34067, 0.11600, 0.07359], abs=0.003)
    assert group.consensus == pytest.approx(0.9289, abs=1e-4)


def test_experts_who_each_favour_another_have_no_consensus():
    """Goepel (2018), IJAHP 10(3), section 4.2."""
    group = entreval.ahp_group(
        [upper([9, 9], [1]), upper([1 / 9, 1], [9]), upper([1, 1 / 9], [1 / 9])]
    )
    assert group.weights == pytest.approx([1 / 3] * 3, abs=1e-9)
    assert group.consensus == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("table", "values"),
    [
        ("saaty-1980", ".58 .9 1.12 1.24 1.32 1.41 1.45 1.49 1.51 1.54 1.56 1.57 1.59"),
        ("saaty-2005", ".52 .89 1.11 1.25 1.35 1.4 1.45 1.49 1.52 1.54 1.56 1.58 1.59"),
        (
            "alonso-lamata",
            ".5245 .8815 1.1086 1.2479 1.3417 1.4056 1.4499 "
            "1.4854 1.5141 1.5365 1.5551 1.5713 1.5838",
        ),
        (
            "donegan-dodd",
            ".4914 .8286 1.0591 1.1797 1.2519 1.3171 1.3733 "
            "1.4055 1.4213 1.4497 1.4643 1.4822 1.4969",
        ),
    ],
)
def test_random_indices_are_the_published_tables(table, values):
    assert [random_index(size, table) for size in range(1, 16)] == [
        0,
        0,
        *map(float, values.split()),
    ]


@pytest.mark.parametrize(
    ("table", "normalisation", "weights", "tolerance"),
    [
        # Porto's Decision.EntropyWeights, for Power Query.
        ([[300, 80, 60], [250, 70, 75], [400, 90, 50]], "min-max", [0.36, 0.31, 0.33], 0.005),
        # JMcDM, testentropy.jl.
        (
            [
                [2, 1, 4, 7, 6, 6, 7, 3000],
                [4, 1, 5, 6, 7, 7, 6, 3500],
                [3, 2, 6, 6, 5, 6, 8, 4000],
                [5, 1, 5, 7, 6, 7, 7, 3000],
                [4, 2, 5, 6, 7, 7, 6, 3000],
                [3, 2, 6, 6, 6, 6, 6, 3500],
            ],
            "none",
            [
                0.2996736,
                0.4413673,
                0.0700909,
                0.0212382,
                0.0490229,
                0.0230804,
                0.0477633,
                0.0477633,
            ],
            1e-6,
        ),
        # DvdBr3o's mathematical modelling notes.
        (
            [[9, 0, 0, 0], [8, 3, 0.9, 0.5], [6, 7, 0.2, 1]],
            "none",
            [0.00856537, 0.30716152, 0.39326471, 0.2910084],
            1e-7,
        ),
    ],
)
def test_entropy_gives_the_published_weights(table, normalisation, weights, tolerance):
    assert entreval.entropy_weights(table, normalisation) == pytest.approx(weights, abs=tolerance)


# Mathematical modelling lecture notes, chapter 22, pages 292 and 293.
PRIZE = (
    [0.35, 0.35, 0.1, 0.1, 0.1],
    [
        [0.35, 0.39, 0.22, 0.04],
        [0.17, 0.35, 0.39, 0.09],
        [0, 0.3, 0.44, 0.26],
        [0.09, 0.22, 0.3, 0.39],
        [0.43, 0.35, 0.22, 0],
    ],
)
# Example 8.4 on e-com-net.com.
CLOTHING = (
    [0.1, 0.2, 0.3, 0.4],
    [[0.2, 0.5, 0.2, 0.1], [0.7, 0.2, 0.1, 0], [0, 0.4, 0.5, 0.1], [0.2, 0.3, 0.5, 0]],
)
# The mathmodels manual, sections 10.3 and 10.2.
FARMING = (
    [0.2, 0.1, 0.15, 0.3, 0.25],
    [[0, 0, 0, 1], [0, 1, 0, 0], [0, 0.75, 0.25, 0], [0, 0.45, 0.55, 0], [1, 0, 0, 0]],
)
GARMENT = (
    [0.3, 0.3, 0.3, 0.1],
    [[0.8, 0.1, 0.1], [0.7, 0.2, 0.1], [0.6, 0.2, 0.2], [0.7, 0.1, 0.2]],
)


@pytest.mark.parametrize(
    ("case", "operator", "published", "tolerance"),
    [
        (PRIZE, "min-max", [0.35, 0.35, 0.35, 0.1], 1e-9),
        (PRIZE, "product-max", [0.12, 0.14, 0.14, 0.04], 0.005),
        (PRIZE, "weighted-average", [0.23, 0.35, 0.31, 0.11], 0.005),
        (PRIZE, "min-sum", [0.71, 1.0, 0.87, 0.33], 1e-9),  # worked by hand
        (CLOTHING, "min-max", [0.2, 0.3, 0.4, 0.1], 1e-9),
        (FARMING, "weighted-average", [0.25, 0.3475, 0.2025, 0.2], 1e-9),
        (GARMENT, "weighted-average", [0.7, 0.16, 0.14], 1e-9),
    ],
)
def test_fuzzy_operators_give_the_published_memberships(case, operator, published, tolerance):
    result = entreval.fuzzy_evaluate(*case, operator=operator)
    assert result.raw == pytest.approx(published, abs=tolerance)
    assert result.membership == pytest.approx(result.raw / result.raw.sum())


def test_fuzzy_scores_are_the_published_ones():
    assert entreval.fuzzy_evaluate(*FARMING).score([30, 60, 75, 90]) == pytest.approx(61.5375)
    assert entreval.fuzzy_evaluate(*GARMENT).score([90, 75, 50]) == pytest.approx(82)


def test_memberships_roll_up_two_levels_as_in_the_staff_appraisal():
    """Mathematical Modeling Algorithms and Applications, second edition, example 14.3."""
    tree = Hierarchy((-1, 0, 0, 0, 0, *[1] * 4, *[2] * 5, *[3] * 5, *[4] * 4))
    weights = [1, 0.4, 0.3, 0.2, 0.1, 0.2, 0.3, 0.3, 0.2, 0.3, 0.2, 0.1, 0.2, 0.2]
    weights += [0.1, 0.2, 0.3, 0.2, 0.2, 0.3, 0.2, 0.2, 0.3]
    rows = """
        .8 .15 .05 0 0   .2 .6 .1 .1 0    .5 .4 .1 0 0      .1 .3 .5 .05 .05
        .3 .5 .15 .05 0  .2 .2 .4 .1 .1   .4 .4 .1 .1 0     .1 .3 .3 .2 .1   .3 .2 .2 .2 .1
        .1 .3 .5 .1 0    .2 .3 .3 .1 .1   .2 .3 .35 .15 0   .1 .3 .4 .1 .1   .1 .4 .3 .1 .1
        .3 .4 .2 .1 0    .1 .4 .3 .1 .1   .2 .3 .4 .1 0     .4 .3 .2 .1 0
    """
    leaves = np.array(rows.split(), float).reshape(-1, 5)
    whole = tree.memberships(np.array(weights), leaves, "weighted-average")[0]
    assert whole == pytest.approx([0.288, 0.354, 0.2355, 0.0865, 0.036], abs=1e-9)
