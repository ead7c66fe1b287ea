import copy

import numpy as np
import pytest

import tomarena as ta
from tests import toys
from tomarena.model import lookup


@pytest.fixture(autouse=True, params=["tables", "rules"])
def route(request, monkeypatch):
    if request.param == "rules":
        monkeypatch.setattr(lookup, "MAX_ROWS", 0)


def test_moves_slip_as_often_as_the_rules_say():
    game = ta.make("terrain", map="...\n.@.\n...", slip=0.5)
    copies = ta.Simulator(game, 40_000)
    copies.step(np.full(40_000, 4))
    shares = np.bincount(copies.states @ (3, 1), minlength=9) / 40_000
    assert shares == pytest.approx([0, 0.1, 0, 0.1, 0.1, 0.6, 0, 0.1, 0], abs=0.01)


def test_payoffs_follow_the_outcome_that_happened():
    copies = ta.Simulator(toys.Race(), 200)
    results = copies.step(np.tile([0, 1], (200, 1)))
    assert np.array_equal(results.payoffs[:, 1], -1.0 * (copies.states[:, 1] < 3))
    assert set(results.payoffs[:, 1]) == {0, -1}


def test_episodes_end_and_start_again():
    copies = ta.Simulator(ta.make("goals", map="SA"), 2, max_steps=2)
    copies.step([4, 0])
    results = copies.step([0, 4])
    assert (results.terminated.tolist(), results.truncated.tolist()) == ([1, 0], [0, 1])
    assert copies.states.tolist() == [[0, 0, 0]] * 2


@pytest.mark.parametrize("action", [1, -1, 5])
def test_an_illegal_move_is_named_and_changes_nothing(action):
    copies = ta.Simulator(ta.make("goals", map="S.A"), 2)
    with pytest.raises(ValueError, match=f"copy 1, player_0 cannot play action {action}"):
        copies.step([4, action])
    assert not copies.states.any()


def test_a_copy_plays_on_alike():
    first = ta.Simulator(ta.make("terrain"), 50, seed=3)
    first.step(np.ones(50, int))
    second = copy.deepcopy(first)
    for each in (first, second):
        each.step(np.ones(50, int))
    assert np.array_equal(first.states, second.states)


@pytest.mark.parametrize("seed", range(3))
def test_any_lottery_is_drawn_by_its_chances(seed):
    rng = np.random.default_rng(seed)
    chances = (
        rng.dirichlet(np.full(7, 0.4), (7, 2)) * (rng.random((7, 2, 7)) < 0.7) + np.eye(7)[0] / 9
    )
    chances /= chances.sum(2, keepdims=True)
    copies = ta.Simulator(ta.make(ta.MDP(chances, np.eye(7))), 140_000, seed)
    before, moves = copies.states[:, 0], rng.integers(2, size=140_000)
    copies.step(moves)
    counts = np.zeros(chances.shape)
    np.add.at(counts, (before, moves, copies.states[:, 0]), 1)
    assert not counts[chances == 0].any()
    assert counts / counts.sum(2, keepdims=True) == pytest.approx(chances, abs=0.02)
