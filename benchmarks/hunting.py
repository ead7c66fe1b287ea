"""The stag hunts' reference experiments: exact ones, and many runs side by side."""

from dataclasses import replace

import numpy as np

import tomarena as ta
from tomarena.model.arrays import softmax
from tomarena.model.tables import joint_product
from tomarena.planning.levels import Ladder


def ladders(game, top):
    """Return each hunter's policies at levels 0 to `top`, (2, top + 1, S, A)."""
    ladder, usual = Ladder(game), game.prior(0).support()[0][0]
    minds = [replace(usual, level=level) for level in range(top + 1)]
    return np.array([[rung.policy for rung in ladder.rungs(seat, minds)] for seat in (0, 1)])


def propagate(game, first, second, rounds):
    """Return the chance of each state after some rounds, and the first hunter's expected payoff."""
    tables, joint = game.tables, joint_product([first, second])
    paid = (joint * (tables.features[0] @ game.weights(game.payoff))).sum(1)
    arrivals, chances, total = tables.transitions.T, tables.start, 0.0
    for _ in range(rounds * (1 if game.board.simultaneous else 2)):
        total += chances @ paid
        chances = chances * tables.terminal + arrivals @ (chances[:, None] * joint).ravel()
    return chances, total


def line_table(simultaneous=False):
    """By matched level 1 to 4: both in the stag's half, and the first on the rabbit or the stag."""
    game = ta.make("line_hunt", simultaneous=simultaneous)
    first, second, _ = game.tables.states.T
    events = np.array([(first >= 8) & (second >= 8), first == 3, first == 11])
    pairs = ladders(game, 4).swapaxes(0, 1)[1:]
    return np.column_stack([events @ propagate(game, *pair, 128)[0] for pair in pairs])


def maze_table(game, policies):
    """By matched level from 1: the chances of ending with the stag, and with a rabbit."""
    ended, states = game.tables.terminal, game.tables.states
    stag = game.measure(states, None, states, 0)[:, 0] > 0
    events = np.array([stag, ended & ~stag])
    pairs = policies.swapaxes(0, 1)[1:]
    return np.column_stack([events @ propagate(game, *pair, 15)[0] for pair in pairs])


class Runs:
    """Copies of a sequential hunt, in which each hunter scores the other's `candidates` levels.

    This is the paper's update, written apart from the observer so that thousands of runs are quick.
    A test holds it to the observer, move by move. Given `earnings` by own level and the partner's,
    an adaptive first hunter plays the level expected to earn most, and otherwise one above.
    """

    def __init__(
        self, game, policies, candidates, forgetting=1.0, copies=2000, seed=0, earnings=None
    ):
        self.earnings, self.earned = earnings, np.zeros(copies)
        self.paid = game.tables.features[0] @ game.weights(game.payoff)
        self.tables, self.policies, self.forgetting = game.tables, policies, forgetting
        self.candidates = [np.array(levels) for levels in candidates]
        self.scores = [np.zeros((copies, len(levels))) for levels in candidates]
        self.simulator, self.rng = ta.Simulator(game, copies, seed), np.random.default_rng(seed + 1)
        self.episodes = np.zeros(copies, int)

    def guess(self, seat=0):
        return self.candidates[seat][self.scores[seat].argmax(1)]

    def adapted(self, seat):
        if self.earnings is not None and not seat:
            return (softmax(self.scores[0]) @ self.earnings.T).argmax(1) + 1
        return np.where(self.scores[seat].any(1), self.guess(seat) + 1, 1)

    def play(self, first, second, rounds, episodes=np.inf):
        """Play at the given levels, where None adapts; scoring stops after `episodes`."""
        for _ in self.turns(first, second, rounds, episodes):
            pass
        return self

    def turns(self, first, second, rounds, episodes=np.inf):
        """Play likewise, and yield the moves of each turn and whether it ended an episode."""
        for turn in [0, 1] * rounds:
            if self.episodes.min() >= episodes:
                break
            rows = self.tables.index(self.simulator.states)
            level = (first, second)[turn]
            probs = self.policies[turn, self.adapted(turn) if level is None else level, rows]
            moves = np.tile(self.tables.legal[1 - turn][rows].argmax(1), (2, 1))
            moves[turn] = (probs.cumsum(1) > self.rng.random((len(rows), 1))).argmax(1)
            chances = self.policies[turn, self.candidates[1 - turn][:, None], rows, moves[turn]].T
            scores, going = self.scores[1 - turn], self.episodes < episodes
            scores[going] = (self.forgetting * scores + np.log(chances))[going]
            self.earned += self.paid[rows, np.ravel_multi_index(moves, self.tables.n_actions)]
            _, terminated, truncated = self.simulator.step(moves.T)
            self.episodes += terminated | truncated
            yield moves.T, terminated | truncated


FOUR = [range(1, 5)] * 2


def line_recovery(copies=2000):
    """By true level 1 to 4: how often it is named after 128 rounds, and after 512."""
    game = ta.make("line_hunt", start=0, rounds=32)
    policies, found = ladders(game, 4), []
    for level in range(1, 5):
        runs = Runs(game, policies, FOUR, copies=copies, seed=level)
        found.append([np.mean(runs.play(4, level, n).guess() == level) for n in (128, 384)])
    return np.transpose(found)


def mutual_levels(copies=2000):
    """How often adaptive types 4 and 3 end 128 rounds at levels 5 and 4."""
    game = ta.make("line_hunt", start=0, rounds=32)
    runs = Runs(game, ladders(game, 5), [range(1, 5), range(1, 4)], copies=copies)
    runs.play(None, None, 128)
    return np.mean(runs.adapted(0) == 5), np.mean(runs.adapted(1) == 4)


def noticing(forgetting, copies=2000, own=4):
    """How often a partner's fall from level 4 to 1 is known 64 rounds later."""
    game = ta.make("line_hunt", rounds=32)
    runs = Runs(game, ladders(game, 5), FOUR, forgetting, copies)
    return np.mean(runs.play(own, 4, 128).play(own, 1, 64).guess() == 1)


def maze_recovery(game, policies, candidates, copies=2000):
    """By true level: how often a level-5 hunter names it after 10 episodes."""
    truths = np.repeat(candidates, copies)
    runs = Runs(game, policies, [candidates] * 2, copies=len(truths)).play(5, truths, 150, 10)
    return (runs.guess() == truths).reshape(-1, copies).mean(1)


def fixed_earnings(rounds):
    """The exact payoff of 512 rounds on the line, by own level 1 to 5 and partner's 1 to 4."""
    game = ta.make("line_hunt")
    own, other = ladders(game, 5)
    each = [
        [propagate(game, first, second, rounds)[1] for second in other[1:5]] for first in own[1:]
    ]
    return 512 / rounds * np.array(each)


def adaptive_earnings(rounds, fixed=None, copies=2000):
    """The payoff of 512 rounds by run and partner's level: one above, or the best of `fixed`."""
    game, truths = ta.make("line_hunt", rounds=rounds), np.tile(np.arange(1, 5), copies)
    runs = Runs(game, ladders(game, 5), FOUR, 0.95, len(truths), earnings=fixed)
    return runs.play(None, truths, 512).earned.reshape(copies, 4)
