"""The observer that runs any batch method online."""

import inspect
from functools import partial
from typing import Any

import numpy as np

import tomarena as ta
from tomarena.arena import registry
from tomarena.inference.discounting import horizon, usable_discount
from tomarena.inference.options import for_seat
from tomarena.inference.reduction import Reduction
from tomarena.inference.refitting import Method, Refitter
from tomarena.model.arrays import Floats
from tomarena.model.checks import unknown

SETTINGS = tuple(inspect.signature(Refitter).parameters)[2:]


class Refit(ta.Observer):
    """Refits a method of `ta.fit` as play goes on, and predicts from its latest estimate.

    In a seat it takes the wheel. For each episode it draws one of the desires that it has learned,
    and plays its own seat's best policy for that; in a long episode it draws again now and then.

    Args:
        method: a name such as "lpal(signs=1)", or a function of (mdp, evidence).
        settings: those of `Refitter`.
    """

    needs = ("tables", "state", "actions")

    def __init__(self, method: str | Method = "maxcausal", **settings: Any) -> None:
        for name in settings:
            if name not in SETTINGS:
                raise unknown(f"parameter of {type(self).__name__}:", name, SETTINGS)
        self._function, self._options = method, {}
        if isinstance(method, str):
            self._function, spec = registry.load("method", method), registry.parse(method)
            if spec.positional:
                raise ValueError(f"give the options of {spec.name} by name")
            self._options = dict(spec.keywords)
            registry.check_call(self._function, spec.name, "mdp", "evidence", **self._options)
        self._settings = settings

    def options(self, briefing: ta.Briefing) -> dict[str, Any]:
        """Return the method's options for this match."""
        return self._options

    def start(self, briefing: ta.Briefing) -> None:
        self.briefing, tables = briefing, briefing.game.tables
        assert callable(self._function)
        given = self.options(briefing)
        options = for_seat(self._function, given, briefing.game, briefing.player, briefing.prior)
        method, prior = partial(self._function, **options), options.get("prior")
        desire = prior if isinstance(prior, ta.Gaussian) else np.zeros(len(briefing.game.features))
        self._opening = ta.Estimate(desire=desire, notes="No choice has been seen yet.")
        self.refitter = Refitter(method, tables.mdp(briefing.player), **self._settings)
        self._seat = None if briefing.seat is None else briefing.game.seat(briefing.seat)
        seats = {briefing.player} if self._seat is None else {briefing.player, self._seat}
        forgetting = self._settings.get("forgetting", 1.0)
        self._reductions = {seat: Reduction(tables, seat, forgetting) for seat in seats}
        self._moves_left = 0.0

    def begin(self, game: ta.Game) -> None:
        self.refitter.begin()
        self._moves_left = 0

    def predict(self, view: ta.View) -> Floats:
        return self.refitter.predict(view.index)

    def observe(self, step: ta.Step) -> None:
        for reduction in self._reductions.values():
            reduction.observe(step)
        self.refitter.mdp = self._reductions[step.actor].mdp
        self.refitter.observe(step.before.index, step.action, step.after.index)

    def estimate(self) -> ta.Estimate:
        return self.refitter.estimate or self._opening

    def policy(self) -> Floats:
        return self.refitter.policy()

    def act(self, view: ta.View) -> int:
        assert self._seat is not None
        rng = self.briefing.rng
        if self._moves_left <= 0:
            mixture, mdp = self.refitter.mixture, self._reductions[self._seat].mdp
            desire = np.zeros(mdp.n_features)
            if mixture.desires is not None:
                desire = np.asarray(rng.choice(mixture.desires, p=mixture.weights))
            elif self.refitter.estimate is not None:
                raise ValueError("a method that infers no desire cannot play another seat")
            discount = usable_discount(mdp)
            self._own, self._moves_left = self.play(mdp, desire, discount), horizon(discount)
        self._moves_left -= 1
        probs = self._own[view.index]
        return int(rng.choice(len(probs), p=probs))

    def play(self, mdp: ta.MDP, desire: Floats, discount: float) -> Floats:
        """Return the policy (S, A) by which the observer pursues a desire in its own seat."""
        return ta.plan(mdp, desire, soft=False, discount=discount).policy
