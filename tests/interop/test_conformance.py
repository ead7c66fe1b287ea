import gymnasium
import numpy as np
import pettingzoo
import pytest
import tomarena.envs
from pettingzoo.test import render_test

import tomarena as ta
from tests import toys
from tomarena.arena import conformance, registry
from tomarena.interop.conformance import CHECKS
from tomarena.interop.parallel import ParallelEnv

GAMES = [*registry.names("game"), toys.Cards, toys.Race, toys.chain()]


@pytest.mark.parametrize("check", [*CHECKS, *conformance.GAME_CHECKS])
@pytest.mark.parametrize("game", GAMES, ids=registry.label)
def test_every_game_conforms(game, check):
    assert check(ta.make(game)) is None


@pytest.mark.parametrize("name", registry.names("game"))
def test_every_game_is_registered_and_renders(name):
    identifier = f"tomarena/{name}-v0"
    render_test(lambda render_mode: pettingzoo.make("aec", identifier, render_mode=render_mode))
    assert pettingzoo.make("parallel", identifier).possible_agents[0] == "player_0"
    env = gymnasium.make(identifier)
    assert env.reset(seed=0)[0] in env.observation_space


@pytest.mark.parametrize(
    ("name", "actions", "rewards"),
    [
        ("rps", (1, 0), (1, -1)),
        ("rps", (0, 2), (1, -1)),
        ("rps", (1, 2), (-1, 1)),
        ("pennies", (1, 1), (1, -1)),
        ("pennies", (0, 1), (-1, 1)),
        ("prisoners_dilemma", (0, 0), (3, 3)),
        ("prisoners_dilemma", (0, 1), (0, 5)),
        ("prisoners_dilemma", (1, 1), (1, 1)),
    ],
)
def test_fixed_payoffs(name, actions, rewards):
    env = pettingzoo.make("parallel", f"tomarena/{name}-v0")
    env.reset()
    assert tuple(env.step(dict(zip(env.agents, actions, strict=True)))[1].values()) == rewards


def test_truncation_is_not_termination():
    env = pettingzoo.make("parallel", "tomarena/rps-v0", max_cycles=2)
    env.reset()
    results = [env.step({"player_0": 0, "player_1": 0}) for _ in range(2)]
    assert [(r[2]["player_0"], r[3]["player_0"]) for r in results] == [
        (False, False),
        (False, True),
    ]
    with pytest.raises(ValueError, match="call reset"):
        env.step({"player_0": 0, "player_1": 0})


def test_the_second_mover_in_aec_cannot_see_the_first_move():
    seen = []
    for first in range(3):
        env = pettingzoo.make("aec", "tomarena/rps-v0")
        env.reset(seed=0)
        env.step(first)
        seen.append(env.last()[0])
    assert np.ptp(seen, axis=0).max() == 0


def test_masks_are_in_info_and_an_illegal_move_is_flagged():
    env = gymnasium.make("tomarena/goals-v0", map="S.A")
    start, info = env.reset(seed=0)
    assert info["action_mask"].tolist() == [1, 0, 0, 0, 1]
    assert info["action_mask"].dtype == np.int8
    after, *_, info = env.step(1)
    assert info["illegal_action"] and np.array_equal(start, after)
    with pytest.raises(ValueError, match="from 0 to 4"):
        env.step(5)


def test_a_player_who_leaves_early_only_waits():
    env = ParallelEnv(toys.Race)
    env.reset(seed=0)
    while env.row[1] < 3:
        *_, infos = env.step({"player_0": 0, "player_1": 1})
    assert infos["player_1"]["action_mask"].tolist() == [1, 0]
    while env.agents:
        _, rewards, terminations, *_ = env.step({"player_0": 1})
        assert rewards["player_1"] == 0
    assert all(terminations.values())


def test_observations_leave_out_what_a_player_cannot_see():
    env = ParallelEnv(toys.Cards)
    openings = [env.reset(seed=seed)[0] for seed in range(10)]
    assert len({o["player_0"].tobytes() for o in openings}) == 2
    assert len({o["player_1"].tobytes() for o in openings}) == 1


def test_actors_fill_the_other_seats():
    env = gymnasium.make("tomarena/prisoners_dilemma-v0", player="player_1", others="copycat")
    env.reset(seed=0)
    assert [env.step(action)[1] for action in (1, 1, 0, 0)] == [5, 1, 0, 3]


def test_aec_refuses_an_unknown_action_at_once_and_goes_on():
    env = pettingzoo.make("aec", "tomarena/rps-v0")
    env.reset()
    with pytest.raises(ValueError, match=r"action of player_0 .* not 7"):
        env.step(7)
    env.step(1)
    env.step(0)
    assert env.rewards == {"player_0": 1, "player_1": -1}
