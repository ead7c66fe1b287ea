"""MWAL against an opponent who may change its play from one episode to the next."""

import numpy as np
from numpy.typing import ArrayLike

from ...model.arrays import Floats, finite
from ...model.tables import Tables
from .hedge import Hedge
from .problem import Problem


class AdversarialMWAL:
    """Plays each episode by the maximin policy for its weights, then learns from what happened.

    Whatever the opponent does, the mean margin over the episodes is at least the smallest, over
    weights, of the zero-sum game's value less the target's, less `regret_bound`. This holds only
    while it keeps learning: an opponent can exploit any mixture that is frozen.

    Args:
        target: the demonstrator's discounted features (d,) in an episode.
        signs, rate: as for `mwal`.

    Attributes:
        desire, policy: the weights (d,) and the policy (S, A) for the coming episode.
    """

    def __init__(
        self,
        tables: Tables,
        player: int,
        target: ArrayLike,
        signs: ArrayLike = 0,
        rate: str = "adaptive",
    ) -> None:
        self._problem = Problem(tables.mdp(player), target, None, signs, (tables, player))
        if not len(self._problem.axes):
            raise ValueError("there is nothing to learn: no play changes any feature")
        if rate == "fixed":
            raise ValueError("the fixed rate needs a known number of rounds; use anytime")
        self._hedge = Hedge(np.zeros(len(self._problem.axes)), self._problem.discount, rate)
        self._prepare()

    def _prepare(self) -> None:
        member = self._problem.reply(self._hedge.weights() @ self._problem.axes)
        self.desire: Floats = member.desire
        self.policy: Floats = member.policy

    def observe(self, features: ArrayLike) -> None:
        """Learn from the discounted features (d,) that the episode gave, or their expectation."""
        collected = finite(features, "features")
        if collected.shape != self.desire.shape:
            raise ValueError(f"features must have shape {self.desire.shape}, not {collected.shape}")
        self._hedge.update(self._problem.margins(collected))
        self._prepare()

    @property
    def margin(self) -> float:
        """The mean margin over the target so far, on the worst of the scaled features."""
        return float(self._hedge.totals.min()) / max(self._hedge.rounds, 1)
