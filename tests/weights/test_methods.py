import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import entreval
from entreval.study.template import standard_scheme
from entreval.weights.group import Ratings
from entreval.weights.mending import SCALE, mends
from entreval.weights.pairwise import reciprocal
from entreval.weights.random_index import random_index
from tests.weights.test_published_cases import upper

seeds = st.integers(0, 10_000)


def random_matrix(size, random):
    return reciprocal(upper(*(random.choice(SCALE, n) for n in range(size - 1, 0, -1))))


def test_weights_are_the_eigenvector_and_not_a_shortcut():
    result = entreval.ahp(upper([9, 1, 1], [9, 1], [1]))
    assert result.weights == pytest.approx([0.4711, 0.2476, 0.1232, 0.1580], abs=1e-4)
    assert not result.consistent
    assert result.method == "principal eigenvector"
    assert entreval.ahp(upper([1, 1], [9])).weights == pytest.approx(
        [0.2808, 0.5842, 0.135], abs=1e-4
    )


def test_a_matrix_of_twos_has_the_known_lambda():
    result = entreval.ahp(upper([2, 2, 2], [2, 2], [2]))
    assert (result.lambda_max, result.consistency_index) == pytest.approx(
        (4.1213, 0.0404), abs=1e-4
    )


def test_one_or_two_siblings_are_always_consistent():
    assert entreval.ahp([[1]]).weights == [1]
    pair = entreval.ahp([[1, 3], [0.333, 1]])
    assert pair.consistency_ratio == 0
    assert pair.weights == pytest.approx([0.75, 0.25], abs=1e-3)


def test_the_standard_scheme_has_the_weights_of_the_papers_matrix():
    table_2 = [
        [1, 1.076, 1.058, 1.06],
        [0.93, 1, 0.984, 0.985],
        [0.945, 1.017, 1, 1.002],
        [0.944, 1.015, 0.998, 1],
    ]
    scheme = standard_scheme()
    assert scheme.weights[scheme.tree.children[0]] == pytest.approx(
        entreval.ahp(table_2).weights, abs=5e-5
    )
    assert np.bincount(scheme.tree.depths).tolist() == [1, 4, 11, 28]
    assert all(node.words["name"] and node.words["name_zh"] for node in scheme.nodes[1:])


@given(seeds, st.integers(3, 20))
def test_any_matrix_agrees_with_lapack(seed, size):
    matrix = random_matrix(size, np.random.default_rng(seed))
    values, vectors = np.linalg.eig(matrix)
    vector = vectors[:, values.real.argmax()].real
    result = entreval.ahp(matrix)
    assert result.lambda_max == pytest.approx(values.real.max())
    assert result.weights == pytest.approx(vector / vector.sum())


@given(seeds)
def test_no_other_filling_has_a_smaller_lambda(seed):
    random = np.random.default_rng(seed)
    matrix = random_matrix(6, random)
    gaps = [(1, 2), (2, 5), (3, 4), (1, 5)]
    for i, j in gaps:
        matrix[i, j] = matrix[j, i] = np.nan
    result = entreval.ahp(matrix)
    for i, j in gaps:
        for factor in (0.99, 1.01):
            other = result.matrix.copy()
            other[i, j], other[j, i] = other[i, j] * factor, other[j, i] / factor
            assert np.linalg.eigvals(other).real.max() > result.lambda_max


def test_the_random_index_past_the_table_matches_a_simulation():
    random = np.random.default_rng(0)
    mean = np.mean([np.linalg.eigvals(random_matrix(20, random)).real.max() for _ in range(300)])
    assert random_index(20) == pytest.approx((mean - 20) / 19, abs=0.02)


def test_a_reversed_judgment_is_found_and_mended():
    weights = np.array([8, 4, 2, 1, 1])
    matrix = weights[:, None] / weights
    matrix[1, 3], matrix[3, 1] = 1 / 4, 4
    (mend,) = mends(matrix, "saaty-1980")
    assert (mend.row, mend.column, mend.value) == (1, 3, 4)
    assert mend.consistency_ratio == pytest.approx(0, abs=1e-9)


@given(seeds)
def test_kendalls_w_agrees_with_friedmans_statistic(seed):
    ratings = np.random.default_rng(seed).integers(1, 6, (12, 4)).astype(float)
    chi_squared = stats.friedmanchisquare(*ratings.T).statistic
    assert Ratings(ratings).concordance == pytest.approx(chi_squared / (12 * 3))


def test_a_constant_column_has_no_entropy_weight():
    assert entreval.entropy_weights([[0, 10], [0, 20], [0, 30]]).tolist() == [0, 1]
    assert entreval.entropy_weights([[1, 2]]).tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: entreval.ahp([[1, 3], [3, 1]]), "not reciprocals"),
        (lambda: entreval.ahp([[2, 3], [1 / 3, 1]]), "diagonal"),
        (lambda: entreval.ahp([[1, 0], [1, 1]]), "positive"),
        (lambda: entreval.ahp([[1, 2, 3], [1, 1, 1]]), "square"),
        (lambda: entreval.ahp([[1, "x"], [1]]), "numbers alone"),
        (lambda: entreval.ahp(upper([2, np.nan, np.nan], [np.nan, np.nan], [2])), "links 1 to 3"),
        (lambda: entreval.ahp([[1]], "mine"), "saaty-1980"),
        (lambda: entreval.fuzzy_evaluate([1], [[1, 0], [0, 1]]), "1 weights, but 2 rows"),
        (lambda: entreval.fuzzy_evaluate([-1, 2], [[1, 0], [0, 1]]), "from 0 up"),
        (lambda: entreval.fuzzy_evaluate([1], [[7, 3]]), "between 0 and 1"),
        (lambda: entreval.fuzzy_evaluate([1], [[1, 0]], "max"), "min-max"),
        (lambda: entreval.entropy_weights([[1, np.nan], [2, 3]]), "every cell"),
    ],
)
def test_unsound_arguments_are_refused(call, message):
    with pytest.raises(entreval.InputError, match=message):
        call()
