import numpy as np
import pytest
from scipy.special import softmax

import tomarena as ta
from tests import toys
from tomarena.arena import scenario


def team_payoffs(partner, episodes=30):
    given = scenario.load("signalling")
    seats = given.seats if partner is None else {"player_1": [partner]}
    record = ta.run(given.model_copy(update={"seats": seats, "episodes": episodes}), [], 1)
    totals = np.zeros(episodes)
    for frame in record.frames:
        if frame.payoffs:
            assert frame.payoffs[0] == frame.payoffs[1]
            totals[frame.episode] += frame.payoffs[0]
    return totals


@pytest.mark.parametrize("reader", [None, {"observer": "exact"}])
def test_reading_the_scout_raises_the_teams_payoff(reader):
    gains = team_payoffs(reader) - team_payoffs({"policy": "believer", "rationality": 2})
    assert gains.mean() > 3 * gains.std(ddof=1) / len(gains) ** 0.5


def test_the_partners_belief_is_bayes_rule_on_the_scouts_moves():
    """On a line and undiscounted, a move's worth is minus the distance that it leaves."""
    game = {"name": "signalling", "map": "A..@..B\n###.###\n###&###", "discount": 1}
    scout = {"policy": "believer", "rationality": 0.7}
    seats = {
        "player_0": {"policy": "cycle(['right', 'stay', 'left', 'left'])"},
        "player_1": {"policy": "mentaliser(horizon=1)", "others": scout, "rationality": 9},
    }
    frames = ta.run(toys.scenario(game=game, seats=seats, steps=2), []).frames
    right_at_3 = [softmax(-0.7 * np.array(far))[2] for far in ([3, 2, 4, 4], [3, 4, 2, 4])]
    stay_at_4 = [softmax(-0.7 * np.array(far))[0] for far in ([4, 3, 5], [2, 3, 1])]
    odds = np.multiply(right_at_3, stay_at_4)
    assert frames[-1].thoughts[1]["belief"] == pytest.approx(odds / odds.sum())


def test_only_the_scout_sees_the_prize():
    game = ta.make("signalling")
    states = game.tables.states
    assert (game.percepts(states, 0) == states).all()
    for viewer in (1, None):
        assert (game.percepts(states, viewer)[:, -1] == ta.HIDDEN).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"map": "A@&"}, "at least two boxes"), ({"odds": [0.5, 0.5]}, "each of: A, B, C")],
)
def test_a_bad_game_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        ta.make("signalling", **changes)
