"""Runs any batch method online."""

import inspect
from collections.abc import Callable

import numpy as np

from ..model.arrays import Floats
from ..model.checks import number, unknown, whole
from ..model.estimate import Estimate
from ..model.mdp import MDP
from ..model.mixture import Mixture
from .forecast import LIKELIHOODS, Forecast, Thermometer, mixture_of
from .window import Window

Method = Callable[..., Estimate]

TRANSITIONS_PER_MOVE = 3_000
LONGEST_WAIT = 100
MAX_WINDOW = 1_000_000


class Refitter:
    """Refits `method(mdp, evidence)` as moves come in, and predicts from its latest estimate.

    A method that takes `warm` is given its last estimate, and one that takes `iterations` and
    `warm` is given the budget. Its estimate needs a desire or a policy.

    Args:
        iterations: the budget for each refit.
        every: the moves between refits, after more frequent early ones. By default it grows with
            the MDP, so that the mean cost of a move stays small.
        window, forgetting: see `Window`.
        likelihood: "soft" or "boltzmann", if the method assumes such an actor. Otherwise a
            temperature is fitted.

    Attributes:
        mdp: may be replaced by one of the same shape, for the next refit to use.
    """

    def __init__(
        self,
        method: Method,
        mdp: MDP,
        iterations: int = 8,
        every: int | None = None,
        window: int = 2000,
        forgetting: float = 1.0,
        likelihood: str | None = None,
    ) -> None:
        if likelihood is not None and likelihood not in LIKELIHOODS:
            raise unknown("likelihood", likelihood, LIKELIHOODS)
        self.mdp, self._method, self._likelihood = mdp, method, likelihood
        self._iterations = whole(iterations, "iterations", 1)
        self._accepted = set(inspect.signature(method).parameters)
        usual = min(1 + mdp.transitions.nnz // TRANSITIONS_PER_MOVE, LONGEST_WAIT)
        self._every = usual if every is None else whole(every, "every", 1)
        self._window = Window(
            mdp.legal.shape,
            whole(window, "window", 1, MAX_WINDOW),
            number(forgetting, "forgetting", 0.01, 1),
        )
        self._thermometer = Thermometer(likelihood is None)
        self._moves = self._due = 0
        self.estimate: Estimate | None = None
        uniform = mdp.legal / np.maximum(mdp.legal.sum(1, keepdims=True), 1)
        self._adopt(Mixture(uniform[None], np.ones(1)), uniform)

    def _adopt(self, mixture: Mixture, counts: Floats) -> None:
        self.mixture = mixture
        self._forecast = Forecast(mixture, self.mdp.legal, counts, self._likelihood is None)

    def begin(self) -> None:
        self._window.begin()

    def predict(self, state: int) -> Floats:
        return np.asarray(self._thermometer.weights @ self._forecast.at(state))

    def policy(self) -> Floats:
        """Return the prediction for every state, (S, A)."""
        return np.tensordot(self._thermometer.weights, self._forecast.everywhere, 1)

    def observe(self, state: int, action: int, after: int) -> None:
        self._window.observe(state, action, after)
        if np.count_nonzero(self.mdp.legal[state]) == 1:
            return
        self._thermometer.observe(self._forecast.at(state)[:, action])
        self._moves += 1
        if self._moves >= self._due:
            self._due = self._moves + min(self._every, self._moves)
            self.refit()

    def refit(self) -> None:
        evidence, offered = self._window.evidence(), {}
        if "warm" in self._accepted:  # without a warm start, a small budget would get nowhere
            offered = {"warm": self.estimate, "iterations": self._iterations}
        options = {name: value for name, value in offered.items() if name in self._accepted}
        self.estimate = self._method(self.mdp, evidence, **options)
        self._adopt(mixture_of(self.estimate, self.mdp, self._likelihood), evidence.counts)
