"""The online maximum causal entropy observer."""

import numpy as np

import tomarena as ta
from tomarena.inference.entropy.online import OnlineMaxCausal
from tomarena.inference.reduction import Reduction
from tomarena.model.arrays import Floats
from tomarena.model.checks import number
from tomarena.model.prior import DESIRE_SPREAD


class MaxCausal(ta.Observer):
    """Online maximum causal entropy IRL: a desire with error bars.

    Rationality cannot be told from the desire's scale, so it reports their product.

    Args:
        forgetting: what each move multiplies the weight of earlier ones by.
        spread: the standard deviation of a prior around 0. By default the published prior is
            used if it is Gaussian, and otherwise a weak one.
    """

    needs = ("tables", "state", "actions")

    def __init__(self, forgetting: float = 1.0, spread: float | None = None) -> None:
        self.forgetting = number(forgetting, "forgetting", 0.01, 1)
        self.spread = None if spread is None else number(spread, "spread", 1e-9)

    def start(self, briefing: ta.Briefing) -> None:
        prior = self.spread or briefing.prior.gaussian_desire(briefing.game) or DESIRE_SPREAD
        self.reduction = Reduction(briefing.game.tables, briefing.player, self.forgetting)
        self.fit = OnlineMaxCausal(self.reduction.mdp, prior, self.forgetting)

    def predict(self, view: ta.View) -> Floats:
        return view.legal.astype(np.float64) if view.forced else self.fit.predict(view.index)

    def observe(self, step: ta.Step) -> None:
        if self.reduction.observe(step):
            self.fit.remodel(self.reduction.mdp)
        if not step.before.forced:
            self.fit.observe(step.before.index, step.action)

    def estimate(self) -> ta.Estimate:
        return self.fit.estimate()

    def policy(self) -> Floats:
        desire = self.fit.estimate().desire
        assert desire is not None
        return ta.plan(self.reduction.mdp, desire.mean).policy
