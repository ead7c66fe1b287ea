import numpy as np
import pytest

import tomarena as ta
from tests.toys import scenario
from tomarena.model.dynamics import Dynamics

HALL = ["#########", "#A#####B#", "#+#####+#", "#...1...#", "#.......#", "#...0...#", "#########"]
STAY, UP, DOWN, OPEN, BAR = 0, 1, 2, 5, 6


@pytest.mark.parametrize(
    ("keeper", "work", "chance"),
    [
        ((2, 1, 0), STAY, 0.3),
        ((2, 1, 0), OPEN, 1),
        ((2, 1, 1), STAY, 1),
        ((2, 1, 1), BAR, 0.1),
        ((2, 1, 1), DOWN, 0.3),
        ((2, 7, 0), OPEN, 0.3),
    ],
)
def test_a_door_yields_as_the_keeper_in_it_decides(keeper, work, chance):
    game = ta.make("assistance", map=HALL, stiff=0.3, barred=0.1)
    outcomes, chances, _ = Dynamics(game).lottery((3, 1, *keeper), (UP, work))
    through = [outcome.state[:2] == (2, 1) for outcome in outcomes]
    assert np.dot(through, chances) == pytest.approx(chance)


def moves_taken(keeper, goal):
    seats = {"player_0": {"goal": goal, "rationality": 4}, "player_1": keeper}
    game = {"name": "assistance", "map": HALL, "stiff": 0.1, "barred": 0.01}
    frames = ta.run(scenario(game=game, episodes=8, seats=seats), []).frames
    return sum(frame.actions is not None for frame in frames) / 8


@pytest.mark.parametrize("goal", ["A", "B"])
def test_helping_speeds_the_walker_and_hindering_slows_it(goal):
    helped, hindered = (moves_taken({"responder": r}, goal) for r in ("help", "hinder"))
    alone = moves_taken({"policy": "cycle(['stay'])"}, goal)
    assert 7 <= helped < 8  # the walk is 7 steps long
    assert helped + 2 < alone < hindered - 10


def test_halls_vary_with_the_seed():
    assert len({ta.make("assistance", seed=seed).grid.tiles for seed in range(6)}) > 3


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"map": ["0.A"]}, "one 0, one 1"),
        ({"map": ["01#A"]}, "goal A is walled off"),
        ({"goals": 20}, "41 columns"),
        ({"stiff": 2}, "stiff"),
    ],
)
def test_bad_parameters_are_named(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        ta.make("assistance", **parameters)


def test_a_huge_hall_is_refused_before_it_is_listed():
    assert "too large" in ta.make("assistance", size=300).refusal
