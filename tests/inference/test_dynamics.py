"""Beliefs about dynamics, and discounts, against known answers and finite differences."""

import numpy as np
import pytest
from scipy import optimize

import tomarena as ta
from tests import toys
from tomarena.arena.scenario import load
from tomarena.inference.dynamics.families import family_of
from tomarena.inference.dynamics.likelihood import Likelihood, Task
from tomarena.inference.entropy.posterior import Coordinates

LINE = {"map": "*..@..^", "terrains": {"*": "flowers", "^": "forest"}, "slip": 0.1}


def play(mdp, policy, episodes, steps, seed=0):
    rng, found = np.random.default_rng(seed), []
    moves = mdp.transitions.toarray().reshape(*mdp.legal.shape, -1)
    for _ in range(episodes):
        states, actions = [rng.choice(mdp.n_states, p=mdp.start)], []
        while len(actions) < steps and not mdp.terminal[states[-1]]:
            actions.append(rng.choice(mdp.n_actions, p=policy[states[-1]]))
            states.append(rng.choice(mdp.n_states, p=moves[states[-1], actions[-1]]))
        found.append((states, actions))
    return found


def waiting(delays):
    """From each start, take 1 now, or wait that many steps for a prize."""
    n = max(delays) + len(delays) + 1
    transitions, features = np.zeros((n, 2, n)), np.zeros((n, 2, 2))
    legal = np.zeros((n, 2), bool)
    for left in range(1, max(delays) + 1):
        transitions[left, 0, left - 1], legal[left, 0], features[left, 0, 1] = 1, True, left == 1
    for start, delay in enumerate(delays, max(delays) + 1):
        transitions[start, [0, 1], [0, delay]], legal[start], features[start, 0, 0] = 1, True, 1
    return ta.MDP(transitions, features, 0.5, legal=legal)


def choices(start, p_wait, n):
    return [([start], [1])] * round(p_wait * n) + [([start], [0])] * round((1 - p_wait) * n)


def test_how_often_an_actor_waits_gives_its_discount():
    found = ta.fit("discount", waiting([3]), choices(4, 0.6125, 8000), desire=[1, 2], rationality=1)
    assert found.discount.mean == pytest.approx(0.9, abs=1e-3)
    std = 1 / (np.sqrt(8000 * 0.6125 * 0.3875) * 6 * 0.9**2)
    assert found.discount.std == pytest.approx(std, rel=0.05)


def test_an_unknown_prize_needs_a_second_delay():
    prior = ta.Gaussian([1, 0], np.diag([0, 100]))
    one = choices(4, 0.6125, 4000)
    two = one + choices(5, 1 / (1 + np.exp(1 - 2 * 0.9)), 4000)
    vague, sharp = (ta.fit("discount", waiting([3, 1]), e, prior=prior) for e in (one, two))
    assert vague.discount.std > 0.1
    assert sharp.discount.std < 0.02
    assert (sharp.discount.mean, sharp.desire.mean[1]) == pytest.approx((0.9, 2), abs=0.02)


def test_a_known_desire_gives_rationality_and_discount_together():
    mdp, desire = ta.make("terrain", **LINE).tables.mdp(), np.array([1, 0.5])
    episodes = play(mdp, ta.plan(mdp, 3 * desire, discount=0.7).policy, 400, 8)
    found = ta.fit("discount", mdp, episodes, desire=desire)
    for answer, truth in [(found.discount, 0.7), (found.rationality, 3)]:
        assert abs(answer.mean - truth) < 2.5 * answer.std < 0.4 * truth


def test_a_shortcut_that_nobody_tries_is_taken_to_be_slippery():
    def world(slip):
        transitions = np.zeros((3, 2, 3))
        transitions[0, 0, [2, 1]], transitions[0, 1, 2], transitions[1, :, 2] = (
            (1 - slip, slip),
            1,
            1,
        )
        features = np.zeros((3, 2, 1))
        features[0, 1], features[1] = -1, -10  # the long way, and a fall
        return ta.MDP(transitions, features, 1, [False, False, True])

    def slip(n):
        family = {"firm": world(0), "falling": world(1)}
        episodes = [([0, 2], [1])] * n
        found = ta.fit(
            "believed_dynamics", world(0), episodes, family=family, tied=True, desire=[1]
        )
        return found.diagnostics["believes in falling"]

    assert slip(0) == pytest.approx(0.5)
    assert 0.6 < slip(50) < slip(2000)


def test_tied_dynamics_are_learned_from_transitions():
    real, told = (ta.make("terrain", **LINE | {"slip": s}).tables.mdp() for s in (0.4, 0.1))
    episodes = play(real, real.legal / 5, 100, 20)
    found = ta.fit("believed_dynamics", told, episodes, family="slip", tied=True, desire=[0, 0])
    low, high = found.checkpoint.intervals["slip"]
    assert 0.33 < low < 0.4 < high < 0.47


def test_a_belief_about_slip_is_fitted_along_with_the_desire():
    game = {"map": "..*..\n.~.~.\n.~.~.\n..@..", "terrains": {"*": "flowers", "~": "water"}}
    real, believed = (ta.make("terrain", **game, slip=s).tables.mdp() for s in (0.1, 0.5))
    episodes = play(real, ta.plan(believed, [2, -5]).policy, 200, 10)
    found = ta.fit("believed_dynamics", real, episodes, family="slip")
    assert found.diagnostics["slip"] == pytest.approx(0.5, abs=0.08)
    assert (abs(found.desire.mean - [2, -5]) < 3 * found.desire.std).all()
    naive = ta.fit("maxcausal", real, episodes).desire
    assert (abs(naive.mean - [2, -5]) > 5 * naive.std).any()


def test_mirrored_controls_are_recovered_and_with_them_the_new_goal():
    terrains = {"a": "a", "b": "b", "c": "c", "d": "d"}
    mdp = ta.make("terrain", map="a.c\n...\nb.d", terrains=terrains, slip=0.1).tables.mdp()
    moves = mdp.transitions.toarray().reshape(9, 5, 9)[:, [0, 1, 2, 4, 3]]
    mirrored = ta.MDP(moves, mdp.features, mdp.discount)
    a, _, c, d = 2 * np.eye(4)
    tasks = [(w, play(mdp, ta.plan(mirrored, w).policy, 60, 3)) for w in (a, d)]
    episodes = play(mdp, ta.plan(mirrored, c).policy, 60, 3, seed=1)
    found = ta.fit("internal_dynamics", mdp, episodes, tasks=tasks)
    assert min(found.diagnostics["3 acts as 4"], found.diagnostics["4 acts as 3"]) > 0.7
    assert found.diagnostics["1 acts as 1"] > 0.7
    assert found.desire.mean.argmax() == 2
    assert ta.fit("maxcausal", mdp, episodes).desire.mean.argmax() == 0


@pytest.mark.parametrize("family", ["slip", "controls"])
def test_the_gradient_matches_finite_differences(family):
    mdp, rng = toys.chain(5), np.random.default_rng(0)
    task = Task(Coordinates(mdp, 2.0), rng.integers(9, size=mdp.legal.shape) * mdp.legal)
    seen = [(np.array([1, 2, 2, 1]), np.array([1, 0, 0]))]
    likelihood = Likelihood(mdp, [task], None, family_of(mdp, family), 0.7, seen)
    z = rng.normal(size=likelihood.size) / 2
    slopes = optimize.approx_fprime(z, lambda z: likelihood.at(z).log_likelihood, 1e-6)
    assert likelihood.at(z).gradient == pytest.approx(slopes, abs=2e-3)


@pytest.mark.parametrize("slip", [0.1, 0.6])
def test_the_slip_family_is_the_games_own(slip):
    real, other = (ta.make("terrain", size=4, slip=s).tables.mdp() for s in (0.3, slip))
    believed = family_of(real, "slip").believed(np.array([[1 - slip, slip]]))
    assert abs(believed.transitions - other.transitions).max() < 1e-12


def test_observers_read_a_mistaken_actor_online():
    scenario = ta.Match(load("thin_ice").model_copy(update={"episodes": 3}), seed=3)
    exact, internal, believed = (r.estimate["diagnostics"] for r in list(scenario)[-1].reports)
    assert exact["believes in slip = 0.5"] > 0.95
    assert (internal["slip"], believed["slip"]) == pytest.approx((0.5, 0.5), abs=0.2)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("internal_dynamics", {}, "desire is known"),
        ("internal_dynamics", {"tasks": [1]}, r"list of \(desire, episodes\)"),
        ("believed_dynamics", {"family": "slips"}, "Did you mean 'slip'"),
        ("believed_dynamics", {"family": {"a": toys.chain(), "b": toys.chain(3)}}, "'b' does not"),
        ("discount", {"desire": [1]}, "each of the 2 features"),
        ("discount", {"discounts": [0.5, 2]}, "from 0 to 1"),
    ],
)
def test_bad_options_are_named(method, options, message):
    with pytest.raises(ValueError, match=message):
        ta.fit(method, toys.chain(), [([0, 1], [1])], **options)
