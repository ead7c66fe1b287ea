"""Bayesian inverse planning with changing goals."""

import itertools

import numpy as np
import pytest
from scipy.special import expit, softmax

import tomarena as ta
from tests import toys

CORRIDOR = {"map": "A...S...B", "discount": 1}
MOVES = ["right", "right", "left", "left", "left", "left"]


def watched(observer, prior, moves=MOVES, **options):
    watcher = ta.watch(ta.make("goals", **CORRIDOR), observer, prior=prior, **options)
    for move in moves:
        watcher.step(move)
    return watcher


def summed(rate, opening, rationalities):
    """Return the chance of goal B at each moment, and of each rationality, over all histories."""
    paths = np.array(list(itertools.product((0, 1), repeat=len(MOVES) + 1)))
    chances = np.take(opening, paths[:, 0]) * np.where(np.diff(paths), rate / 2, 1 - rate / 2).prod(
        1
    )
    towards = paths[:, :-1] == np.equal(MOVES, "right")
    odds = [softmax([0, -beta, -2 * beta]) for beta in rationalities]  # towards, stay, away
    joint = np.array([chances * np.where(towards, p[0], p[2]).prod(1) for p in odds])
    return joint.sum(0) @ paths / joint.sum(), joint.sum(1) / joint.sum()


@pytest.mark.parametrize("rate", [0, 0.2])
def test_bakers_corridor_mixes_in_the_prior_before_each_move(rate):
    game, expected = ta.make("goals", map="A.S.B", discount=1), 0.5
    watcher = ta.watch(game, "exact", prior=ta.Prior(policy=f"switcher({rate})"))
    for fixed in (0.881, 0.982):
        watcher.step("right")
        expected = rate / 2 + (1 - rate) * expit(np.log(expected / (1 - expected)) + 2)
        assert watcher.estimate().goal.probs[1] == pytest.approx(expected)
        assert rate or expected == pytest.approx(fixed, abs=5e-4)


@pytest.mark.parametrize("sensor", ["public", "states"])
@pytest.mark.parametrize(
    ("goal", "opening"), [(None, [0.5, 0.5]), (ta.Choice("AB", [0.9, 0.1]), [0.9, 0.1])]
)
def test_filtering_and_hindsight_match_the_sum_over_all_histories(goal, opening, sensor):
    prior = ta.Prior(policy="switcher(0.15)", goal=goal, rationality=ta.Choice([0.5, 2]))
    goals, rationalities = summed(0.15, opening, [0.5, 2])
    watcher = watched("exact(hindsight=True)", prior, sensor=sensor)
    assert [moment.goal.probs[1] for moment in watcher.hindsight()] == pytest.approx(goals)
    assert watcher.estimate().goal.probs[1] == pytest.approx(goals[-1])
    assert watcher.estimate().rationality.mean == pytest.approx(rationalities @ [0.5, 2])


def test_smc_matches_the_integral_over_rationality():
    grid = np.linspace(0.005, 2.995, 300)
    goals, rationalities = summed(0.15, [0.5, 0.5], grid)
    prior = ta.Prior(policy="switcher(0.15)", rationality=ta.Uniform(0, 3))
    estimate = watched("smc(particles=1000)", prior).estimate()
    assert estimate.goal.probs[1] == pytest.approx(goals[-1], abs=0.01)
    assert estimate.rationality.mean == pytest.approx(rationalities @ grid, abs=0.1)


def test_a_turn_is_read_as_a_change_of_goal():
    moves = ["right"] * 3 + ["left"] * 2
    fixed, fickle = (
        watched("exact", ta.Prior(policy=policy, goal="any", rationality=2), moves).estimate()
        for policy in ("boltzmann", "switcher")
    )
    assert fixed.goal.probs[0] < 0.05 < 0.9 < fickle.goal.probs[0]


def test_the_actor_switches_at_its_rate_and_takes_its_last_goal():
    priors = {"player_0": {"policy": "switcher(0.4)", "rationality": 3}}
    game = {"name": "goals", **CORRIDOR}
    frames = ta.run(toys.scenario(game=game, episodes=80, priors=priors), []).frames
    pairs = [(a, b) for a, b in itertools.pairwise(frames) if b.step and not b.terminated]
    assert np.mean([a.thoughts != b.thoughts for a, b in pairs]) == pytest.approx(0.2, abs=0.03)
    ends = [(f.state[1], np.argmax(f.thoughts[0]["goal"])) for f in frames if f.terminated]
    assert set(ends) == {(0, 0), (8, 1)}


def test_it_switches_among_desires_in_a_game_without_goals():
    mdp = ta.MDP(np.ones((1, 2, 1)), [np.eye(2)], discount=0)
    prior = ta.Prior(policy="switcher(0.2, [[2, 0], [0, 2]])")
    watcher, right = ta.watch(mdp, "exact", prior=prior), expit(2)
    watcher.step(1)
    second = 0.1 + 0.8 * right
    assert watcher.predict()[1] == pytest.approx(second * right + (1 - second) * (1 - right))
    with pytest.raises(ta.Unsuited, match="needs goals"):
        ta.watch(mdp, "exact", prior=ta.Prior(policy="switcher"))
