"""What one player makes of another, as a value that can sit in the first one's memory.

This is the belief of a finitely nested interactive POMDP (Gmytrasiewicz and Doshi 2005).
"""

import copy
from collections.abc import Hashable
from functools import cached_property

import numpy as np

from ...model.arrays import Floats, softmax
from ...model.crowd import Crowd
from ...model.lens import CLEAR
from ...model.step import Percept
from ..bayesian.branching import Branching
from ..bayesian.growth import Branch

ROOM = 4096  # updates of the other's minds that are remembered, since impressions share them


class Impression(Branching):
    """A seat's posterior over the state, and another player's mind and memory. It is immutable.

    Args:
        crowd: the minds that the other may have.
        prior: their chances.
    """

    def __init__(self, crowd: Crowd, prior: Floats, seat: int) -> None:
        super().__init__(crowd, CLEAR, seat)
        self._log_weights, self._room = np.log(prior), ROOM // len(prior)

    def after(self, percept: Percept) -> "Impression":
        """Return the impression that follows. That of the other's mind outlasts an episode."""
        twin = copy.copy(self)
        vars(twin).pop("key", None)
        if percept.step is None:
            twin.begin(percept.view)
        else:
            log_weights = self._log_weights + twin.advance(percept.step)
            twin._log_weights = log_weights - log_weights.max()
        return twin

    @property
    def branches(self) -> list[Branch]:
        return self._now.branches

    @property
    def chances(self) -> Floats:
        """The joint chance (branches, K) of each branch and mind."""
        return self._now.mass * softmax(self._log_weights)

    def thoughts(self) -> dict[str, Floats]:
        """Return its "belief" over worlds, and the "attribution" of one to the other."""
        revealed, thoughts = self.revealed(), {}
        for theirs, own in {"world": "belief", "belief": "attribution"}.items():
            if theirs in revealed:
                rows = revealed[theirs].any(1)
                thoughts[own] = softmax(self._log_weights[rows]) @ revealed[theirs][rows]
        return thoughts

    @cached_property
    def key(self) -> Hashable:
        """Equal for equal impressions. A frozenset keeps its hash, however deep the nesting."""
        return frozenset(
            (state, crowd.key(), chances.tobytes())
            for (state, crowd), chances in zip(self.branches, self.chances.round(12), strict=True)
        )
