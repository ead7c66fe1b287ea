import itertools

import numpy as np
import pytest
from scipy import special, stats

import tomarena as ta
from benchmarks import baseline
from tests import toys


def small_grid():
    transitions, features, _ = baseline.slippery_grid(3)
    return transitions, features[:, :2] * 3, ta.MDP(transitions, features[:, :2] * 3, 0.7)


def walk(transitions, policy, moves, seed):
    rng, state, dense = np.random.default_rng(seed), 4, transitions.toarray()
    for _ in range(moves):
        action = rng.choice(5, p=policy[state])
        after = rng.choice(9, p=dense[state * 5 + action])
        yield state, action, after
        state = after


def test_bakers_corridor():
    prior = ta.Prior(policy="boltzmann", goal="any")
    watcher = ta.watch(ta.make("goals", map="A.S.B", discount=1), "exact", prior=prior)
    for expected in (0.881, 0.982):
        watcher.step("right")
        assert watcher.estimate().goal.probs[1] == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("sensor", ["public", "states"])
def test_exact_matches_brute_force(sensor):
    transitions, features, mdp = small_grid()
    desires, rationalities, discounts = [(1, 0), (0, 1), (-1, 1)], [0.5, 2], [0.3, 0.8]
    minds = list(itertools.product(desires, rationalities, discounts))
    policies = np.array(
        [baseline.soft_plan(transitions, r * features @ d, g)[1] for d, r, g in minds]
    )
    weights = np.repeat([0.5, 0.3, 0.2], 4)
    prior = ta.Prior(
        policy="soft",
        desire=ta.Choice(desires, [0.5, 0.3, 0.2]),
        rationality=ta.Choice(rationalities),
        discount=ta.Choice(discounts),
    )
    watcher = ta.watch(mdp, "exact", prior=prior, sensor=sensor)
    watcher.reset(4)
    for state, action, after in walk(transitions, policies[3], 25, seed=0):
        weights = weights / weights.sum()
        assert watcher.predict() == pytest.approx(weights @ policies[:, state], abs=1e-5)
        assert watcher.estimate().desire.mean == pytest.approx(
            weights @ [m[0] for m in minds], abs=1e-4
        )
        assert watcher.estimate().discount.mean == pytest.approx(
            weights @ [m[2] for m in minds], abs=1e-4
        )
        watcher.step(action, after)
        explanations = [action] if sensor == "public" else range(5)
        weights = weights * sum(
            policies[:, state, a] * transitions[state * 5 + a, after] for a in explanations
        )


@pytest.mark.parametrize(("observer", "error"), [("exact", 1e-12), ("smc(particles=2000)", 0.04)])
def test_policies_with_memory_are_inferred(observer, error):
    kinds = ["copycat(noise=0.6)", "cycle(noise=0.6)", "random"]
    watcher = ta.watch("pennies", observer, "player_1", prior=ta.Prior(policy=ta.Choice(kinds)))
    rounds = [(1, 0), (0, 1), (0, 0), (1, 0), (1, 1), (0, 1), (1, 0), (1, 1), (1, 1)]
    chances = np.ones(3)
    for turn, joint in enumerate(rounds):
        watcher.step(joint)
        intended = np.array([rounds[turn - 1][0] if turn else 0, turn % 2])
        chances *= [*np.where(intended == joint[1], 0.7, 0.3), 0.5]
    shares = [watcher.estimate().diagnostics[kind] for kind in kinds]
    assert shares == pytest.approx(chances / chances.sum(), abs=error)


@pytest.mark.parametrize("observer", ["exact", "smc", "auto"])
def test_a_move_that_every_mind_rules_out_is_survived(observer):
    game = ta.make("goals", map="A.....S.....B")
    watcher = ta.watch(game, observer, prior=ta.Prior(policy="optimal", goal="any"))
    for move in ["stay", "left", "right", "right", "right", "right"]:
        watcher.step(move)
        assert watcher.predict().sum() == pytest.approx(1)
    assert watcher.estimate().goal.probs[1] > 0.99
    assert "fitted none" in watcher.estimate().notes[0]


def test_smc_matches_quadrature_over_desire_and_rationality():
    transitions, features, mdp = small_grid()
    steps = list(
        walk(transitions, baseline.soft_plan(transitions, features @ [2, -1], 0.7)[1], 150, 1)
    )
    normals = np.array(list(itertools.product(np.linspace(-3.5, 3.5, 90), repeat=2)))
    taste, rationality = normals[:, 0], np.exp(0.5 * normals[:, 1])
    desires = np.column_stack([np.ones(len(taste)), taste]) * rationality[:, None]
    states, actions, _ = np.array(steps).T
    likelihood = np.log(ta.plan(mdp, desires).policy[:, states, actions]).sum(1)
    weights = special.softmax(likelihood + stats.norm.logpdf(normals).sum(1))

    prior = ta.Prior(policy="soft", desire=[1, ta.Normal()], rationality=ta.LogNormal(1, 0.5))
    watcher = ta.watch(mdp, "smc(particles=600)", prior=prior)
    watcher.reset(4)
    for _, action, after in steps:
        watcher.step(action, after)
    found = watcher.estimate()
    for grid, mean, std in [
        (taste, found.desire.mean[1], found.desire.std[1]),
        (rationality, found.rationality.mean, found.rationality.std),
    ]:
        spread = np.sqrt(weights @ (grid - weights @ grid) ** 2)
        assert mean == pytest.approx(weights @ grid, abs=0.2 * spread)
        assert std == pytest.approx(spread, rel=0.2)


def test_a_mind_plans_in_its_own_version_of_the_game():
    believed = toys.chain(slip=0.9)
    prior = ta.Prior(policy="soft", desire=[-1, 0], game=ta.make(believed))
    watcher = ta.watch(toys.chain(), "exact", prior=prior)
    watcher.reset(1)
    assert watcher.predict() == pytest.approx(ta.plan(believed, [-1, 0]).policy[1])
