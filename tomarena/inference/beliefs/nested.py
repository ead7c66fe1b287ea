"""What one player makes of another, as a value that can sit in the first one's memory.

This is the belief of a finitely nested interactive POMDP (Gmytrasiewicz and Doshi 2005).
"""

import copy
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...model.arrays import Floats, softmax
from ...model.crowd import Crowd
from ...model.lens import CLEAR
from ...model.step import Percept
from ..bayesian.branching import Branch, Branching


class Impression(Branching):
    """A seat's posterior over the state, and another player's mind and memory. It is immutable.

    Args:
        crowd: the minds that the other may have.
        prior: their chances.
    """

    def __init__(self, crowd: Crowd, prior: Floats, seat: int) -> None:
        super().__init__(crowd, CLEAR, seat)
        self._log_weights = np.log(prior)

    def after(self, percept: Percept) -> "Impression":
        """Return the impression that follows. That of the other's mind outlasts an episode."""
        # An observer who sees everything hands on its own views, with its own moves or none.
        twin, view = copy.copy(self), replace(percept.view, own_legal=percept.view.legal)
        vars(twin).pop("key", None)
        if percept.step is None:
            twin.begin(view)
        else:
            log_weights = self._log_weights + twin.advance(percept.step._replace(after=view))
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
