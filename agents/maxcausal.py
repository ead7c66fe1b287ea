"""The online maximum causal entropy observer."""

from dataclasses import replace

import numpy as np

import tomarena as ta
from tomarena.inference.bayesian.chain import Chain
from tomarena.inference.entropy.latent_online import OnlineLatent
from tomarena.inference.entropy.online import OnlineMaxCausal
from tomarena.inference.options import USUAL, gaussians
from tomarena.inference.reduction import Reduction
from tomarena.model.arrays import Floats
from tomarena.model.checks import number
from tomarena.model.lens import CLEAR

REPLACED = "the published prior is not Gaussian, so the game's own, or a weak one, stands in"


class MaxCausal(ta.Observer):
    """Online maximum causal entropy IRL: a desire with error bars.

    It plans with the prior's discount and rationality if they are fixed. An unknown rationality
    cannot be told from the desire's scale, so it then reports their product. Where the sensor hides
    states or actions, it sums over them.

    Args:
        forgetting: what each move multiplies the weight of earlier ones by.
        spread: the standard deviation of a prior around 0. By default the published prior is
            used if it is Gaussian, and otherwise the game's or a weak one.
    """

    needs = ("tables",)

    def __init__(self, forgetting: float = 1.0, spread: float | None = None) -> None:
        self.forgetting = number(forgetting, "forgetting", 0.01, 1)
        self.spread = None if spread is None else number(spread, "spread", 1e-9)

    def lacks(self, briefing: ta.Briefing) -> str | None:
        return replace(briefing, lens=CLEAR).lacks([*self.needs, "state"])

    def start(self, briefing: ta.Briefing) -> None:
        game, discount = briefing.game, briefing.prior.fixed("discount")
        if discount not in (None, game.discount):
            briefing = replace(briefing, game=game.discounted(discount))
        self._rationality = briefing.prior.fixed("rationality") or 1.0
        tastes = briefing.prior.overridden({"discount": None, "rationality": None})
        normal = briefing.prior.gaussian_desire(game) or tastes.gaussian_desire(game)
        self._notes = [] if self.spread or normal else [REPLACED]
        chosen = gaussians(game, self.spread or normal or USUAL)[briefing.player]
        prior = _scaled(chosen, self._rationality)
        clear = briefing.sees_state and briefing.sees_actions
        self._inner: _Clear | _Obscured = (_Clear if clear else _Obscured)(
            briefing, prior, self.forgetting
        )

    def begin(self, game: ta.Game) -> None:
        self._inner.begin(game)

    def predict(self, view: ta.View) -> Floats:
        return self._inner.predict(view)

    def observe(self, step: ta.Step) -> None:
        self._inner.observe(step)

    def estimate(self) -> ta.Estimate:
        found = self._inner.fit.estimate()
        assert isinstance(found.desire, ta.Gaussian)
        if self._rationality != 1:
            found.desire = _scaled(found.desire, 1 / self._rationality)
        found.notes += tuple(self._notes)
        return found

    def policy(self) -> Floats:
        return self._inner.policy()


def _scaled(desire: ta.Gaussian, factor: float) -> ta.Gaussian:
    return ta.Gaussian(desire.mean * factor, desire.cov * factor**2)


class _Clear(ta.Observer):
    def __init__(
        self, briefing: ta.Briefing, prior: ta.Gaussian | float, forgetting: float
    ) -> None:
        self.reduction = Reduction(briefing.game.tables, briefing.player, forgetting)
        self.fit = OnlineMaxCausal(self.reduction.mdp, prior, forgetting)

    def predict(self, view: ta.View) -> Floats:
        return view.legal.astype(np.float64) if view.forced else self.fit.predict(view.index)

    def observe(self, step: ta.Step) -> None:
        if self.reduction.observe(step):
            self.fit.remodel(self.reduction.mdp)
        if not step.before.forced:
            self.fit.observe(step.before.index, step.action)

    def policy(self) -> Floats:
        desire = self.fit.estimate().desire
        assert desire is not None
        return ta.plan(self.reduction.mdp, desire.mean).policy


class _Obscured(ta.Observer):
    def __init__(
        self, briefing: ta.Briefing, prior: ta.Gaussian | float, forgetting: float
    ) -> None:
        chain = Chain(briefing.game, briefing.player, briefing.lens)
        self.fit = OnlineLatent(chain, prior, forgetting)

    def begin(self, game: ta.Game) -> None:
        self._opening = True

    def predict(self, view: ta.View) -> Floats:
        if self._opening:
            self._opening = False
            self.fit.begin(view.percept)
        return self.fit.predict()

    def observe(self, step: ta.Step) -> None:
        self.fit.observe(step)

    def policy(self) -> Floats:
        return self.fit.policy()
