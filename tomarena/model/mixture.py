"""A learned way to play, which an actor can follow."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from .arrays import Floats
from .mind import Minds
from .policy import Policy
from .step import Percept

Memory = tuple[int, Floats]


@dataclass(frozen=True, eq=False)
class Mixture(Policy):
    """K policies of the state, of which one is drawn as each episode opens and kept to its end.

    A `Policy` has no random numbers of its own, so the draw is made by degrees: each move is made
    by the members that agree with the episode so far. Play has exactly the same distribution
    (Kuhn 1953).

    Attributes:
        tables: (K, S, A) action probabilities.
        weights: (K,) chances.
        desires: (K, d), what each member is the best policy for, if known.
        action_values: (K, S, A), under those desires, if known.
        visits: (K, S), each member's discounted visits, if known.
        stationary: whether to play `table` instead of drawing a member.
    """

    needs: ClassVar = ("tables", "state")

    tables: Floats
    weights: Floats
    desires: Floats | None = None
    action_values: Floats | None = None
    visits: Floats | None = None
    stationary: bool = False

    def __post_init__(self) -> None:
        if np.ndim(self.tables) != 3 or np.shape(self.weights) != np.shape(self.tables)[:1]:
            raise ValueError(
                f"a Mixture needs tables (K, S, A) and weights (K,), not {np.shape(self.tables)} "
                f"and {np.shape(self.weights)}"
            )

    @cached_property
    def table(self) -> Floats:
        """One policy (S, A); given `visits`, it visits each state as often as the mixture does."""
        shares = np.tile(self.weights[:, None], self.tables.shape[1])
        if self.visits is not None:
            shares *= np.where(self.weights @ self.visits > 0, self.visits, 1)
        return np.asarray(np.einsum("ks,ksa->sa", shares / shares.sum(0), self.tables))

    def draw(self, rng: np.random.Generator) -> Floats:
        """Return the policy (S, A) to follow for one episode."""
        return np.asarray(
            self.table if self.stationary else rng.choice(self.tables, p=self.weights)
        )

    def begin(self, minds: Minds) -> Memory:
        shape = minds.game.tables.legal[minds.player].shape
        if shape != self.tables.shape[1:]:
            raise ValueError(
                f"this policy was learned for {self.tables.shape[1:]} states and actions, and the "
                f"seat in {minds.game.name} has {shape}"
            )
        return 0, self.weights

    def probs(self, minds: Minds, memory: Memory) -> Floats:
        state, chances = memory
        probs: Floats = self.table[state] if self.stationary else chances @ self.tables[:, state]
        return probs

    def update(self, minds: Minds, memory: Memory, percept: Percept) -> Memory:
        view, step = percept
        if step is not None:
            agreeing = memory[1] * self.tables[:, step.before.index, step.action]
            if total := agreeing.sum():
                return view.index, agreeing / total
        return view.index, self.weights

    def __repr__(self) -> str:
        return f"Mixture({len(self.weights)} policies)"
