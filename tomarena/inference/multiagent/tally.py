"""What was seen of every player."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.tables import Tables


class Tally:
    """Counts of moves by state. `forgetting` is what each round multiplies earlier ones by."""

    def __init__(self, tables: Tables, forgetting: float = 1.0) -> None:
        self.tables, self._forgetting = tables, forgetting
        self._joint = np.zeros((tables.n_states, *tables.n_actions))
        self._own = [np.zeros(legal.shape) for legal in tables.legal]
        self._unit = 1.0  # growing the next count forgets the others without touching them

    @classmethod
    def of(cls, tables: Tables, episodes: Iterable[tuple[Ints, Ints]]) -> Self:
        """Count checked episodes of (rows of the tables, joint actions (T, players))."""
        tally = cls(tables)
        for states, actions in episodes:
            tally._count(states[: len(actions)], list(actions.T))
        return tally

    def observe(self, state: int, joint: Sequence[int]) -> None:
        self._unit /= self._forgetting
        self._count(state, joint)
        if self._unit > 1e100:
            for counts in (self._joint, *self._own):
                counts /= self._unit
                counts[counts < 1e-100] = 0
            self._unit = 1.0

    def _count(self, states: int | Ints, actions: Sequence[int] | Sequence[Ints]) -> None:
        np.add.at(self._joint, (states, *actions), self._unit)  # type: ignore[arg-type]
        for counts, moves in zip(self._own, actions, strict=True):
            np.add.at(counts, (states, moves), self._unit)  # type: ignore[arg-type]

    def joint(self) -> Floats:
        """Return the counts of joint actions, (S, J)."""
        return self._joint.reshape(len(self._joint), -1) / self._unit

    def own(self, player: int) -> Floats:
        """Return the counts of one player's actions, (S, A)."""
        return self._own[player] / self._unit
