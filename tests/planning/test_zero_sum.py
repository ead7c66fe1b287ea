import numpy as np
import pytest
from scipy.optimize import linprog

import tomarena as ta
from tests import toys
from tomarena.planning.zero_sum import maximin, solve_matrix


def zero_sum(table, discount):
    return ta.make("matrix", payoffs=np.stack([table, np.negative(table)], -1), discount=discount)


class Lottery(ta.ScalarGame):
    """Random transitions, rewards and legal moves; the last state ends it."""

    features = ("a", "b")
    sizes = (7,)

    def __init__(self, seed, counts=(3, 4), discount=0.9):
        rng, self.discount = np.random.default_rng(seed), discount
        self.actions = [[f"move {a}" for a in range(count)] for count in counts]
        self.chances = rng.dirichlet(np.full(7, 0.3), (7, *counts))
        self.paid = rng.normal(size=(7, *counts, 2))
        self.barred = rng.integers(6, size=(7, len(counts)))

    def initial(self):
        return {(0,): 1}

    def moves(self, state, player):
        return [a for a in range(len(self.actions[player])) if a != self.barred[state][player]]

    def transition(self, state, actions):
        return {(after,): p for after, p in enumerate(self.chances[state + actions])}

    def gains(self, state, actions, after, player):
        return self.paid[state + actions]

    def over(self, state):
        return state == (6,)


def test_the_reference_game():
    game = zero_sum([[3, -1], [-2, 1]], 0.9)
    found = maximin(game.tables, 0, game.weights(game.payoff), tol=1e-9)
    assert found.values == pytest.approx(10 / 7, abs=1e-9)
    assert found.policy[:, 0] == pytest.approx(3 / 7)


@pytest.mark.parametrize("seed", range(40))
def test_matrix_games_agree_with_highs(seed):
    rng = np.random.default_rng(seed)
    m, n = rng.integers(1, 25, 2)
    table = rng.integers(-1, 2, (m, n)) if seed % 2 else rng.normal(size=(m, n))  # ties, or none
    program = linprog(
        np.r_[np.zeros(m), -1],
        np.c_[-table.T, np.ones(n)],
        np.zeros(n),
        [np.r_[np.ones(m), 0]],
        [1],
        [(0, None)] * m + [(None, None)],
    )
    scale = 10.0 ** rng.integers(-9, 9)
    value, row, column = solve_matrix(table * scale)
    assert [value / scale, (row @ table).min(), (table @ column).max()] == pytest.approx(
        [-program.fun] * 3, abs=1e-8
    )
    assert [row.sum(), column.sum()] == pytest.approx([1, 1])
    assert min(row.min(), column.min()) >= 0


@pytest.mark.parametrize("discount", [0, 0.9, 0.999, 1])
@pytest.mark.parametrize("seed", range(4))
def test_neither_side_gains_by_a_best_reply(seed, discount):
    tables, player, weights = Lottery(seed, discount=discount).tables, seed % 2, np.array([1, -2])
    values, policy, opponent = maximin(tables, player, weights, 1e-9)
    most = ta.plan(tables.mdp(player, {1 - player: opponent}), weights, False, 1e-9).values
    least = -ta.plan(tables.mdp(1 - player, {player: policy}), -weights, False, 1e-9).values
    assert most == pytest.approx(values, abs=1e-6)
    assert least == pytest.approx(values, abs=1e-6)
    assert not policy[~tables.legal[player]].any()


def test_the_others_act_as_one():
    game = Lottery(0, counts=(2, 3, 2))
    values, policy, _ = maximin(game.tables, 1, [1, 0], 1e-9)
    worth = game.paid[..., 0] + 0.9 * game.chances @ values
    for state in range(6):
        replies = np.ix_(game.moves((state,), 0), game.moves((state,), 2))
        outcomes = np.einsum("b,abc->ac", policy[state], worth[state])[replies]
        assert outcomes.min() == pytest.approx(values[state])


def test_alone_it_is_ordinary_planning_from_any_start():
    mdp, weights = toys.chain(9), [-1, 0.5]
    found = maximin(ta.make(mdp).tables, 0, weights, start=np.full(9, 50))
    assert found.values == pytest.approx(ta.plan(mdp, weights, soft=False).values, abs=1e-5)


def test_the_actor_plays_the_equilibrium_with_its_noise():
    game = zero_sum([[3, -1], [-2, 1]], 0.9)
    table = ta.make_policy("maximin(noise=0.5)").table(ta.Minds(game, 1, [ta.Mind()]))
    assert table[0, :, 0] == pytest.approx((2 / 7 + 1 / 2) / 2)


def test_bad_input_is_named():
    game = zero_sum([[3, -1], [-2, 1]], 1)
    with pytest.raises(ValueError, match="do not settle"):
        maximin(game.tables, 0, game.weights(game.payoff))
    with pytest.raises(ValueError, match="weights must have shape"):
        maximin(game.tables, 0, [1])
    with pytest.raises(ValueError, match="rows and columns"):
        solve_matrix([1, 2])
