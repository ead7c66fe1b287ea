"""Levels as learners, for repeated games (after Devaine, Hollard and Daunizeau 2014).

Level 0 answers the others' recent frequencies, and level k answers the others at level k - 1, as
they learn about it in turn. All learn from the same public moves, so one ladder serves every level
and every player, and a round's cost is linear in the level.
"""

import numpy as np

from ..model.arrays import Bools, Floats, Ints
from ..model.compiled import kernel
from ..model.game import Game
from ..model.tables import Tables, joint_product

ENDING_HORIZON = 200


def is_repeated(game: Game) -> bool:
    """Say whether several players face the same choice and payoffs in every state.

    Someone's payoff must depend on another's move, and no move may decide when play ends.
    """
    tables = game.tables
    live = np.flatnonzero(~tables.terminal)
    if len(tables.legal) < 2 or not len(live):
        return False
    if any((legal[live] != legal[live[0]]).any() for legal in tables.legal):
        return False
    playable = joint_product([legal[live[:1]] for legal in tables.legal])[0]
    weights, entangled = game.weights(game.payoff), False
    counts = [int(legal[live[0]].sum()) for legal in tables.legal]
    for seat, features in enumerate(tables.features):
        paid = (features @ weights)[live][:, playable]
        slack = 1e-9 * abs(paid).max()
        if np.ptp(paid, axis=0).max() > slack:
            return False
        by_own_move = np.moveaxis(paid[0].reshape(counts), seat, 0).reshape(counts[seat], -1)
        entangled |= bool(np.ptp(by_own_move, axis=1).max() > slack)
    return entangled and _ends_regardless(tables, live, playable)


def _ends_regardless(tables: Tables, live: Ints, playable: Bools) -> bool:
    ended = tables.terminal.astype(np.float64)
    for _ in range(ENDING_HORIZON if ended.any() else 0):
        chances = (tables.transitions @ ended).reshape(tables.n_states, -1)[live][:, playable]
        if np.ptp(chances, axis=1).max() > 1e-9:
            return False
        ended[live] = chances[:, 0]
    return True


class Stage:
    """A game's rounds as learners see them: each on its own, with no thought for the next.

    `counts` of past moves are (ladders, players, A), where A is the most actions that any player
    has. A learner adds one move to them, spread evenly.
    """

    def __init__(self, game: Game) -> None:
        tables = game.tables
        self._features = tables.features
        self._joints = np.indices(tables.n_actions).reshape(len(tables.legal), -1).T.copy()
        self._payoff = game.weights(game.payoff)
        self.legal = np.zeros((tables.n_states, len(tables.legal), max(tables.n_actions)), bool)
        for seat, legal in enumerate(tables.legal):
            self.legal[:, seat, : legal.shape[1]] = legal
        self._seen: dict[int, Floats] = {}

    def opening(self, ladders: int) -> Floats:
        return np.zeros((ladders, *self.legal.shape[1:]))

    def paid(self, state: int) -> Floats:
        """Return the game's payoffs in a state, (players, J)."""
        if state not in self._seen:
            self._seen[state] = np.array([f[state] @ self._payoff for f in self._features])
        return self._seen[state]

    def unit(self, player: int) -> float:
        """Return the rationality at which a standard deviation of the payoff is worth one logit."""
        live = int(self.legal.any((1, 2)).argmax())
        playable = self.legal[live, np.arange(self._joints.shape[1]), self._joints].all(1)
        return 1 / (float(self.paid(live)[player, playable].std()) or 1.0)

    def prospects(
        self, counts: Floats, rationality: Floats, depth: int, state: int, player: int
    ) -> Floats:
        """Return the features that a player expects of each move, (ladders, depth + 1, A, d).

        The players whom it imagines want the game's payoff, with their ladder's `rationality`.
        """
        features = np.array(self._features[player][state], order="C")
        legal, paid = self.legal[state], self.paid(state)
        return _climb(counts, rationality, depth, self._joints, legal, paid, player, features)

    def tally(self, counts: Floats, memory: Floats, state: int, joint: tuple[int, ...]) -> Floats:
        """Return the counts after a round; each ladder keeps its `memory` of the old ones."""
        return _tally(counts, memory, self.legal[state], np.array(joint))


@kernel()
def _tally(counts: Floats, memory: Floats, legal: Bools, joint: Ints) -> Floats:
    counted = counts.copy()
    for seat in range(len(joint)):
        choices = 0
        for allowed in legal[seat]:
            choices += allowed
        for ladder in range(len(memory) if choices > 1 else 0):  # a forced move says nothing
            for action in range(legal.shape[1]):
                counted[ladder, seat, action] *= memory[ladder]
            counted[ladder, seat, joint[seat]] += 1
    return counted


@kernel()
def _climb(
    counts: Floats,
    rationality: Floats,
    depth: int,
    joints: Ints,
    legal: Bools,
    paid: Floats,
    player: int,
    features: Floats,
) -> Floats:
    n_ladders, n_players, n_actions = counts.shape
    prospects = np.zeros((n_ladders, depth + 1, n_actions, features.shape[1]))
    plays, gains = np.empty((n_players, n_actions)), np.empty((n_players, n_actions))
    for ladder in range(n_ladders):
        for seat in range(n_players):
            choices = 0
            for action in range(n_actions):
                choices += legal[seat, action]
            for action in range(n_actions):
                plays[seat, action] = counts[ladder, seat, action] + 1 / choices
        for level in range(depth + 1):
            for seat in range(n_players):
                total = 0.0
                for action in range(n_actions):
                    total += plays[seat, action] if legal[seat, action] else 0.0
                for action in range(n_actions):
                    plays[seat, action] = plays[seat, action] / total if legal[seat, action] else 0
                    gains[seat, action] = 0
            for j in range(len(joints)):
                for seat in range(n_players):
                    chance, action = 1.0, joints[j, seat]
                    for other in range(n_players):
                        chance *= 1.0 if other == seat else plays[other, joints[j, other]]
                    gains[seat, action] += chance * paid[seat, j]
                    for f in range(features.shape[1] if seat == player else 0):
                        prospects[ladder, level, action, f] += chance * features[j, f]
            for seat in range(n_players if level < depth else 0):
                best = -np.inf
                for action in range(n_actions):
                    best = max(best, gains[seat, action]) if legal[seat, action] else best
                for action in range(n_actions):
                    gap = min(gains[seat, action] - best, 0.0)
                    plays[seat, action] = np.exp(rationality[ladder] * gap)
    return prospects
