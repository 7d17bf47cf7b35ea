"""pandas' labels say which judgment or factor is which."""

import pandas as pd
import pytest

import entreval

# Consistent, so the weights are 4 : 2 : 1.
ABC = pd.DataFrame([[1, 2, 4], [1 / 2, 1, 2], [1 / 4, 1 / 2, 1]], list("abc"), list("abc"))
WEIGHTS = pytest.approx([4 / 7, 2 / 7, 1 / 7])


def test_a_matrix_may_list_its_columns_in_another_order():
    assert entreval.ahp(ABC[list("cab")]).weights == WEIGHTS


def test_experts_may_list_the_items_in_different_orders():
    assert entreval.ahp_group([ABC, ABC.loc[list("cba"), list("bca")]]).weights == WEIGHTS


def test_unlabelled_rows_go_by_position():
    assert entreval.ahp(ABC.reset_index(drop=True)).weights == WEIGHTS


def test_labels_that_match_only_in_part_are_refused():
    with pytest.raises(entreval.InputError, match="a, b, c; and a, b, C"):
        entreval.ahp_group([ABC, ABC.rename(index={"c": "C"}, columns={"c": "C"})])


def test_weights_find_their_factors_by_label():
    memberships = pd.DataFrame([[1, 0], [0, 1]], ["q", "p"])
    found = entreval.fuzzy_evaluate(pd.Series({"p": 0.9, "q": 0.1}), memberships)
    assert found.membership == pytest.approx([0.1, 0.9])


def test_a_nullable_blank_is_a_pair_that_was_not_compared():
    matrix = pd.DataFrame([[1, 3], [None, 1]], dtype="Float64")
    assert entreval.ahp(matrix).weights == pytest.approx([0.75, 0.25])


def test_a_wrong_diagonal_is_named():
    with pytest.raises(entreval.InputError, match="diagonal"):
        entreval.ahp([[5, 3], [1 / 3, 1]])
