"""The online multi-agent maximum causal entropy observer."""

import numpy as np

import tomarena as ta
from tomarena.inference.multiagent.forms import FORMS
from tomarena.inference.multiagent.online import OnlineForm, OnlineTwoStep
from tomarena.inference.multiagent.regret import check_size
from tomarena.inference.options import gaussians, usual_prior
from tomarena.model.arrays import Floats
from tomarena.model.checks import number, unknown


class MultiMaxEnt(ta.Observer):
    """Online multi-agent IRL: a desire with error bars, for a player who plans around the others.

    It fits every player's desire, to know what the actor expects of them. Rationality cannot be
    told from the desire's scale, so it reports their product.

    Args:
        form: "two_step", or the slower "full_likelihood", "pseudolikelihood", "maxent_ice" or
            "inverse_game".
        forgetting: what each round multiplies the weight of earlier ones by.
        spread: the standard deviation of a prior around 0. By default it is the game's prior, as
            in `ta.fit`, or for the actor its published one if that is Gaussian.
    """

    needs = ("tables", "state", "actions")

    def __init__(
        self, form: str = "two_step", forgetting: float = 1.0, spread: float | None = None
    ) -> None:
        if form not in list(FORMS):
            raise unknown("form", form, FORMS)
        self.form = form
        self.forgetting = number(forgetting, "forgetting", 0.01, 1)
        self.spread = None if spread is None else number(spread, "spread", 1e-9)

    def lacks(self, briefing: ta.Briefing) -> str | None:
        if (lack := super().lacks(briefing)) or self.form != "maxent_ice":
            return lack
        try:
            check_size(briefing.game.tables)
        except ta.TooLarge as error:
            return f"a smaller game: {error}"
        return None

    def start(self, briefing: ta.Briefing) -> None:
        game, player = briefing.game, briefing.player
        normal = {player: usual_prior(game, player, briefing.prior)}
        setting = game, player, gaussians(game, self.spread or normal), self.forgetting
        plain = self.form == "two_step"
        self.fit = OnlineTwoStep(*setting) if plain else OnlineForm(*setting, self.form)

    def predict(self, view: ta.View) -> Floats:
        if view.forced:
            return view.legal.astype(np.float64)
        return self.fit.policy(slice(view.index, view.index + 1)).ravel()

    def observe(self, step: ta.Step) -> None:
        self.fit.observe(step.before.index, step.joint)

    def estimate(self) -> ta.Estimate:
        return self.fit.estimate()

    def policy(self) -> Floats:
        return self.fit.policy()
