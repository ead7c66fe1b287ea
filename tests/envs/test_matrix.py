import numpy as np
import pytest

import tomarena as ta


def features(game, last, now, player):
    row = game.measure(np.array([last]), np.array([now]), np.array([now]), player)[0]
    return {name: value for name, value in zip(game.features, row, strict=True) if value}


def test_habits_in_rock_paper_scissors():
    game = ta.make("rps")
    # Paper beat rock. The loser's best reply is scissors, which rock outguesses.
    assert features(game, (1, 0), (0, 2), 0) == {"payoff": 1, "copy": 1, "outguess": 1}
    assert set(features(game, (1, 0), (1, 1), 0)) == {
        "repeat",
        "stay on a win",
        "best reply",
        "play paper",
    }
    assert features(game, (1, 0), (0, 0), 1) == {"repeat": 1}
    assert features(game, (3, 3), (0, 0), 1) == {}


def test_any_table_pays_each_player_its_own_entry():
    payoffs = np.random.default_rng(0).normal(size=(2, 3, 2, 3))
    game = ta.make("matrix", payoffs=payoffs)
    assert game.players == ("player_0", "player_1", "player_2")
    for player in range(3):
        assert np.allclose(game.tables.features[player][0, :, 0], payoffs[..., player].ravel())


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"payoffs": [[1, 2], [3]]}, "rectangular"),
        ({"payoffs": [[1, 2, 3], [4, 5, 6]]}, "square table"),
        ({"payoffs": [[1, np.nan], [0, 0]]}, r"payoffs\[0, 1\] is nan"),
        ({"actions": ["a", "b", "c"]}, "2 by 2 actions"),
        ({"actions": ["a", "a"]}, "a name twice"),
    ],
)
def test_a_bad_table_is_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        ta.make("matrix", **parameters)
