import numpy as np
import pytest

import tomarena as ta
from tomarena.planning.zero_sum import maximin


def step(game, state, *moves):
    joint = np.array([[names.index(m) for names, m in zip(game.actions, moves, strict=True)]])
    after = game.successors(np.array([state]), joint)[0][:, 0]
    return bool(game.terminal(after)[0]), game.measure(np.array([state]), joint, after, 1)[0]


@pytest.mark.parametrize(
    ("moves", "ends", "features"),
    [
        (("stay", "up-left"), True, [0, 1, 0, -1]),
        (("left", "up-left"), True, [-1, 0, 0, -1]),
        (("down", "up"), True, [-1, 0, 0, -1]),
        (("down", "left"), False, [0, 0, 0, -1]),
    ],
)
def test_escapes_meetings_and_swaps(moves, ends, features):
    ended, measured = step(ta.make("pursuit", map="APB\n.E."), (0, 1, 1, 1), *moves)
    assert (ended, measured.tolist()) == (ends, features)


def test_a_pursuer_between_two_exits_must_guess():
    # At discount 0 the evader dashes or waits; the pursuer's coin makes a dash worth nothing.
    tables = ta.make("pursuit", map="APB\n.E.", discount=0).tables
    values, policy, _ = maximin(tables, 0, [1, 1, 1, 0])
    assert tables.start @ values == pytest.approx(0)
    assert tables.start @ policy == pytest.approx([0, 0, 0, 0.5, 0.5])


def test_the_game_is_zero_sum():
    game = ta.make("pursuit")
    pursuer, evader = (maximin(game.tables, p, game.weights(game.payoff)) for p in (0, 1))
    assert pursuer.values == pytest.approx(-evader.values, abs=1e-5)


def test_an_evader_who_never_feints_is_exploited():
    game = ta.make("pursuit")
    tables, weights = game.tables, game.weights(game.payoff)
    mixed = maximin(tables, 1, weights).policy

    def worth(policy):
        return -tables.start @ ta.plan(tables.mdp(0, {1: policy}), weights, soft=False).values

    assert worth(mixed) > 0
    assert worth(np.eye(9)[mixed.argmax(1)]) < -0.5


def test_a_map_needs_both_players_and_an_exit():
    with pytest.raises(ValueError, match="needs a pursuer"):
        ta.make("pursuit", map="P.E")
