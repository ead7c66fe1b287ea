import numpy as np
import pytest

import tomarena as ta
from tests.toys import scenario

ROOM = ["A.....B", ".......", ".......", ".......", "...S..."]


def beliefs(policy, seed, assumed="boltzmann", rationalities=(1,)):
    played = scenario(
        game={"name": "goals", "map": ROOM},
        priors={
            "player_0": {
                "policy": assumed,
                "goal": "any",
                "rationality": {"choice": [*rationalities]},
            }
        },
        seats={"player_0": {"policy": policy, "goal": "A", "rationality": 5}},
    )
    frames = ta.run(played, "exact", seed).frames
    assert frames[-1].terminated and frames[-1].state[:2] == (0, 0)
    return np.array([frame.reports[0].estimate["goal"]["probs"][0] for frame in frames])


def test_the_teacher_is_read_sooner_and_the_deceiver_later():
    early = {
        policy: np.mean([beliefs(policy, seed)[1:4] for seed in range(8)])
        for policy in ("teacher", "boltzmann", "deceiver")
    }
    assert early["teacher"] > early["boltzmann"] + 0.05
    assert early["deceiver"] < 0.35


def test_an_observer_that_expects_deceit_sees_through_it():
    assert beliefs("deceiver", 0, "deceiver", (5,))[2] > 0.9 > 0.5 > beliefs("deceiver", 0)[2]


@pytest.mark.parametrize("game", ["goals", "rps"])
@pytest.mark.parametrize("name", ["teacher", "deceiver"])
def test_with_no_weight_on_its_observer_it_is_a_plain_planner(name, game):
    game = ta.make(game)
    minds = ta.Minds(game, 0, game.prior(0).on(game, 0).sample(np.random.default_rng(0), 3))
    plain = ta.make_policy("boltzmann").table(minds)
    np.testing.assert_allclose(ta.make_policy(f"{name}(weight=0)").table(minds), plain, atol=1e-3)


def test_without_goals_the_teacher_shows_its_taste_and_the_deceiver_hides_it():
    minds = ta.Minds(ta.make("rps"), 0, [ta.Mind(desire={"play paper": 1})])
    names = "deceiver", "boltzmann", "teacher"
    hidden, plain, shown = (ta.make_policy(name).table(minds)[0, :, 1].mean() for name in names)
    assert hidden + 0.1 < plain < shown - 0.1
