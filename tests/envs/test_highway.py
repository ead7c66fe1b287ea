import numpy as np
import pytest

import tomarena as ta
from tomarena.model.dynamics import Dynamics


def outcomes(game, state, move):
    joint = [0] * len(game.players)
    joint[state[0]] = game.actions[0].index(move)
    after, chances = game.successors(np.array([state]), np.array([joint]))
    return {tuple(row): p for row, p in zip(after[0].tolist(), chances[0], strict=True) if p}


def test_a_slow_car_closes_on_the_traffic_a_cell_at_a_time():
    found = outcomes(ta.make("highway"), (0, 3, 0, 0, 2, 1, 3, 2), "left")
    assert found == {(0, 2, 0, 0, 1, 1, 3, 2): 1}


def test_a_late_swerve_at_top_speed_risks_a_skid_into_the_car():
    game, state = ta.make("highway", skid=0.3), (0, 3, 2, 0, 0, 1, 3, 2)
    expected = {(0, 4, 2, 0, 0, 3, 2, new): 0.7 / 3 for new in (1, 2, 3)}
    expected |= {(0, 3, 2, 1, 0, 3, 2, new): 0.3 / 3 for new in (1, 2, 3)}
    assert outcomes(game, state, "right") == pytest.approx(expected)
    (row,) = game.tables.index([state])
    assert game.tables.features[0][row, 2] == pytest.approx([1, 0.3, 0.7, 0])


def test_a_collision_shows_as_two_cars_in_one_lane():
    scene = ta.make("highway").scene((0, 3, 2, 1, 2, 3, 2, 1))
    assert [(s.row, s.col) for s in scene.sprites] == [(3, 2), (2, 5), (1, 8), (3, 2)]
    assert "collision" in scene.caption


def test_a_driver_who_only_fears_collisions_has_none():
    game = ta.make("highway")
    careful, hasty = (
        ta.plan(game.tables.mdp(), game.weights(desire), soft=False).feature_expectations()
        for desire in ({"collision": -1}, {"speed": 1})
    )
    assert careful[1] == pytest.approx(0, abs=1e-4)
    assert hasty[1] > 1


def test_dual_controls_give_each_driver_the_same_problem():
    alone, dual = ta.make("highway"), ta.make("highway", drivers=2)
    weights = alone.weights(alone.payoff)
    values = ta.plan(alone.tables.mdp(), weights).values
    for player in (0, 1):
        driving = dual.tables.states[:, 0] == player
        own = ta.plan(dual.tables.mdp(player), weights).values
        assert own[driving] == pytest.approx(values, abs=1e-5)
        assert own[~driving] == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("options", [{"lanes": 2, "ahead": 1}, {"speeds": 4, "gap": 5}])
def test_other_roads_tabulate(options):
    game = ta.make("highway", **options)
    assert game.tables.index(Dynamics(game).openings).size
    assert game.tables.features[0].min() == 0
    assert game.tables.features[0].max() == pytest.approx(1)


def test_bad_roads_are_refused():
    with pytest.raises(ValueError, match="gap"):
        ta.make("highway", speeds=4)
    assert "too large" in ta.make("highway", lanes=16, ahead=4).refusal
