"""The textbook thresholds of each social preference, and their recovery from play."""

import math

import numpy as np
import pytest
from tomarena.envs import social

import tomarena as ta
from tests.multiplayer import equilibrium_play
from tomarena.inference.multiagent.report import ratio


def utilities(game, state, player, desire):
    """Return a player's utility for each joint action in a state."""
    tables = game.tables
    features = tables.features[player][tables.index([state])[0]]
    return (features @ game.weights(desire)).reshape(tables.n_actions)


def stays(game, joint, desire):
    """Return whether player_0 keeps to a joint action that everyone expects."""
    options = utilities(game, joint, 0, desire)[:, joint[1]]
    return options[joint[0]] >= options.max() - 1e-12


@pytest.mark.parametrize("alpha", [0.25, 1, 2])
def test_a_responder_accepts_shares_from_alpha_over_one_plus_two_alpha(alpha):
    game = ta.make("ultimatum", endowment=30)
    desire = {"money": 1, "envy": alpha, "compassion": 0.25}
    gains = [np.diff(utilities(game, (x, 2), 1, desire)[-1, :2])[0] for x in range(31)]
    assert np.flatnonzero(np.array(gains) >= 0)[0] == round(30 * alpha / (1 + 2 * alpha))


@pytest.mark.parametrize(("beta", "holds"), [(0.39, False), (0.4, True)])
def test_compassion_sustains_cooperation_from_two_fifths(beta, holds):
    game = ta.make("prisoners_dilemma", preferences=True)
    assert stays(game, (0, 0), {"payoff": 1, "envy": 1, "compassion": beta}) == holds


@pytest.mark.parametrize(("stakes", "holds"), [(0.25, True), (0.26, False)])
def test_reciprocity_sustains_cooperation_only_at_low_stakes(stakes, holds):
    game = ta.make("matrix", payoffs=stakes * np.array([[4, 0], [6, 1]]), preferences=True)
    desire = {"payoff": 1, "reciprocity": 1}
    assert stays(game, (0, 0), desire) == holds
    assert stays(game, (1, 1), desire)


def test_fairness_is_measured_among_efficient_options_only():
    # The last option hurts both, so it widens the range but does not lower what is fair.
    assert social.kindness(np.array([1, 3, 0]), np.array([8, 4, 0])).tolist() == [
        0.25,
        -0.25,
        -0.75,
    ]
    assert not social.kindness(np.array([1, 2]), np.array([3, 3])).any()


@pytest.mark.parametrize(
    ("guilt", "belief", "shares"),
    [(0.4, 1, True), (0.39, 1, False), (0.8, 0.5, True), (9, 0, False)],
)
def test_a_trustee_shares_when_guilt_times_belief_reaches_two_fifths(guilt, belief, shares):
    own, other = np.array([10, 14]), np.array([10, 0])
    share, keep = own + guilt * social.guilt(10 * belief, other)
    assert (share >= keep) == shares


def test_only_the_product_of_guilt_and_belief_shows_unless_the_belief_is_recorded():
    recorded, unrecorded = ta.make("trust(amounts=2, belief=0.5)"), ta.make("trust(amounts=2)")
    episodes = equilibrium_play(recorded, [[0.05, 0, 0, 0, 0], [0.5, 0, 0.1, 0.8, 0]], 3000, 0)
    known, product = (ta.fit("multi_maxent", game, episodes) for game in (recorded, unrecorded))
    assert known["player_1"].desire.mean[3] == pytest.approx(0.8, abs=0.12)
    assert product["player_1"].desire.mean[3] == pytest.approx(0.4, abs=0.06)
    assert "only as a product" in " ".join(product["player_1"].notes)
    assert "product" not in " ".join(known["player_1"].notes + product["player_0"].notes)
    assert "No choice seen bears on guilt, reciprocity" in " ".join(product["player_0"].notes)


def test_a_trustees_money_is_not_separated_from_inequity_until_envy_is_fixed():
    game = ta.make("trust(amounts=2, trustee_endowment=0)")
    episodes = equilibrium_play(game, [[0.05, 0, 0, 0, 0], [0.5, 0, 0.1, 0.2, 0.4]], 30_000, 0)
    free = ta.fit("multi_maxent", game, episodes, "player_1")
    assert free.identified.tolist() == [False, False, False, True, True]
    assert "cannot separate money, envy, compassion" in " ".join(free.notes)
    assert all(found.high == math.inf for found in free.relative().values())

    prior = ta.Prior(desire=dict.fromkeys(game.features, ta.Normal(0, 3)) | {"envy": 0})
    ratios = ta.fit("multi_maxent", game, episodes, "player_1", prior=prior).relative(0.99)
    for name, truth in {"compassion": 0.2, "guilt": 0.4, "reciprocity": 0.8}.items():
        assert 0 < ratios[name].low < truth < ratios[name].high < 2 * truth


@pytest.mark.parametrize("method", ["multi_maxent", "multi_maxent_full"])
def test_envy_is_recovered_in_money_whatever_the_rationality(method):
    game = ta.make("ultimatum")
    for care in (0.4, 1):
        episodes = equilibrium_play(game, [[0.1, 0, 0], [care, 0.7 * care, 0]], 3000, 1)
        estimate = ta.fit(method, game, episodes, "player_1")
        value, low, high = estimate.relative(0.99)["envy"]
        assert 0.55 < low < 0.7 < high < 0.85
        assert f"envy {value:.2f} (" in estimate.notes[-1]


def test_four_players_with_21_amounts_are_inferred():
    game = ta.make("public_goods", amounts=1, multiplier=[1.2, 3.6], memory="none")
    truth = np.array([[0.3, 0.1, 0.3], [0.2, 0.2, 0.1], [0.4, 0, 0.3], [0.1, 0.1, 0.2]])
    estimates = ta.fit("multi_maxent", game, equilibrium_play(game, truth, 1500, 0))
    for estimate, true in zip(estimates.values(), truth, strict=True):
        assert (abs(estimate.desire.mean - true) < 3 * estimate.desire.std).all()
        assert estimate.desire.std.max() < 0.06


def test_a_ratios_interval_covers_where_a_symmetric_one_would_not():
    cov, truth = np.array([[0.04, 0.02], [0.02, 0.16]]), np.array([3, 1])
    means = np.random.default_rng(0).multivariate_normal(truth, cov, 3000)
    found = [ratio(ta.Gaussian(mean, cov), 0, 1) for mean in means]
    bounded = [r for r in found if r.high < math.inf]
    assert 0.1 < 1 - len(bounded) / len(found) < 0.3
    assert all(r.high - r.value > r.value - r.low for r in bounded if r.value > 0)
    assert np.mean([r.low > 3 for r in found]) < 0.05
    assert np.mean([r.high < 3 for r in found]) == pytest.approx(0.05, abs=0.012)
