import numpy as np
import pytest
from scipy import stats

import entreval
from tests.studies import column, refusal, write_study


def test_fixed_weights_give_the_sensitivity_range_of_a_plain_simulation(tmp_path):
    random = np.random.default_rng(3)
    figures, weights = random.uniform(30, 90, (40, 4)).round(1), np.array([4, 3, 2, 1])
    rows = "".join(f"\nU{at:02}," + ",".join(map(str, row)) for at, row in enumerate(figures))
    scheme = "code,weight,worst,best" + "".join(
        f"\n{c},{w},0,100" for c, w in zip("abcd", weights, strict=True)
    )
    result = entreval.evaluate(
        write_study(tmp_path, scheme=scheme, indicators=f"institution,a,b,c,d{rows}")
    )

    drawn = weights * random.uniform(0.75, 1.25, (20_000, 4))
    totals = (drawn / drawn.sum(axis=1, keepdims=True) @ figures.T).round(2)
    low, high = np.quantile(stats.rankdata(-totals, "min", axis=1), [0.05, 0.95], axis=0)
    spread = result.uncertainty
    assert spread.sensitivity
    assert (high - low).max() > 4
    assert spread.rank_low == pytest.approx(low, abs=1)
    assert spread.rank_high == pytest.approx(high, abs=1)
    assert spread.grade_shares[:, :2].sum(axis=1) == pytest.approx(
        (totals >= 62.5).mean(axis=0), abs=0.02
    )


def test_a_resampled_panel_gives_the_binomial_probability(tmp_path):
    """U1 is good just when most of the experts drawn favour a."""
    experts = "expert,a,b,value" + "".join(
        f"\nE{n},a,b,{v}" for n, v in enumerate([3, 3, 3, "1/3", "1/3"])
    )
    scheme, indicators = (
        "code,worst,best\na,0,100\nb,0,100",
        "institution,a,b\nU1,100,25\nU2,25,100",
    )
    result = entreval.evaluate(
        write_study(tmp_path, scheme=scheme, indicators=indicators, experts=experts)
    )
    assert not result.uncertainty.sensitivity
    assert result.grade_shares["good"][0] == pytest.approx(stats.binom.sf(2, 5, 0.6), abs=0.015)
    assert result.scores[["rank_low", "rank_high"]].to_numpy().tolist() == [[1, 2], [1, 2]]


def test_resampled_answers_vary_as_their_standard_error_says(tmp_path):
    """Two items that always agree tell no more than one: whole respondents must be resampled."""
    answers = np.repeat([1, 2, 3, 4, 5], [20, 40, 100, 140, 100])
    survey = "institution,s,t" + "".join(f"\nU1,{n},{n}" for n in answers)
    scored = 25 * (answers - 1)
    toml = f"cutoffs = [{scored.mean() + stats.sem(scored):.2f}, 50, 30, 10]"
    study = write_study(
        tmp_path, toml, scheme="code\ns\nt", indicators="institution\nU1", survey=survey
    )
    assert entreval.evaluate(study).grade_shares["very_good"][0] == pytest.approx(
        stats.norm.sf(1), abs=0.04
    )


def test_a_leaf_that_does_not_apply_has_no_weight_in_any_draw(tmp_path):
    scheme = "code,worst,best,allow_na\na,0,100,yes\nb,0,100"
    study = write_study(
        tmp_path, scheme=scheme, indicators="institution,a,b\nU1,n/a,62.5\nU2,62.4,62.4"
    )
    result = entreval.evaluate(study, draws=777)
    assert result.grade_shares[["good", "general"]].to_numpy().tolist() == [[1, 0], [0, 1]]
    assert column(result, "rank_high") == {"U1": 1, "U2": 2}


def test_the_seed_decides_the_draws(tmp_path):
    study = write_study(tmp_path, indicators="institution,a,b\nU1,80,3.6")
    first, again, other = (
        entreval.evaluate(study, 500, random_state=s).grade_shares for s in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)


def test_too_many_draws_are_refused(tmp_path):
    with pytest.raises(entreval.InputError, match="Too many draws"):
        entreval.evaluate(write_study(tmp_path), draws=10**9)
    assert "draws cannot be" in refusal(write_study(tmp_path, "draws = -1"))
