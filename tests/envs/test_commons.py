import numpy as np
import pytest

import tomarena as ta
from tomarena.model.dynamics import Dynamics

APPLES, BERRIES, GEMS, REST = range(4)


def test_pickers_share_a_short_stock_and_a_stripped_grove_recovers_slowly():
    game = ta.make("commons", regrowth=0.8, recovery=0.25)
    lottery = Dynamics(game).lottery((1, 2, 2, 0, 1, 2), (APPLES, APPLES, GEMS))
    chances = {o.state: c for o, c in zip(lottery.outcomes, lottery.chances, strict=True)}
    assert chances == pytest.approx(
        {
            (0, 2, 1, 0, 0, 2): 0.75 * 0.2,
            (0, 2, 2, 0, 0, 2): 0.75 * 0.8,
            (1, 2, 1, 0, 0, 2): 0.25 * 0.2,
            (1, 2, 2, 0, 0, 2): 0.25 * 0.8,
        }
    )
    features = [[0.5, 0, 0, 0, 0.5], [0.5, 0, 0, 1, 0.5], [0, 0, 1, 0, 0]]
    assert lottery.outcomes[0].features.tolist() == features


def test_a_resting_player_stays_and_takes_nothing():
    (outcome,) = Dynamics(ta.make("commons(2)")).lottery((2, 2, 2, 1, 1), (REST, REST)).outcomes
    assert outcome.state == (2, 2, 2, 1, 1) and outcome.payoffs == (0, 0)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_what_is_picked_is_what_the_groves_lose(players):
    game, rng = (
        ta.make("commons", players=players, regrowth=0, recovery=0),
        np.random.default_rng(0),
    )
    dynamics = Dynamics(game)
    for _ in range(40):
        state = tuple(rng.integers(game.sizes).tolist())
        (outcome,) = dynamics.lottery(state, tuple(rng.integers(4, size=players))).outcomes
        lost = np.subtract(state, outcome.state)[:3]
        assert outcome.features[:, :3].sum(0) == pytest.approx(lost)
        assert len(game.scene(state).sprites) == sum(state[:3]) + players


@pytest.mark.parametrize("players", [1, 5, 10**9])
def test_other_numbers_of_players_are_refused(players):
    with pytest.raises(ValueError, match="players must be a whole number from 2 to 4"):
        ta.make("commons", players=players)
