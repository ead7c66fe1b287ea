import numpy as np
import pytest

import tomarena as ta
from tests.toys import chain, scenario
from tomarena.model.arrays import softmax
from tomarena.model.crowd import Crowd
from tomarena.model.dynamics import Dynamics
from tomarena.model.sensor import Sensor


def after_rounds(name, minds, rounds):
    game = ta.make(name)
    sensor, crowd = Sensor(Dynamics(game), 0, 0), Crowd(game, 0, minds, ta.make_policy)
    state = tuple(game.start()[0][0].tolist())
    crowd.update(ta.Percept(sensor.view(state)))
    for joint in rounds:
        step, state = sensor.step(state, joint, joint, False, False), joint
        crowd.update(ta.Percept(step.after, step))
    return crowd.probs(sensor.view(state))


@pytest.mark.parametrize(("forgetting", "counts"), [(1, [3, 2, 1]), (0.5, [0.875, 1.125, 0.125])])
def test_fictitious_play_answers_the_counts(forgetting, counts):
    policy = f"fictitious(forgetting={forgetting})"
    minds = [ta.Mind(policy=policy, rationality=beta) for beta in (1, 6)]
    values = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) @ counts / sum(counts)
    found = after_rounds("rps", minds, [(2, 0), (2, 0), (2, 1)])
    np.testing.assert_allclose(found, softmax(np.outer([1, 6], values)), atol=1e-5)


def test_fictitious_players_approach_the_mixed_equilibrium():
    seat = {"policy": "fictitious", "rationality": 100}
    game = {"name": "matrix", "payoffs": [[[2, -2], [-1, 1]], [[-1, 1], [1, -1]]]}
    played = scenario(game=game, steps=1000, seats={"player_0": seat, "player_1": seat})
    second = np.mean([frame.actions for frame in ta.run(played, []).frames[1:]], 0)
    np.testing.assert_allclose(second, 0.6, atol=0.05)


def test_q_values_converge_to_the_planners():
    mdp, desire, rng = chain(slip=0), [-1.0, 0.5], np.random.default_rng(0)
    dynamics = Dynamics(game := ta.make(mdp))
    mind = ta.Mind(policy="q_learner(rate=0.5, exploration=0)", desire=desire, discount=0.6)
    sensor, crowd = Sensor(dynamics, 0, 0), Crowd(game, 0, [mind], ta.make_policy)
    for state, action in rng.choice(np.argwhere(mdp.legal), 600).tolist():
        after, ended, *_ = dynamics.lottery((state,), (action,)).draw(rng)
        step = sensor.step((state,), (action,), after, ended, False)
        crowd.update(ta.Percept(step.after, step))
    planned = ta.plan(mdp, desire, soft=False, rationality=1, discount=0.6).policy
    for state in range(3):
        crowd.update(ta.Percept(view := sensor.view((state,))))
        np.testing.assert_allclose(crowd.probs(view)[0], planned[state], atol=1e-4)


@pytest.mark.parametrize("policy", ["q_learner", "fictitious"])
def test_the_exact_observer_tells_the_learners_apart(policy):
    played = scenario(
        game="rps",
        steps=80,
        watch="player_1",
        priors={"player_1": {"policy": {"choice": ["q_learner", "fictitious"]}, "rationality": 5}},
        seats={"player_0": {"policy": "cycle"}, "player_1": {"policy": policy, "rationality": 5}},
    )
    assert ta.run(played, "exact").frames[-1].reports[0].estimate["diagnostics"][policy] > 0.99
