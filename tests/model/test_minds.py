import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import tomarena as ta


def test_samples_follow_the_support():
    planners = ta.Prior(goal=ta.Choice("AB", [0.25, 0.75]), rationality=ta.Choice([1, 2]))
    prior = ta.Prior.mixture([planners, ta.Mind(policy="random")], [0.8, 0.2])
    minds, probs = prior.support()
    assert probs == pytest.approx([0.1, 0.1, 0.3, 0.3, 0.2])
    drawn = [(m.goal, m.rationality) for m in prior.sample(np.random.default_rng(0), 10_000)]
    shares = [drawn.count((m.goal, m.rationality)) / 10_000 for m in minds]
    assert shares == pytest.approx(probs, abs=0.015)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (ta.Normal(1, 2), stats.norm(1, 2)),
        (ta.LogNormal(2, 0.5), stats.lognorm(0.5, scale=2)),
        (ta.Uniform(-1, 3), stats.uniform(-1, 4)),
    ],
)
def test_quantiles_match_scipy(ours, theirs):
    normals = np.linspace(-3, 3, 7)
    assert ours.at(normals) == pytest.approx(theirs.ppf(stats.norm.cdf(normals)))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"desire": {"watr": 1}}, "Did you mean 'water'"),
        ({"desire": [1, 2]}, "one weight for each of: flowers"),
        ({"desire": {"mud": float("nan")}}, "desire mud must be a finite number"),
        ({"rationality": ta.Normal(1, 1)}, "rationality must be .* at least 0"),
        ({"discount": ta.Choice([0.5, 1.5])}, "from 0 to 1, not 1.5"),
        ({"goal": "any"}, "no goals"),
        ({"rationalty": 1}, "Did you mean 'rationality'"),
    ],
)
def test_a_bad_prior_is_named(fields, message):
    with pytest.raises(ValueError, match=message):
        ta.Prior(**fields).on(ta.make("terrain"), 0)


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(1, 5)), min_size=1, max_size=12))
def test_weighted_rows_summarise_like_repeated_rows(rows):
    values, counts = np.array(rows).T
    desire = ta.Estimate(desire=values[:, None], log_weights=np.log(counts)).desire
    repeated = np.repeat(values, counts)
    assert (desire.mean[0], desire.std[0]) == pytest.approx((repeated.mean(), repeated.std()))
    low, high = desire.interval(0.9)
    assert ((repeated >= low) & (repeated <= high)).mean() >= 0.9


def test_a_gaussians_interval():
    low, high = ta.Gaussian([1], [[4]]).interval(0.9)
    assert (low[0], high[0]) == pytest.approx(stats.norm(1, 2).interval(0.9))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"goal": [0.5, 0.4]}, "goal must sum to 1, not 0.9"),
        ({"goal": 1}, "list of probabilities"),
        ({"desire": [np.nan]}, r"desire\[0\] is nan"),
        ({"desire": [[1], [2]], "log_weights": [0]}, "2 rows for 1 log_weights"),
    ],
)
def test_a_bad_estimate_is_named(fields, message):
    with pytest.raises(ValueError, match=message):
        ta.Estimate(**fields)
