"""Maximum causal entropy IRL, one move at a time."""

import numpy as np

from ...model.arrays import Floats
from ...model.estimate import Estimate, Gaussian
from ...model.mdp import MDP
from ...planning.plan import plan
from ..evidence import Evidence
from .maxcausal import WEAK, fit


class OnlineMaxCausal:
    """Tracks the posterior over an actor's desire."""

    def __init__(
        self, mdp: MDP, prior: Gaussian | float | None = WEAK, forgetting: float = 1.0
    ) -> None:
        self.mdp, self.prior, self.forgetting = mdp, prior, forgetting
        self._counts = np.zeros(mdp.legal.shape)

    def predict(self, state: int) -> Floats:
        return plan(self.mdp, self.estimate().desire.mean).policy[state]

    def observe(self, state: int, action: int) -> None:
        self._counts *= self.forgetting
        self._counts[state, action] += 1

    def estimate(self) -> Estimate:
        return fit(self.mdp, Evidence(self._counts), self.prior)

    def remodel(self, mdp: MDP) -> None:
        self.mdp = mdp
