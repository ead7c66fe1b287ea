from itertools import product

import numpy as np
import pytest
from scipy.special import softmax
from tomarena.agents.levels import Learner
from tomarena.envs.hunts import LineHunt

import tomarena as ta
from tests import toys
from tomarena.planning import levels
from tomarena.planning.board import BLOCKED, Board
from tomarena.planning.levels import Ladder
from tomarena.planning.repeated import is_repeated


def policy(game, player, **fields):
    return Ladder(game).rungs(player, [ta.Mind(**fields)])[0].policy


def dense_round(board, ways, policies):
    """A whole round's transition matrix, by listing every combination of moves."""
    matrix = np.zeros((len(board.cells),) * 2)
    for x, cells in enumerate(board.cells):
        for moves in product(range(ways.shape[1]), repeat=len(cells)):
            now, chance, seen = cells.copy(), 1.0, x
            for piece, move in enumerate(moves):
                if not (board.simultaneous and piece == len(cells) - 1):
                    seen = board.position(now)
                chance *= policies[piece, seen, move]
                now[piece] = max(ways[now[piece], move], 0)
            matrix[x, board.position(now)] += chance
    return matrix


@pytest.mark.parametrize(("simultaneous", "piece"), list(product([False, True], range(3))))
def test_a_response_solves_the_dense_equations(simultaneous, piece):
    ways, rng = (
        np.array([[0, 1, BLOCKED], [1, 2, 0], [2, BLOCKED, 0]]),
        np.random.default_rng(piece),
    )
    board = Board(ways, 3, simultaneous)
    policies = board.uncontrolled * rng.uniform(0.2, 1, board.uncontrolled.shape)
    policies /= policies.sum(-1, keepdims=True)
    payoff, discount = rng.normal(size=27), [1, 0.8, 1][piece]
    policies[piece], values, settled = board.respond(piece, payoff, policies, 0.7, discount)

    backed_up = payoff + discount * dense_round(board, ways, policies) @ values
    assert settled and backed_up - backed_up.max() == pytest.approx(values, abs=1e-7)
    for x, cells in enumerate(board.cells):
        leads = ways[cells[piece]]
        made = np.tile(cells, (3, 1))
        made[:, piece] = leads.clip(0)
        logits = np.where(leads == BLOCKED, -np.inf, 0.7 * values[board.position(made)])
        assert policies[piece, x] == pytest.approx(softmax(logits))


def test_a_shaped_payoff_makes_level_1_play_exactly_like_level_3():
    game = LineHunt(cells=8, rabbit=1, stag=6)
    board, payoff = game.board, game.worth(0) @ game.weights(game.payoff)
    ways = np.array([[c + d if 0 <= c + d < 8 else BLOCKED for d in (-1, 0, 1)] for c in range(8)])
    partner = policy(game, 1, level=2)[game.tables.index(game.turns(1))]
    deep = board.respond(0, payoff, np.array([partner, partner]))
    against = [np.array([deep.policy, other]) for other in (partner, board.uncontrolled[1])]
    real, naive = (dense_round(board, ways, policies) for policies in against)
    shallow = board.respond(0, payoff + (real - naive) @ deep.values, board.uncontrolled)
    assert shallow.policy == pytest.approx(deep.policy, abs=1e-6)
    assert policy(game, 0, level=3)[game.tables.index(game.turns(0))] == pytest.approx(deep.policy)


@pytest.mark.parametrize("rationality", [0, 3, 1e4])
def test_any_rationality_gives_a_policy(rationality):
    game = ta.make("line_hunt")
    table = policy(game, 1, level=2, rationality=rationality)
    assert table.sum(1) == pytest.approx(1) and not table[~game.tables.legal[1]].any()


class Tangle(ta.Game):
    """Three players with random dynamics and payoffs."""

    actions, features, sizes, discount = (("a", "b"),) * 3, ("gain", "other"), (4,), 0.7
    payoff = {"gain": 1}  # noqa: RUF012
    chances = np.random.default_rng(0).dirichlet([0.5] * 4, (4, 2, 2, 2))
    paid = np.random.default_rng(1).normal(size=(3, 4, 2, 2, 2, 2))

    def start(self):
        return [[0]], [1]

    def successors(self, states, actions):
        after = np.tile(np.arange(4)[:, None], (len(states), 1, 1))
        return after, self.chances[(states[:, 0], *actions.T)]

    def measure(self, states, actions, after, player):
        return self.paid[(player, states[:, 0], *actions.T)]


def brute_force(player, level, desire, wants, rationality, discount):
    if not level:
        return np.full((4, 2), 0.5)
    plays = [brute_force(p, level - 1, wants[p], wants, rationality, discount) for p in range(3)]
    plays[player], values = np.ones((4, 2)), np.zeros(4)
    for _ in range(40):
        worth = Tangle.paid[player] @ desire + discount * Tangle.chances @ values
        q = np.einsum(f"sabc,sa,sb,sc->s{'abc'[player]}", worth, *plays)
        values = q.max(1)
    return softmax(rationality * q, 1)


@pytest.mark.parametrize("known", [False, True])
def test_levels_in_any_game_match_a_recursion_that_shares_nothing(known):
    wants = [(1, 0.5), (0, 1), (-1, 1)] if known else [(1, 0)] * 3
    fields = {"peers": [ta.Mind(desire=want) for want in wants]} if known else {}
    cases = list(product(range(4), [(1, 0), (0.3, -2)], [1, 2.5]))
    minds = [ta.Mind(level=k, desire=d, rationality=r, discount=0.6, **fields) for k, d, r in cases]
    for rung, (level, desire, r) in zip(Ladder(Tangle()).rungs(1, minds), cases, strict=True):
        assert rung.policy == pytest.approx(brute_force(1, level, desire, wants, r, 0.6), abs=1e-4)


def test_the_cost_is_linear_in_the_level(monkeypatch):
    calls = []
    monkeypatch.setattr(levels, "plan", lambda *a, **k: calls.append(a) or ta.plan(*a, **k))
    policy(Tangle(), 0, level=20)
    assert len(calls) <= 3 * 20


def test_too_many_policies_are_refused():
    with pytest.raises(ta.TooLarge, match="fewer levels, minds or states"):
        Ladder(ta.make("maze_hunt")).rungs(0, [ta.Mind(level=1)] * 2000)


class Rounds(ta.ScalarGame):
    """Matching pennies for three rounds; the variants are no longer repeated games."""

    actions, features, sizes = (("heads", "tails"),) * 2, ("win",), (4,)
    payoff = {"win": 1}  # noqa: RUF012

    def __init__(self, variant=None):
        self.variant = variant

    def initial(self):
        return {(0,): 1}

    def transition(self, state, actions):
        return {(3 if self.variant == "quits" and actions[0] else state[0] + 1,): 1}

    def gains(self, state, actions, after, player):
        if self.variant == "solitary":
            return [actions[player]]
        return [(actions[0] ^ actions[1] == player) * (1 + state[0] * (self.variant == "rising"))]

    def over(self, state):
        return state == (3,)


def test_repeated_games_are_recognised_from_their_tables():
    assert all(map(is_repeated, [Rounds(), ta.make("rps"), ta.make("prisoners_dilemma")]))
    others = [Rounds("quits"), Rounds("rising"), Rounds("solitary"), Tangle(), toys.Race()]
    assert not any(map(is_repeated, [*others, ta.make("line_hunt"), ta.make(toys.chain())]))


def learner(table, player, level, history, rationality, memory):
    """A learner's probabilities, from the whole history and with nothing shared."""
    plays = []
    for seat, n in enumerate(table.shape[:-1]):
        if level:
            plays.append(learner(table, seat, level - 1, history, rationality, memory))
        else:
            ages = memory ** np.arange(len(history))[::-1]
            counts = np.bincount([joint[seat] for joint in history], ages, n) + 1 / n
            plays.append(counts / counts.sum())
    plays[player] = np.ones(table.shape[player])
    gains = np.einsum(f"abc,a,b,c->{'abc'[player]}", table[..., player], *plays)
    return softmax(rationality * gains)


def test_learners_match_a_recursion_that_shares_nothing():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(2, 3, 4, 3))
    history = [tuple(rng.integers([2, 3, 4]).tolist()) for _ in range(8)]
    for level in range(4):
        prior = ta.Prior(policy=Learner(0.7), level=level, rationality=2.5)
        watcher = ta.watch(ta.make("matrix", payoffs=table), "exact", actor=1, prior=prior)
        for joint in history:
            watcher.step(joint)
        assert watcher.predict() == pytest.approx(learner(table, 1, level, history, 2.5, 0.7))
