import numpy as np
import pytest

import tomarena as ta
from benchmarks import hunting
from tomarena.arena import conformance


@pytest.fixture(scope="module")
def maze():
    game = ta.make("maze_hunt")
    return game, hunting.ladders(game, 5)


def test_the_line_matches_its_reference_table():
    sequential = [
        [0.0147, 0.6885, 0.9948, 0.9961],
        [0.3131, 0.0993, 0.0000, 0.0001],
        [0.0054, 0.2765, 0.3658, 0.3715],
    ]
    assert hunting.line_table() == pytest.approx(np.array(sequential), abs=1e-3)
    simultaneous = [0.0141, 0.6660, 0.9946, 0.9963]
    assert hunting.line_table(simultaneous=True)[0] == pytest.approx(simultaneous, abs=1e-3)


def test_midway_level_1_heads_for_the_rabbit_and_level_4_for_the_stag():
    game = ta.make("line_hunt")
    (midway,) = game.tables.index([(7, 7, 0)])
    policies = hunting.ladders(game, 4)[0, :, midway]
    assert policies[1] == pytest.approx([0.5958, 0.2763, 0.1279], abs=1e-4)
    assert policies[4] == pytest.approx([0.1527, 0.2993, 0.5480], abs=1e-4)


def test_levels_are_recovered_on_the_line():
    expected = np.array([[0.89, 0.76, 0.98, 0.92], [0.99, 0.99, 1, 1]])
    assert hunting.line_recovery() == pytest.approx(expected, abs=0.04)


def test_two_adaptive_hunters_climb_as_high_as_their_types_allow():
    assert hunting.mutual_levels() == pytest.approx((0.79, 0.79), abs=0.04)


@pytest.mark.parametrize(("forgetting", "expected"), [(1, 0.31), (0.95, 0.86), (0.75, 0.62)])
def test_some_forgetting_notices_a_change_of_level_best(forgetting, expected):
    assert hunting.noticing(forgetting) == pytest.approx(expected, abs=0.04)


def test_the_maze_matches_its_reference_table(maze):
    game, policies = maze
    assert len(game.board.cells) == 12_167
    expected = [[0.068, 0.648, 0.739, 0.685, 0.699], [0.927, 0.333, 0.218, 0.279, 0.263]]
    assert hunting.maze_table(game, policies) == pytest.approx(np.array(expected), abs=2e-3)


def test_levels_are_recovered_in_the_maze(maze):
    assert hunting.maze_recovery(*maze, [1, 5]) == pytest.approx([0.998, 0.998], abs=0.005)
    found = hunting.maze_recovery(*maze, [1, 2, 3, 4, 5], 1000)
    assert found == pytest.approx([1, 0.86, 0.62, 0.39, 0.26], abs=0.04)


@pytest.mark.parametrize(
    ("state", "move", "paid"),
    [
        ((2, 1, 4, 1), "left", (1, 1)),
        ((0, 5, 2, 1), "stay", (0.4, 0)),
        ((4, 3, 4, 1), "right", (1, 1)),  # on the rabbit too, but the stag counts first
    ],
)
def test_a_catch_pays_and_ends_the_episode(state, move, paid):
    game = ta.make("maze_hunt", map=".....R", head_start=0)
    actions = np.array([[0, game.actions[1].index(move)]])
    after, chances = game.successors(np.array([state]), actions)
    after = after[chances > 0]
    assert game.terminal(after).tolist() == [True]
    features = [game.measure(np.array([state]), actions, after, seat)[0] for seat in (0, 1)]
    assert features @ game.weights(game.payoff) == pytest.approx(paid)


@pytest.mark.parametrize("name", ["line_hunt", "maze_hunt"])
def test_simultaneous_hunts_conform_and_let_both_move(name):
    game = ta.make(name, simultaneous=True)
    conformance.batches_match_rows(game)
    conformance.every_state_shows(game)
    live = ~game.tables.terminal
    assert all(legal[live].sum(1).min() > 1 for legal in game.tables.legal)


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("line_hunt", {"stag": 16}, "stag must be"),
        ("line_hunt", {"cells": 10**9}, "too long"),
        ("line_hunt", {"simultaneous": "yes"}, "true or false"),
        ("maze_hunt", {"map": ["." * 50] * 50}, "joint states"),
        ("maze_hunt", {"map": "R.."}, "head_start"),
        ("maze_hunt", {"map": "R......#."}, "reachable"),
    ],
)
def test_bad_hunts_are_refused(name, parameters, message):
    with pytest.raises(ValueError, match=message):
        ta.make(name, **parameters)
