"""Lets a single-agent method watch one seat of any game."""

import numpy as np

from ..model.arrays import Floats, restrict
from ..model.mdp import MDP
from ..model.step import Step
from ..model.tables import Tables

TRANSITIONS_PER_MOVE = 2_000
LONGEST_MEMORY = 1_000


class Habits:
    """One player's policy, from counts in each state that lean on its counts over all states."""

    def __init__(self, tables: Tables, player: int, forgetting: float = 1.0) -> None:
        self._allowed = tables.legal[player] | tables.terminal[:, None]
        self._counts = np.zeros(self._allowed.shape)
        self._forgetting = forgetting
        self._unit = 1.0  # growing the next count forgets the others without touching them

    def observe(self, state: int, action: int) -> None:
        self._unit /= self._forgetting
        self._counts[state, action] += self._unit
        if self._unit > 1e100:
            self._counts /= self._unit
            self._unit = 1.0

    def policy(self) -> Floats:
        counts = self._counts / self._unit
        overall = restrict(counts.sum(0) + 1, self._allowed)
        return restrict(counts + 2 * overall, self._allowed)


class Reduction:
    """The MDP that one player faces, with the others' estimated policies averaged into it.

    It is rebuilt as the counts grow by an eighth, and in a large game less often still, so that the
    cost of a move stays small on average.
    """

    def __init__(self, tables: Tables, player: int, forgetting: float = 1.0) -> None:
        self._tables, self._player = tables, player
        others = [other for other in range(len(tables.legal)) if other != player]
        self._habits = {other: Habits(tables, other, forgetting) for other in others}
        self._longest_wait = 1 + tables.transitions.nnz // TRANSITIONS_PER_MOVE
        self._memory = 1 / max(1 - forgetting, 1 / LONGEST_MEMORY)
        self._moves = self._due = 0
        self.mdp: MDP = tables.mdp(player)

    def observe(self, step: Step) -> bool:
        """Count the others' moves, and return whether `mdp` has changed."""
        if not self._habits:
            return False
        state = step.before.index
        for other, habits in self._habits.items():
            if np.count_nonzero(self._tables.legal[other][state]) > 1:
                habits.observe(state, step.joint[other])
        self._moves += 1
        if self._moves < self._due:
            return False
        remembered = min(self._moves, self._memory)
        self._due = self._moves + max(min(self._longest_wait, self._moves), int(remembered / 8))
        policies = {other: habits.policy() for other, habits in self._habits.items()}
        self.mdp = self._tables.mdp(self._player, policies)
        return True
